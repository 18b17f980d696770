#include "blockcrs/bench/harness/backend.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "blockcrs/context/context.h"
#include "blockcrs/context/cpus.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/memory_resource.h"
#include "blockcrs/context/parallel.h"

namespace blockcrs::bench {
namespace {

void Set(bool cuda, void* to, size_t bytes, cudaStream_t stream) {
  if (cuda) return BLOCKCRS_CUDA(cudaMemsetAsync(to, 0xff, bytes, stream));
  internal::ParallelFor(
      internal::DefaultThreadCount(), static_cast<int64_t>(bytes),
      internal::kCopyByteCost, [&](int64_t begin, int64_t end) {
        std::memset(static_cast<char*>(to) + begin, 0xff, end - begin);
      });
}

size_t RunsFor(double ms) {
  if (ms < 1) return 21;
  if (ms < 100) return 11;
  return ms < 500 ? 3 : 1;
}

Context MakeContext(std::shared_ptr<MemoryResource> resource, bool cuda) {
  ContextOptions options;
  options.device_resource = std::move(resource);
  return cuda ? Context::Cuda(options) : Context::Cpu(options);
}

}  // namespace

class Backend::Poison final : public internal::ResourceAdaptor {
 public:
  Poison(std::shared_ptr<MemoryResource> upstream, bool cuda)
      : ResourceAdaptor(std::move(upstream)), cuda_(cuda) {}

  void* Allocate(size_t bytes, cudaStream_t stream) override {
    void* block = upstream().Allocate(bytes, stream);
    if (enabled_) Set(cuda_, block, bytes, stream);
    return block;
  }
  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept override {
    upstream().Deallocate(pointer, bytes, stream);
  }

  // Turns poisoning off for a scope.
  class Pause {
   public:
    explicit Pause(Poison& poison) : poison_(&poison) {
      poison_->enabled_ = false;
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { poison_->enabled_ = true; }

   private:
    Poison* poison_;
  };

 private:
  bool cuda_;
  bool enabled_ = true;
};

Backend::Backend(std::shared_ptr<MemoryResource> upstream, bool cuda)
    : poison_(std::make_shared<Poison>(std::move(upstream), cuda)),
      memory_(std::make_shared<StatisticsResource>(poison_)),
      context_(MakeContext(memory_, cuda)) {}

Backend Backend::Cuda() { return {MakeDeviceResource(), true}; }

Backend Backend::Cpu() { return {std::make_shared<HostResource>(), false}; }

void Backend::Synchronize() const {
  if (context_.is_cuda()) BLOCKCRS_CUDA(cudaDeviceSynchronize());
}

Times Backend::MedianMs(const Step& run, const Step& reset,
                        const Step& floor) const {
  const Poison::Pause pause(*poison_);
  const auto time = [this](const Step& step) {
    Synchronize();
    const auto start = std::chrono::steady_clock::now();
    step();
    Synchronize();
    return std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now() - start)
        .count();
  };
  const auto median = [](std::vector<double>& times) {
    std::ranges::sort(times);
    return times.empty() ? 0 : times[times.size() / 2];
  };
  std::vector<double> times;
  std::vector<double> floor_times;
  while (times.empty() || times.size() < RunsFor(times.front())) {
    if (reset) reset();
    if (floor) floor_times.push_back(time(floor));
    times.push_back(time(run));
  }
  return {median(times), median(floor_times)};
}

void Backend::SetBytes(void* to, size_t bytes) const {
  Set(context_.is_cuda(), to, bytes, context_.stream());
}

void Backend::CopyBytes(void* to, const void* from, size_t bytes) const {
  if (context_.is_cuda()) {
    return BLOCKCRS_CUDA(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context_.stream()));
  }
  internal::ParallelCopy(context_.num_threads(), to, from, bytes);
}

}  // namespace blockcrs::bench
