#ifndef BLOCKCRS_CONTEXT_STAGING_H_
#define BLOCKCRS_CONTEXT_STAGING_H_

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "blockcrs/context/memory_resource.h"
#include "blockcrs/context/parallel.h"
#include "blockcrs/context/stream.h"

namespace blockcrs::internal {

// An array that the host supplies: one that lies in pinned memory, which the
// device reads by itself, or else one that `fill` produces piece by piece.
struct HostSource {
  // Writes elements [begin, end) to `out`. Called from several threads.
  using Fill = std::function<void(int64_t begin, int64_t end, void* out)>;

  // An array in pageable or pinned memory.
  static HostSource Of(const void* data, size_t element_bytes);

  size_t element_bytes;  // A power of two.
  Nanoseconds element_cost;
  Fill fill;
  const void* pinned = nullptr;
};

// Moves host data to a context's device through bounded buffers: threads fill a
// ring of pinned slots while the bus drains it. The buffers are allocated when
// first needed, and kept. Calls from several threads take turns.
//
// Transfers are ordered on the context's stream. When a call returns, `fill`
// will not be called again, but a pinned source is in use until the stream gets
// that far.
class Staging {
 public:
  // The pageable and pinned rows of //bench:conversion measure their effect.
  static constexpr size_t kSlotBytes = size_t{8} << 20;
  static constexpr size_t kWindowBytes = size_t{32} << 20;
  static constexpr size_t kRentedBytes = size_t{96} << 20;

  // Queues work on the context's stream that reads elements [begin, end), which
  // lie at `window` in device memory.
  using Consume =
      std::function<void(const void* window, int64_t begin, int64_t end)>;

  // The context destroys this under `device`, before the stream and resources.
  Staging(int device, ContextStream stream, MemoryResource& device_resource,
          MemoryResource& pinned_resource, int num_threads);
  ~Staging();

  // Copies elements [begin, end) to device memory.
  void Upload(const HostSource& source, int64_t begin, int64_t end, void* to);

  // Likewise for bytes in pageable memory. Pinning the slots takes as long as
  // CUDA's own staging loses on kRentedBytes, so until then it is left to that.
  // Returns true if it was: the source is then in use as a pinned one is.
  bool UploadPageable(const void* from, size_t bytes, void* to);

  // Passes elements [begin, end) through two windows of device memory, filling
  // one while the other is consumed.
  void Pass(const HostSource& source, int64_t begin, int64_t end,
            const Consume& consume);

 private:
  struct Slots;
  struct Windows;

  void Send(const HostSource& source, int64_t begin, int64_t end, char* to,
            cudaStream_t stream);

  int device_;
  ContextStream stream_;
  MemoryResource& device_resource_;
  MemoryResource& pinned_resource_;
  int num_threads_;
  std::mutex mutex_;
  size_t rented_bytes_ = 0;
  std::unique_ptr<Windows> windows_;
  std::unique_ptr<Slots> slots_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_CONTEXT_STAGING_H_
