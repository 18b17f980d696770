#include "blockcrs/context/device.h"

#include <atomic>

#include "blockcrs/context/error.h"
#include "blockcrs/context/runtime.h"

namespace blockcrs {
namespace {

using internal::Clear;
using internal::Runtime;

std::string ExplainNoDevice(cudaError_t status) {
  if (status == cudaErrorNoDevice) {
    return "the NVIDIA driver sees no GPU (is CUDA_VISIBLE_DEVICES hiding it?)";
  }
  if (status == cudaErrorStubLibrary) {
    return "the toolkit's stub libcuda was loaded instead of an NVIDIA driver";
  }
  if (status != cudaErrorInsufficientDriver) return "CUDA did not start";
  const int version = internal::DriverVersion();
  if (version == 0) return "no NVIDIA driver is installed";
  return "the NVIDIA driver supports CUDA " +
         internal::CudaVersionText(version) + ", but this build needs " +
         std::to_string(CUDART_VERSION / 1000) + ".0 or newer";
}

// The number of devices, which is positive. Throws otherwise.
int RequireDevices() {
  int count = 0;
  cudaError_t status = Clear(Runtime::Get().GetDeviceCount(&count));
  if (status == cudaSuccess && count == 0) status = cudaErrorNoDevice;
  if (status != cudaSuccess) {
    throw CudaError(status, "cudaGetDeviceCount", ExplainNoDevice(status));
  }
  return count;
}

}  // namespace

DeviceCount CountDevices() {
  try {
    return {RequireDevices(), ""};
  } catch (const CudaError& error) {
    return {0, error.what()};
  }
}

int CurrentDevice() {
  RequireDevices();
  int device = 0;
  CheckCuda(Runtime::Get().GetDevice(&device), "cudaGetDevice");
  return device;
}

const cudaDeviceProp& DeviceProperties(int device) {
  const int count = RequireDevices();
  if (device < 0 || device >= count) {
    throw InvalidArgument("device " + std::to_string(device) +
                          " is out of range: the last visible GPU is device " +
                          std::to_string(count - 1));
  }
  return Runtime::Get().CachedProperties(device);
}

int NextDevice() {
  static std::atomic<int64_t> calls = 0;
  const int count = RequireDevices();
  return static_cast<int>(calls++ % count);
}

void SynchronizeAllDevices() {
  const int count = CountDevices().count;
  for (int device = 0; device < count; ++device) {
    if (!Runtime::Get().IsStarted(device)) continue;
    const DeviceGuard guard(device);
    CheckCuda(Runtime::Get().DeviceSynchronize(), "cudaDeviceSynchronize");
  }
}

DeviceGuard::DeviceGuard(int device) {
  CheckCuda(Enter(device), "cudaSetDevice");
}

DeviceGuard::DeviceGuard(int device, std::nothrow_t) noexcept {
  Clear(Enter(device));
}

// A thread that never set a device reports device 0, and setting that would
// take half a gigabyte of a card that the process may never use.
DeviceGuard::~DeviceGuard() {
  if (previous_ < 0) return;
  Runtime& runtime = Runtime::Get();
  if (runtime.IsStarted(previous_)) {
    Clear(runtime.SetDevice(previous_));
  } else {
    runtime.ForgetDevice();
  }
}

cudaError_t DeviceGuard::Enter(int device) noexcept {
  if (device < 0) return cudaSuccess;
  int current = 0;
  cudaError_t status = Runtime::Get().GetDevice(&current);
  if (status != cudaSuccess || current == device) return status;
  status = Runtime::Get().SetDevice(device);
  if (status == cudaSuccess) previous_ = current;
  return status;
}

PointerInfo Locate(const void* pointer) {
  if (pointer == nullptr) return {};
  cudaPointerAttributes attributes{};
  const cudaError_t status =
      Clear(Runtime::Get().PointerGetAttributes(&attributes, pointer));
  if (status != cudaSuccess && CountDevices().count == 0) return {};
  CheckCuda(status, "cudaPointerGetAttributes");
  switch (attributes.type) {
    case cudaMemoryTypeHost:
      return {MemoryKind::kPinned, -1, attributes.devicePointer == pointer};
    case cudaMemoryTypeDevice:
      return {MemoryKind::kDevice, attributes.device};
    case cudaMemoryTypeManaged:
      return {MemoryKind::kManaged, attributes.device};
    default:
      return {};
  }
}

int internal::DriverVersion() {
  int version = 0;
  Clear(Runtime::Get().DriverGetVersion(&version));
  return version;
}

std::string internal::CudaVersionText(int version) {
  return std::to_string(version / 1000) + "." +
         std::to_string(version % 1000 / 10);
}

}  // namespace blockcrs
