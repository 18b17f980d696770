#ifndef BLOCKCRS_CONTEXT_THRUST_CUH_
#define BLOCKCRS_CONTEXT_THRUST_CUH_

#include <thrust/device_malloc_allocator.h>
#include <thrust/device_ptr.h>
#include <thrust/system/cuda/execution_policy.h>

#include <cstddef>
#include <cstdint>

#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"

// Thrust on a CUDA context.
namespace blockcrs {
namespace internal {

// Thrust frees scratch while its kernel may still run, which is safe because a
// context frees in stream order.
struct ThrustScratch {
  using value_type = char;

  char* allocate(size_t bytes) const {
    return static_cast<char*>(context.Allocate(bytes));
  }
  void deallocate(char* pointer, size_t bytes) const noexcept {
    context.Deallocate(pointer, bytes);
  }

  Context context;
};

}  // namespace internal

// Runs an algorithm on the context's stream, with scratch from its resource.
// Only algorithms that return a value block. Thrust runs on the current device,
// so this throws InvalidArgument unless that is the context's.
inline auto ThrustPolicy(const Context& context) {
  if (!context.is_cuda() || CurrentDevice() != context.device()) {
    throw InvalidArgument(
        "Thrust needs a CUDA context, and a DeviceGuard for its device");
  }
  return thrust::cuda::par_nosync(internal::ThrustScratch{context})
      .on(context.stream());
}

// Puts a thrust::device_vector in the context's memory.
template <typename T>
class ThrustAllocator : public thrust::device_malloc_allocator<T> {
 public:
  template <typename U>
  struct rebind {
    using other = ThrustAllocator<U>;
  };

  explicit ThrustAllocator(const Context& context) : context_(context) {}

  template <typename U>
  ThrustAllocator(const ThrustAllocator<U>& other)
      : context_(other.context()) {}

  // Blocks, because a vector fills itself on CUDA's default stream.
  thrust::device_ptr<T> allocate(size_t count) {
    const size_t bytes =
        internal::ArrayBytes(static_cast<int64_t>(count), sizeof(T));
    void* block = context_.Allocate(bytes);
    try {
      context_.Synchronize();
    } catch (...) {
      context_.Deallocate(block, bytes);
      throw;
    }
    return thrust::device_ptr<T>(static_cast<T*>(block));
  }

  void deallocate(thrust::device_ptr<T> pointer, size_t count) noexcept {
    context_.Deallocate(pointer.get(), count * sizeof(T));
  }

  const Context& context() const { return context_; }

  bool operator==(const ThrustAllocator& other) const {
    return context_ == other.context_;
  }

 private:
  Context context_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_CONTEXT_THRUST_CUH_
