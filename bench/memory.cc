// What a temporary costs: allocate, free and synchronise, from a context's pool
// and from CUDA's two stock allocators.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <print>
#include <vector>

#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/error.h"

namespace blockcrs {
namespace {

constexpr int kWarmUpRounds = 3;
constexpr int kRounds = 31;

template <typename Round>
double MedianMicroseconds(const Context& context, const Round& round) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (int i = -kWarmUpRounds; i < kRounds; ++i) {
    const Clock::time_point start = Clock::now();
    round();
    context.Synchronize();
    const std::chrono::duration<double, std::micro> time = Clock::now() - start;
    if (i >= 0) times.push_back(time.count());
  }
  std::ranges::sort(times);
  return times[kRounds / 2];
}

void PrintRow(const Context& context, int64_t kibibytes) {
  const int64_t bytes = kibibytes << 10;
  void* block = nullptr;
  const double ours = MedianMicroseconds(
      context, [&] { const Buffer<char> temporary(context, bytes); });
  const double plain = MedianMicroseconds(context, [&] {
    BLOCKCRS_CUDA(cudaMalloc(&block, bytes));
    BLOCKCRS_CUDA(cudaFree(block));
  });
  const double async = MedianMicroseconds(context, [&] {
    BLOCKCRS_CUDA(cudaMallocAsync(&block, bytes, context.stream()));
    BLOCKCRS_CUDA(cudaFreeAsync(block, context.stream()));
  });
  const bool small = kibibytes < 1024;
  std::print(
      "| {:4} {} | {:6.1f} | {:10.1f} | {:6.1f} | {:15.1f} | {:6.1f} |\n",
      small ? kibibytes : kibibytes >> 10, small ? "KiB" : "MiB", ours, plain,
      plain / ours, async, async / ours);
}

void Run() {
  const Context context = Context::Cuda();
  std::print(
      "{}\nMicroseconds to allocate, free and synchronise; median of {}.\n\n"
      "|     size | Buffer | cudaMalloc |  ratio | cudaMallocAsync |  ratio |\n"
      "|---------:|-------:|-----------:|-------:|----------------:|-------:|"
      "\n",
      context.Describe(), kRounds);
  for (int64_t kibibytes = 1; kibibytes <= 1 << 20; kibibytes *= 4) {
    PrintRow(context, kibibytes);
  }
}

}  // namespace
}  // namespace blockcrs

int main() try {
  blockcrs::Run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
