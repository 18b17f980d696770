#include "blockcrs/context/context.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <new>

#include "blockcrs/context/cpus.h"
#include "blockcrs/context/device.h"
#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/runtime.h"
#include "blockcrs/context/staging.h"

#if !defined(__clang__) && __GNUC__ < 16
#error "blockcrs needs GCC 16 or newer. Set CC for Bazel."
#endif

namespace blockcrs {
namespace {

using internal::Clear;
using internal::Runtime;

int ThreadCount(int requested) {
  if (requested < 0) {
    throw InvalidArgument("num_threads is " + std::to_string(requested) +
                          ": give a positive count, or 0 for the default");
  }
  return requested == 0 ? internal::DefaultThreadCount() : requested;
}

std::string Name(int device) {
  const cudaDeviceProp& properties = DeviceProperties(device);
  return "device " + std::to_string(device) + " (" + properties.name + ", sm_" +
         std::to_string(properties.major * 10 + properties.minor) + ")";
}

// `device` is current.
void CheckKernelImage(int device) {
  const cudaError_t status = Clear(Runtime::Get().LoadKernel());
  const bool old_driver = status == cudaErrorUnsupportedPtxVersion;
  if (old_driver || status == cudaErrorNoKernelImageForDevice ||
      status == cudaErrorInvalidDeviceFunction) {
    std::string reason = "this build has no kernel image for " + Name(device);
    if (old_driver) {
      reason += ", and the NVIDIA driver, which supports CUDA " +
                internal::CudaVersionText(internal::DriverVersion()) +
                ", cannot compile PTX from CUDA " +
                internal::CudaVersionText(CUDART_VERSION);
    }
    reason += ": rebuild it for that architecture";
    if (old_driver) reason += ", or update the driver";
    throw CudaError(status, "cudaFuncGetAttributes", reason);
  }
  CheckCuda(status, "cudaFuncGetAttributes");
}

// `device` is current.
void CheckStream(cudaStream_t stream, int device) {
  const cudaError_t status = Clear(Runtime::Get().CheckStream(stream));
  if (status == cudaErrorInvalidResourceHandle) {
    throw InvalidArgument("the stream does not belong to " + Name(device));
  }
  CheckCuda(status, "cudaEventRecord");
}

// Whether code on `device`, or on the host if it is -1, can use that memory.
bool Reaches(int device, PointerInfo memory) {
  if (memory.kind == MemoryKind::kDevice) return memory.device == device;
  return memory.kind != MemoryKind::kPageable || device < 0;
}

void CheckResource(const MemoryResource& resource, int device) {
  const std::optional<PointerInfo> memory = resource.location();
  if (!memory || Reaches(device, *memory)) return;
  throw InvalidArgument(
      "device_resource gives " +
      (memory->on_host()
           ? "pageable host memory"
           : "memory on device " + std::to_string(memory->device)) +
      ", which " + (device < 0 ? "the CPU" : Name(device)) + " cannot use");
}

void CheckPinned(const MemoryResource& resource) {
  const std::optional<PointerInfo> memory = resource.location();
  if (memory && memory->kind != MemoryKind::kPinned) {
    throw InvalidArgument("pinned_resource does not give pinned host memory");
  }
}

}  // namespace

struct Context::State {
  ~State() {
    const DeviceGuard guard(device, std::nothrow);
    attachments.clear();
    staging.reset();
    resource.reset();
    pinned_resource.reset();
  }

