#ifndef BLOCKCRS_CONTEXT_FOR_EACH_CUH_
#define BLOCKCRS_CONTEXT_FOR_EACH_CUH_

#include <algorithm>
#include <cstdint>

#include "blockcrs/context/copy.h"
#include "blockcrs/context/launch.cuh"
#include "blockcrs/context/parallel.h"

// Loops over BLOCKCRS_HOST_DEVICE lambdas, written once for both back ends and
// ordered on the context's stream. `name` shows in errors. `cost` is roughly an
// item's nanoseconds on one core, or a function that gives those of all the
// items before i; the CPU shares the work out by it.
namespace blockcrs {
namespace internal {

inline constexpr int kLoopThreads = 256;

template <typename F>
__global__ void __launch_bounds__(kLoopThreads)
    ForEachKernel(int64_t count, F f) {
  const int64_t i = int64_t{blockIdx.x} * kLoopThreads + threadIdx.x;
  if (i < count) f(i);
}

// The thread block's sum of term(i), from `first` by `step`, for its thread 0.
template <typename T, typename Term>
__device__ T SumOverBlock(int64_t first, int64_t step, int64_t count, Term term,
                          T* sums) {
  T sum = {};
  for (int64_t i = first + threadIdx.x; i < count; i += step) sum += term(i);
  sums[threadIdx.x] = sum;
  for (unsigned half = kLoopThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  return sums[threadIdx.x];
}

// The last thread block to arrive adds up the partial sums, and leaves the
// count of arrivals at 0.
template <typename T, typename Term, typename Then>
__global__ void __launch_bounds__(kLoopThreads)
    ReduceKernel(int64_t count, Term term, Then then, T* partials,
                 unsigned* arrived) {
  __shared__ T sums[kLoopThreads];
  T sum = SumOverBlock(int64_t{blockIdx.x} * kLoopThreads,
                       int64_t{gridDim.x} * kLoopThreads, count, term, sums);
  bool last = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = sum;
    __threadfence();
    last = atomicInc(arrived, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(last)) return;
  sum = SumOverBlock(
      0, kLoopThreads, gridDim.x, [&](int64_t i) { return partials[i]; }, sums);
  if (threadIdx.x == 0) then(sum);
}

}  // namespace internal

// Calls f(i) for each i in [0, count), in parallel. Does not wait for a GPU.
template <typename F, typename Cost = double>
void ForEach(const Context& context, const char* name, int64_t count, F f,
             const Cost& cost = 4) {
  using internal::kLoopThreads;
  if (context.is_cuda()) {
    return Launch(context, name, internal::ForEachKernel<F>,
                  (count + kLoopThreads - 1) / kLoopThreads, kLoopThreads,
                  count, f);
  }
  internal::ParallelFor(context.num_threads(), count, cost,
                        [&f](int64_t begin, int64_t end) {
                          for (int64_t i = begin; i < end; ++i) f(i);
                        });
}

// Adds up term(i) over [0, count), in an order that the count alone fixes on
// each back end. A term is called once, and may write. Only making it
// allocates.
template <typename T>
class Reduce {
 public:
  explicit Reduce(const Context& context)
      : context_(context),
        partials_(context, kMostPartials + 1),
        arrived_(context, context.is_cuda() ? 1 : 0) {
    if (arrived_.empty()) return;
    const DeviceGuard guard(context.device());
    BLOCKCRS_CUDA(cudaMemsetAsync(arrived_.data(), 0, sizeof(unsigned),
                                  context.stream()));
  }

  // Calls then(sum) once, after every term and where they run. Does not wait
  // for a GPU.
  template <typename Term, typename Then>
  void AndThen(const char* name, int64_t count, Term term, Then then,
               double cost = 4) {
    using internal::kLoopThreads;
    const int64_t n = std::clamp<int64_t>(
        (count + kLoopThreads - 1) / kLoopThreads, 1, kMostPartials);
    T* partials = partials_.data();
    if (context_.is_cuda()) {
      return Launch(context_, name, internal::ReduceKernel<T, Term, Then>, n,
                    kLoopThreads, count, term, then, partials, arrived_.data());
    }
    internal::ParallelFor(context_.num_threads(), n, cost * count / n,
                          [&](int64_t first, int64_t last) {
                            for (int64_t p = first; p < last; ++p) {
                              T sum = {};
                              for (int64_t i = count * p / n,
                                           end = count * (p + 1) / n;
                                   i < end; ++i)
                                sum += term(i);
                              partials[p] = sum;
                            }
                          });
    T total = {};
    for (int64_t p = 0; p < n; ++p) total += partials[p];
    then(total);
  }

  // Leaves the sum in *total, in the context's memory. Does not wait for a GPU.
  template <typename Term>
  void Into(T* total, const char* name, int64_t count, Term term,
            double cost = 4) {
    AndThen(name, count, term, Store{total}, cost);
  }

  // Waits, and returns the sum.
  template <typename Term>
  T operator()(const char* name, int64_t count, Term term, double cost = 4) {
    const Span<T> total = partials_.span().subspan(kMostPartials, 1);
    Into(total.data(), name, count, term, cost);
    return ToHost(context_, total)[0];
  }

  struct Store {  // Public for nvcc's sake.
    BLOCKCRS_HOST_DEVICE void operator()(T sum) const { *total = sum; }
    T* total;
  };

 private:
  static constexpr int64_t kMostPartials = 1024;

  Context context_;
  Buffer<T> partials_;
  Buffer<unsigned> arrived_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_CONTEXT_FOR_EACH_CUH_
