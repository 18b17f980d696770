#ifndef BLOCKCRS_PYTHON_BINDING_GUEST_POOL_H_
#define BLOCKCRS_PYTHON_BINDING_GUEST_POOL_H_

#include <cstddef>
#include <memory>
#include <mutex>

#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/memory_resource.h"

namespace blockcrs::python {

// A pool beside a framework's allocator. At each synchronisation it gives back
// to the driver what lies idle beyond a 32nd of the card.
class GuestPool : public MemoryResource {
 public:
  explicit GuestPool(int device)
      : allowance_(DeviceProperties(device).totalGlobalMem / 32),
        upstream_(MakeDeviceResource(device)) {}

  void* Allocate(size_t bytes, cudaStream_t stream) override {
    const std::scoped_lock lock(mutex_);
    void* pointer = upstream_->Allocate(bytes, stream);
    SetLive(live_bytes_ + bytes);
    return pointer;
  }

  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept override {
    const std::scoped_lock lock(mutex_);
    upstream_->Deallocate(pointer, bytes, stream);
    SetLive(live_bytes_ - bytes);
  }

  std::optional<PointerInfo> location() const override {
    return upstream_->location();
  }
  PoolResource* pool() override { return upstream_->pool(); }

 private:
  // CUDA's threshold counts the memory in use too.
  void SetLive(size_t bytes) noexcept {
    live_bytes_ = bytes;
    try {
      if (pool() != nullptr) pool()->set_release_threshold(bytes + allowance_);
    } catch (const CudaError&) {  // NOLINT(bugprone-empty-catch)
      // CUDA is then out of use, and the next call says so.
    }
  }

  size_t allowance_;
  std::shared_ptr<MemoryResource> upstream_;
  std::mutex mutex_;
  size_t live_bytes_ = 0;
};

}  // namespace blockcrs::python

#endif  // BLOCKCRS_PYTHON_BINDING_GUEST_POOL_H_
