#ifndef BLOCKCRS_CONTEXT_PINNED_ARRAY_H_
#define BLOCKCRS_CONTEXT_PINNED_ARRAY_H_

#include <cstddef>
#include <cstdint>

#include "blockcrs/context/error.h"
#include "blockcrs/context/memory_resource.h"
#include "blockcrs/context/span.h"
#include "blockcrs/context/stream.h"

namespace blockcrs::internal {

// Uninitialised host memory that a device reads at the bus's speed. If the
// system will not pin that much it comes from the heap, which is slower and as
// right. It borrows the resource and the stream.
class PinnedArray {
 public:
  PinnedArray(MemoryResource& pinned, ContextStream stream, size_t bytes)
      : resource_(&pinned), stream_(stream), bytes_(bytes) {
    if (bytes == 0) return;
    try {
      data_ = resource_->Allocate(bytes, stream.get());
    } catch (const OutOfMemory&) {
      resource_ = &heap_;
      data_ = heap_.Allocate(bytes, nullptr);
    }
  }
  PinnedArray(const PinnedArray&) = delete;
  PinnedArray& operator=(const PinnedArray&) = delete;
  ~PinnedArray() {
    if (data_ != nullptr) resource_->Deallocate(data_, bytes_, stream_.get());
  }

  template <typename T>
  Span<T> as() const {
    return {static_cast<T*>(data_), static_cast<int64_t>(bytes_ / sizeof(T))};
  }

 private:
  HostResource heap_;
  MemoryResource* resource_;
  ContextStream stream_;
  size_t bytes_;
  void* data_ = nullptr;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_CONTEXT_PINNED_ARRAY_H_
