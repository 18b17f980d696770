#ifndef BLOCKCRS_CONTEXT_DEVICE_H_
#define BLOCKCRS_CONTEXT_DEVICE_H_

#include <cuda_runtime_api.h>

#include <cstdint>
#include <new>
#include <string>

namespace blockcrs {

struct DeviceCount {
  int count = 0;
  std::string reason;  // Why the count is 0; otherwise empty.
};

// How many GPUs this process can see. Having none is not an error.
DeviceCount CountDevices();

// The calling thread's device. Throws CudaError, with the reason, if there is
// no GPU.
int CurrentDevice();

// Cached. Throws InvalidArgument if there is no such device.
const cudaDeviceProp& DeviceProperties(int device);

// The devices in turn: 0, 1, ..., 0, 1, ... Thread-safe.
int NextDevice();

// Blocks until every device that this process has used is idle.
void SynchronizeAllDevices();

// A report for people on the driver and each GPU, or on why there is none.
std::string DescribeDevices();

// Makes a device current for a scope. A negative id stands for the CPU and
// makes no CUDA call.
class DeviceGuard {
 public:
  explicit DeviceGuard(int device);
  // For destructors: a failure is ignored.
  DeviceGuard(int device, std::nothrow_t) noexcept;
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard();

 private:
  cudaError_t Enter(int device) noexcept;

  int previous_ = -1;  // Negative if there is nothing to restore.
};

enum class MemoryKind : uint8_t { kPageable, kPinned, kDevice, kManaged };

struct PointerInfo {
  MemoryKind kind = MemoryKind::kPageable;
  int device = -1;  // -1 for pageable and pinned memory.
  // False for registered memory that kernels cannot use by its host address.
  bool mapped = true;

  bool on_host() const {
    return kind == MemoryKind::kPageable || kind == MemoryKind::kPinned;
  }
};

// Which memory `pointer` is in. Cheap, and does not block. With no GPU,
// everything is pageable.
PointerInfo Locate(const void* pointer);

namespace internal {

// The newest CUDA that the driver supports, as 13000 for 13.0; 0 with none.
int DriverVersion();

// 13000 as "13.0".
std::string CudaVersionText(int version);

}  // namespace internal
}  // namespace blockcrs

#endif  // BLOCKCRS_CONTEXT_DEVICE_H_