  int device = -1;
  int num_threads = 1;
  bool synchronize_launches = false;
  std::string description;
  std::optional<Stream> own_stream;
  internal::ContextStream stream;
  std::shared_ptr<MemoryResource> resource;
  std::shared_ptr<MemoryResource> pinned_resource;
  std::optional<internal::Staging> staging;
  std::mutex attachments_mutex;
  std::map<Factory, std::shared_ptr<void>> attachments;
};

Context Context::Cuda(const ContextOptions& options) {
  const int device = options.device ? *options.device : CurrentDevice();
  const std::string name = Name(device);
  const DeviceGuard guard(device);
  CheckKernelImage(device);
  if (options.stream) CheckStream(*options.stream, device);
  if (options.device_resource) CheckResource(*options.device_resource, device);
  if (options.pinned_resource) CheckPinned(*options.pinned_resource);

  const Context context(std::make_shared<State>());
  State& state = *context.state_;
  state.device = device;
  state.num_threads = ThreadCount(options.num_threads);
  state.synchronize_launches = options.synchronize_launches;
  std::optional<cudaStream_t> stream = options.stream;
  if (internal::HasPerThreadDefaultStream() && !stream.value_or(nullptr)) {
    stream = cudaStreamPerThread;
  }
  state.stream = internal::ContextStream(
      stream ? *stream : state.own_stream.emplace(Stream::kBlocking).get());
  state.resource = options.device_resource
                       ? options.device_resource
                       : MakeDeviceResource(device, options.use_memory_pool);
  state.pinned_resource = options.pinned_resource
                              ? options.pinned_resource
                              : std::make_shared<PinnedResource>();
  state.staging.emplace(device, state.stream, *state.resource,
                        *state.pinned_resource, state.num_threads);
  state.description = "cuda: " + name + ", ";
  if (options.device_resource) {
    state.description += "the caller's memory resource";
  } else {
    state.description += context.pool() != nullptr
                             ? "stream-ordered memory pool"
                             : "no memory pool (cudaMalloc)";
  }
  return context;
}

Context Context::Cpu(const ContextOptions& options) {
  if (options.device_resource) CheckResource(*options.device_resource, -1);
  auto state = std::make_shared<State>();
  state->num_threads = ThreadCount(options.num_threads);
  state->resource = options.device_resource ? options.device_resource
                                            : std::make_shared<HostResource>();
  state->pinned_resource = state->resource;
  state->description = "cpu: " + std::to_string(state->num_threads) +
                       (state->num_threads == 1 ? " thread" : " threads");
  return Context(std::move(state));
}

Context Context::Best(const ContextOptions& options) {
  const DeviceCount devices = CountDevices();
  if (devices.count > 0) return Cuda(options);
  ContextOptions cpu_options;
  cpu_options.num_threads = options.num_threads;
  const Context context = Cpu(cpu_options);
  context.state_->description +=
      ", as there is no usable GPU: " + devices.reason;
  return context;
}

int Context::device() const { return state_->device; }

cudaStream_t Context::stream() const { return state_->stream.get(); }

int Context::num_threads() const { return state_->num_threads; }

MemoryResource& Context::resource() const { return *state_->resource; }

MemoryResource& Context::pinned_resource() const {
  return *state_->pinned_resource;
}

PoolPointer Context::pool() const { return PoolPointer(resource().pool()); }

std::string Context::Describe() const { return state_->description; }

// A failure here recurs in the call that the answer was wanted for.
bool Context::is_capturing() const {
  if (!is_cuda()) return false;
  const DeviceGuard guard(device());
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  return Clear(cudaStreamIsCapturing(stream(), &capture)) == cudaSuccess &&
         capture != cudaStreamCaptureStatusNone;
}

void Context::RefuseCapture(const char* what) const {
  if (!is_capturing()) return;
  throw InvalidArgument(std::string("a graph cannot capture ") + what);
}

void Context::Synchronize() const {
  if (!is_cuda()) return;
  RefuseCapture("a call that waits");
  const DeviceGuard guard(device());
  BLOCKCRS_CUDA(cudaStreamSynchronize(stream()));
}

void Context::WaitFor(const Context& other) const {
  if (!other.is_cuda() || other == *this) return;
  if (!is_cuda()) {
    other.Synchronize();
    return;
  }
  const DeviceGuard theirs(other.device());
  Event queued;
  queued.Record(other.stream());
  const DeviceGuard ours(device());
  queued.Block(stream());
}

void* Context::Allocate(size_t bytes) const {
  if (bytes == 0) return nullptr;
  const DeviceGuard guard(device());
  void* pointer = resource().Allocate(bytes, stream());
  if (pointer == nullptr) throw OutOfMemory(bytes);
  // A kernel's wide load from such a block would end the process's use of CUDA.
  if (is_cuda() &&
      reinterpret_cast<uintptr_t>(pointer) % MemoryResource::kAlignment != 0) {
    resource().Deallocate(pointer, bytes, stream());
    throw InvalidArgument(
        "device_resource gave a block that is not aligned to 256 bytes");
  }
  internal::DryRun::Note(static_cast<int64_t>(bytes));
  return pointer;
}

void Context::Deallocate(void* pointer, size_t bytes) const noexcept {
  if (pointer == nullptr) return;
  internal::DryRun::Note(-static_cast<int64_t>(bytes));
  const DeviceGuard guard(device(), std::nothrow);
  resource().Deallocate(pointer, bytes, stream());
}

void Context::AfterLaunch(const char* kernel_name) const {
  if (!state_->synchronize_launches) return;
  const DeviceGuard guard(device());
  if (is_capturing()) return;
  const cudaError_t status = cudaStreamSynchronize(stream());
  if (Clear(status) != cudaSuccess) {
    throw CudaError(status, std::string("kernel ") + kernel_name);
  }
}

internal::Staging& Context::staging() const {
  if (!state_->staging) throw InvalidArgument("a CPU context has no staging");
  return *state_->staging;
}

void* Context::Attachment(Factory make) const {
  const std::lock_guard lock(state_->attachments_mutex);
  std::shared_ptr<void>& attachment = state_->attachments[make];
  if (!attachment) {
    const DeviceGuard guard(device());
    attachment = make(*this);
  }
  return attachment.get();
}

}  // namespace blockcrs
