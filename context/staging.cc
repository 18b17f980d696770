#include "blockcrs/context/staging.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/pinned_array.h"

namespace blockcrs::internal {

HostSource HostSource::Of(const void* data, size_t element_bytes) {
  const auto copy = [=](int64_t begin, int64_t end, void* out) {
    std::memcpy(out, static_cast<const char*>(data) + begin * element_bytes,
                (end - begin) * element_bytes);
  };
  return {element_bytes, kCopyByteCost * static_cast<double>(element_bytes),
          copy, Locate(data).kind == MemoryKind::kPinned ? data : nullptr};
}

struct Staging::Slots {
  static constexpr size_t kCount = 4;

  Slots(MemoryResource& pinned, ContextStream stream)
      : memory(pinned, stream, kCount * kSlotBytes) {}

  ~Slots() {
    for (const Event& event : drained) Clear(cudaEventSynchronize(event.get()));
  }

  std::array<Event, kCount> drained;
  PinnedArray memory;
  size_t next = 0;
};

struct Staging::Windows {
  static constexpr size_t kCount = 2;

  Windows(MemoryResource& device, ContextStream owner)
      : resource(device),
        stream(owner),
        data(static_cast<char*>(
            device.Allocate(kCount * kWindowBytes, owner.get()))) {}

  ~Windows() { resource.Deallocate(data, kCount * kWindowBytes, stream.get()); }

  MemoryResource& resource;
  ContextStream stream;
  Stream bus{Stream::kNonBlocking};
  Event filled;
  std::array<Event, kCount> vacant;
  char* data;
};

Staging::Staging(int device, ContextStream stream,
                 MemoryResource& device_resource,
                 MemoryResource& pinned_resource, int num_threads)
    : device_(device),
      stream_(stream),
      device_resource_(device_resource),
      pinned_resource_(pinned_resource),
      num_threads_(num_threads) {}

Staging::~Staging() = default;

void Staging::Upload(const HostSource& source, int64_t begin, int64_t end,
                     void* to) {
  if (begin == end) return;
  const DeviceGuard guard(device_);
  const std::scoped_lock lock(mutex_);
  Send(source, begin, end, static_cast<char*>(to), stream_.get());
}

bool Staging::UploadPageable(const void* from, size_t bytes, void* to) {
  {
    const std::scoped_lock lock(mutex_);
    if (!slots_ && rented_bytes_ + bytes <= kRentedBytes) {
      rented_bytes_ += bytes;
      BLOCKCRS_CUDA(
          cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()));
      return true;
    }
  }
  Upload(HostSource::Of(from, 1), 0, static_cast<int64_t>(bytes), to);
  return false;
}

void Staging::Pass(const HostSource& source, int64_t begin, int64_t end,
                   const Consume& consume) {
  if (begin == end) return;
  const DeviceGuard guard(device_);
  const std::scoped_lock lock(mutex_);
  if (!windows_)
    windows_ = std::make_unique<Windows>(device_resource_, stream_);
  Windows& windows = *windows_;

  const auto step = static_cast<int64_t>(kWindowBytes / source.element_bytes);
  if (end - begin <= step) {  // Nothing to overlap: save the events' latency.
    Send(source, begin, end, windows.data, stream_.get());
    consume(windows.data, begin, end);
    return;
  }
  // Earlier work may still read the windows, or write a pinned source.
  for (Event& vacant : windows.vacant) vacant.Record(stream_.get());
  try {
    for (size_t w = 0; begin < end; begin += step, w ^= 1) {
      const int64_t stop = std::min(begin + step, end);
      char* window = windows.data + w * kWindowBytes;
      windows.vacant[w].Block(windows.bus.get());
      Send(source, begin, stop, window, windows.bus.get());
      windows.filled.Record(windows.bus.get());
      windows.filled.Block(stream_.get());
      consume(window, begin, stop);
      windows.vacant[w].Record(stream_.get());
    }
  } catch (...) {
    Clear(cudaStreamSynchronize(windows.bus.get()));
    throw;
  }
}

void Staging::Send(const HostSource& source, int64_t begin, int64_t end,
                   char* to, cudaStream_t stream) {
  const auto bytes = static_cast<int64_t>(source.element_bytes);
  if (source.pinned != nullptr) {
    BLOCKCRS_CUDA(cudaMemcpyAsync(
        to, static_cast<const char*>(source.pinned) + begin * bytes,
        (end - begin) * bytes, cudaMemcpyDefault, stream));
    return;
  }
  if (!slots_) slots_ = std::make_unique<Slots>(pinned_resource_, stream_);
  // Full slots cost the least, but the bus idles while the first one fills.
  const int64_t step =
      std::clamp<int64_t>((end - begin) * bytes / int64_t{Slots::kCount},
                          kSlotBytes / 4, kSlotBytes) /
      bytes;
  while (begin < end) {
    const int64_t count = std::min(end - begin, step);
    const size_t index = slots_->next++ % Slots::kCount;
    char* slot = slots_->memory.as<char>().data() + index * kSlotBytes;
    slots_->drained[index].Synchronize();
    ParallelFor(
        num_threads_, count, source.element_cost,
        [&](int64_t first, int64_t last) {
          source.fill(begin + first, begin + last, slot + first * bytes);
        },
        Deal::kInTurn);
    BLOCKCRS_CUDA(
        cudaMemcpyAsync(to, slot, count * bytes, cudaMemcpyDefault, stream));
    slots_->drained[index].Record(stream);
    begin += count;
    to += count * bytes;
  }
}

}  // namespace blockcrs::internal
