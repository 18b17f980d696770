#include "blockcrs/context/memory_resource.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <string>

#include "blockcrs/context/error.h"

namespace blockcrs {
namespace {

using internal::Clear;

constexpr size_t kHugePage = size_t{2} << 20;

void CheckAllocation(cudaError_t status, const char* call, size_t bytes,
                     int device) {
  // When the system will not lock that many pages, CUDA has two more answers.
  const bool cannot_pin = device < 0 && (status == cudaErrorInvalidValue ||
                                         status == cudaErrorOperatingSystem);
  if (Clear(status) == cudaErrorMemoryAllocation || cannot_pin) {
    throw OutOfMemory(bytes, device < 0
                                 ? "pinned host memory"
                                 : "memory on GPU " + std::to_string(device));
  }
  CheckCuda(status, call);
}

// Throws unless the device exists.
PointerInfo OnDevice(MemoryKind kind, int device) {
  DeviceProperties(device);
  return {kind, device};
}

}  // namespace

void* HostResource::Allocate(size_t bytes, cudaStream_t /*stream*/) {
  if (bytes == 0) return nullptr;
  const bool large = bytes >= 2 * kHugePage;
  void* pointer = nullptr;
  if (posix_memalign(&pointer, large ? kHugePage : kAlignment, bytes) != 0) {
    throw OutOfMemory(bytes, "host memory");
  }
  // Filling a fresh array costs more in page faults than in stores. This is
  // only advice, so a refusal does not matter.
  if (large) madvise(pointer, bytes, MADV_HUGEPAGE);
  return pointer;
}

void HostResource::Deallocate(void* pointer, size_t /*bytes*/,
                              cudaStream_t /*stream*/) noexcept {
  std::free(pointer);
}

PoolResource::PoolResource(int device, uint64_t release_threshold)
    : device_(device) {
  if (DeviceProperties(device).memoryPoolsSupported == 0) {
    throw InvalidArgument("device " + std::to_string(device) +
                          " has no memory pools: use DeviceResource");
  }
  const DeviceGuard guard(device);
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  BLOCKCRS_CUDA(cudaMemPoolCreate(&pool_, &properties));
  const cudaError_t status = cudaMemPoolSetAttribute(
      pool_, cudaMemPoolAttrReleaseThreshold, &release_threshold);
  if (status != cudaSuccess) cudaMemPoolDestroy(pool_);
  CheckCuda(status, "cudaMemPoolSetAttribute");
}

// The driver keeps the pool until the frees still queued have run.
PoolResource::~PoolResource() {
  const DeviceGuard guard(device_, std::nothrow);
  Clear(cudaMemPoolDestroy(pool_));
}

void* PoolResource::Allocate(size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return nullptr;
  const DeviceGuard guard(device_);
  void* pointer = nullptr;
  CheckAllocation(cudaMallocFromPoolAsync(&pointer, bytes, pool_, stream),
                  "cudaMallocFromPoolAsync", bytes, device_);
  return pointer;
}

void PoolResource::Deallocate(void* pointer, size_t /*bytes*/,
                              cudaStream_t stream) noexcept {
  if (pointer == nullptr) return;
  const DeviceGuard guard(device_, std::nothrow);
  Clear(cudaFreeAsync(pointer, stream));
}

size_t PoolResource::reserved_bytes() const {
  const DeviceGuard guard(device_);
  uint64_t bytes = 0;
  BLOCKCRS_CUDA(cudaMemPoolGetAttribute(
      pool_, cudaMemPoolAttrReservedMemCurrent, &bytes));
  return bytes;
}

void PoolResource::set_release_threshold(uint64_t bytes) {
  const DeviceGuard guard(device_);
  BLOCKCRS_CUDA(
      cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &bytes));
}

void PoolResource::Trim(size_t bytes_to_keep) {
  const DeviceGuard guard(device_);
  BLOCKCRS_CUDA(cudaMemPoolTrimTo(pool_, bytes_to_keep));
}

void* internal::DriverResource::Allocate(size_t bytes,
                                         cudaStream_t /*stream*/) {
  if (bytes == 0) return nullptr;
  const int device = location_.device;
  const DeviceGuard guard(device);
  void* pointer = nullptr;
  if (location_.kind == MemoryKind::kDevice) {
    CheckAllocation(cudaMalloc(&pointer, bytes), "cudaMalloc", bytes, device);
  } else if (location_.kind == MemoryKind::kManaged) {
    CheckAllocation(cudaMallocManaged(&pointer, bytes, flags_),
                    "cudaMallocManaged", bytes, device);
  } else {
    CheckAllocation(cudaHostAlloc(&pointer, bytes, flags_), "cudaHostAlloc",
                    bytes, device);
  }
  return pointer;
}

void internal::DriverResource::Deallocate(void* pointer, size_t /*bytes*/,
                                          cudaStream_t stream) noexcept {
  if (pointer == nullptr) return;
  const DeviceGuard guard(location_.device, std::nothrow);
  // The frees below usually wait for the device, but do not promise to.
  Clear(cudaStreamSynchronize(stream));
  Clear(location_.on_host() ? cudaFreeHost(pointer) : cudaFree(pointer));
}

DeviceResource::DeviceResource(int device)
    : DriverResource(OnDevice(MemoryKind::kDevice, device), 0) {}

ManagedResource::ManagedResource(int device, Attach attach)
    : DriverResource(
          OnDevice(MemoryKind::kManaged, device),
          attach == kGlobal ? cudaMemAttachGlobal : cudaMemAttachHost) {}

PinnedResource::PinnedResource()
    : DriverResource({MemoryKind::kPinned, -1},
                     cudaHostAllocPortable | cudaHostAllocMapped) {}

std::shared_ptr<MemoryResource> MakeDeviceResource(int device,
                                                   bool use_memory_pool) {
  if (use_memory_pool && DeviceProperties(device).memoryPoolsSupported != 0) {
    return std::make_shared<PoolResource>(device);
  }
  return std::make_shared<DeviceResource>(device);
}

}  // namespace blockcrs
