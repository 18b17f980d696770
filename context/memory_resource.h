#ifndef BLOCKCRS_CONTEXT_MEMORY_RESOURCE_H_
#define BLOCKCRS_CONTEXT_MEMORY_RESOURCE_H_

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_set>

#include "blockcrs/context/device.h"

namespace blockcrs {

class PoolResource;

// Where a context gets its memory. Hold one in a shared_ptr. The resources in
// this file are thread-safe, and treat 0 bytes as a null pointer; a context
// never asks for 0 bytes, and makes its device current before it calls.
class MemoryResource {
 public:
  static constexpr size_t kAlignment = 256;

  MemoryResource() = default;
  MemoryResource(const MemoryResource&) = delete;
  MemoryResource& operator=(const MemoryResource&) = delete;
  virtual ~MemoryResource() = default;

  // A block aligned to kAlignment, for work queued on `stream` from now on.
  // Throws OutOfMemory.
  virtual void* Allocate(size_t bytes, cudaStream_t stream) = 0;

  // Takes back a block of the size asked for. Work already queued on `stream`
  // may still be using it.
  virtual void Deallocate(void* pointer, size_t bytes,
                          cudaStream_t stream) noexcept = 0;

  // Where the blocks are. If this is known, a context that cannot use them
  // says so when it is made.
  virtual std::optional<PointerInfo> location() const { return std::nullopt; }

  // The pool that the blocks come from, if there is one.
  virtual PoolResource* pool() { return nullptr; }
};

// Ordinary host memory, on huge pages where a block is large. Ignores the
// stream and makes no CUDA call.
class HostResource final : public MemoryResource {
 public:
  void* Allocate(size_t bytes, cudaStream_t stream) override;
  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept override;
  std::optional<PointerInfo> location() const override { return PointerInfo{}; }
};

// A stream-ordered pool of its own; CUDA's default pool is not touched.
// Neither call blocks.
class PoolResource final : public MemoryResource {
 public:
  // At a synchronisation the pool returns to the driver what it holds unused
  // beyond `release_threshold` bytes. By default it keeps everything.
  explicit PoolResource(
      int device = CurrentDevice(),
      uint64_t release_threshold = std::numeric_limits<uint64_t>::max());
  ~PoolResource() override;

  void* Allocate(size_t bytes, cudaStream_t stream) override;
  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept override;
  std::optional<PointerInfo> location() const override {
    return PointerInfo{MemoryKind::kDevice, device_};
  }

  PoolResource* pool() override { return this; }

  // What the pool has taken from the driver, in use or not.
  size_t reserved_bytes() const;

  void set_release_threshold(uint64_t bytes);

  // Returns unused memory to the driver. A freed block counts as unused once
  // the host has synchronised with its stream.
  void Trim(size_t bytes_to_keep = 0);

 private:
  int device_;
  cudaMemPool_t pool_ = nullptr;
};

// A pointer to a pool that is safe to use when it is null: there is then
// nothing reserved, and nothing to trim.
class PoolPointer {
 public:
  explicit PoolPointer(PoolResource* pool) : pool_(pool) {}

  operator PoolResource*() const { return pool_; }
  const PoolPointer* operator->() const { return this; }

  size_t reserved_bytes() const { return pool_ ? pool_->reserved_bytes() : 0; }
  void Trim(size_t bytes_to_keep = 0) const {
    if (pool_) pool_->Trim(bytes_to_keep);
  }

 private:
  PoolResource* pool_;
};

namespace internal {

// One driver allocation a block. Both calls are slow, and Deallocate blocks
// until the stream is idle.
class DriverResource : public MemoryResource {
 public:
  void* Allocate(size_t bytes, cudaStream_t stream) final;
  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept final;
  std::optional<PointerInfo> location() const final { return location_; }

 protected:
  DriverResource(PointerInfo location, unsigned flags)
      : location_(location), flags_(flags) {}

 private:
  PointerInfo location_;
  unsigned flags_;
};

// Passes every call on to another resource, which it keeps alive.
class ResourceAdaptor : public MemoryResource {
 public:
  std::optional<PointerInfo> location() const final {
    return upstream_->location();
  }
  PoolResource* pool() final { return upstream_->pool(); }

 protected:
  explicit ResourceAdaptor(std::shared_ptr<MemoryResource> upstream);
  MemoryResource& upstream() const { return *upstream_; }

 private:
  std::shared_ptr<MemoryResource> upstream_;
};

}  // namespace internal

// cudaMalloc.
class DeviceResource final : public internal::DriverResource {
 public:
  explicit DeviceResource(int device = CurrentDevice());
};

// cudaMallocManaged.
class ManagedResource final : public internal::DriverResource {
 public:
  // On a device without concurrent managed access, kernels may use a kHost
  // block only after cudaStreamAttachMemAsync.
  enum Attach : uint8_t { kGlobal, kHost };

  explicit ManagedResource(int device = CurrentDevice(),
                           Attach attach = kGlobal);
};

// Page-locked host memory, which every device can read at the same address.
class PinnedResource final : public internal::DriverResource {
 public:
  PinnedResource();
};

// Counts what passes through. Failed and empty requests are not counted.
class StatisticsResource final : public internal::ResourceAdaptor {
 public:
  struct Statistics {
    int64_t allocations = 0;
    int64_t frees = 0;
    size_t total_bytes = 0;
    size_t live_bytes = 0;
    size_t peak_bytes = 0;
  };

  explicit StatisticsResource(std::shared_ptr<MemoryResource> upstream);

  void* Allocate(size_t bytes, cudaStream_t stream) override;
  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept override;

  Statistics statistics() const;

  // Lowers the peak to what is live now, to measure one step.
  void ResetPeak();

 private:
  mutable std::mutex mutex_;
  Statistics statistics_;
};

// Throws OutOfMemory rather than have more than `limit` bytes live.
class LimitResource final : public internal::ResourceAdaptor {
 public:
  LimitResource(std::shared_ptr<MemoryResource> upstream, size_t limit);

  void* Allocate(size_t bytes, cudaStream_t stream) override;
  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept override;

  // Blocks that are already live stay, even above the new limit.
  void set_limit(size_t limit);

 private:
  std::mutex mutex_;
  size_t limit_;
  size_t live_bytes_ = 0;
};

// Takes a block from `fallback` when `upstream` is out of memory. Kernels then
// reach that block over the bus: results are the same, but much slower.
class SpillResource final : public internal::ResourceAdaptor {
 public:
  struct Spills {
    int64_t allocations = 0;
    size_t total_bytes = 0;
    size_t live_bytes = 0;
  };

  explicit SpillResource(std::shared_ptr<MemoryResource> upstream,
                         std::shared_ptr<MemoryResource> fallback =
                             std::make_shared<PinnedResource>());

  void* Allocate(size_t bytes, cudaStream_t stream) override;
  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept override;

  Spills spills() const;

 private:
  std::shared_ptr<MemoryResource> fallback_;
  mutable std::mutex mutex_;
  std::unordered_set<void*> spilled_;
  Spills spills_;
};

// What a CUDA context uses by default: a pool, or cudaMalloc where the device
// has no pools or `use_memory_pool` is false.
std::shared_ptr<MemoryResource> MakeDeviceResource(int device = CurrentDevice(),
                                                   bool use_memory_pool = true);

}  // namespace blockcrs

#endif  // BLOCKCRS_CONTEXT_MEMORY_RESOURCE_H_
