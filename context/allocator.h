#ifndef BLOCKCRS_CONTEXT_ALLOCATOR_H_
#define BLOCKCRS_CONTEXT_ALLOCATOR_H_

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "blockcrs/context/buffer.h"
#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/memory_resource.h"

namespace blockcrs {

// Puts a standard container in a resource's memory, which the host must be able
// to reach: pageable, pinned or managed. Keeps the resource alive.
template <typename T>
class Allocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  // `stream` is the one whose work a free has to wait for.
  explicit Allocator(std::shared_ptr<MemoryResource> resource,
                     cudaStream_t stream = nullptr)
      : resource_(std::move(resource)), stream_(stream) {
    if (!resource_) throw InvalidArgument("the allocator's resource is null");
    const std::optional<PointerInfo> memory = resource_->location();
    if (memory && memory->kind == MemoryKind::kDevice) {
      throw InvalidArgument("a standard container cannot use device memory");
    }
  }

  // There is no move: a container that was moved from still allocates.
  Allocator(const Allocator&) = default;
  Allocator& operator=(const Allocator&) = default;
  ~Allocator() = default;

  template <typename U>
  Allocator(const Allocator<U>& other)
      : resource_(other.resource_), stream_(other.stream_) {}

  T* allocate(size_t count) {
    static_assert(alignof(T) <= MemoryResource::kAlignment);
    return static_cast<T*>(resource_->Allocate(
        internal::ArrayBytes(static_cast<int64_t>(count), sizeof(T)), stream_));
  }

  void deallocate(T* pointer, size_t count) noexcept {
    resource_->Deallocate(pointer, count * sizeof(T), stream_);
  }

  template <typename U>
  bool operator==(const Allocator<U>& other) const {
    return resource_ == other.resource_ && stream_ == other.stream_;
  }

 private:
  template <typename>
  friend class Allocator;

  std::shared_ptr<MemoryResource> resource_;
  cudaStream_t stream_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_CONTEXT_ALLOCATOR_H_
