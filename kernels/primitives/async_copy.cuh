#ifndef BLOCKCRS_KERNELS_PRIMITIVES_ASYNC_COPY_CUH_
#define BLOCKCRS_KERNELS_PRIMITIVES_ASYNC_COPY_CUH_

#include <cuda_pipeline_primitives.h>

#include <cstdint>
#include <cstring>

#include "blockcrs/context/any_span.h"
#include "blockcrs/kernels/primitives/warp.cuh"
#include "blockcrs/kernels/tuning.h"

// Copies from global into shared memory, which do not hold up the threads that
// start them. On the host they are plain copies.
namespace blockcrs::internal {

template <int kBytes>
BLOCKCRS_HOST_DEVICE void StartCopy(void* to, const void* from) {
#ifdef __CUDA_ARCH__
  __pipeline_memcpy_async(to, from, kBytes);
#else
  std::memcpy(to, from, kBytes);
#endif
}

// Asks the cache for the whole 16 bytes among these, if the card can in one go.
BLOCKCRS_HOST_DEVICE inline void Prefetch([[maybe_unused]] const void* first,
                                          [[maybe_unused]] int bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const uint32_t skip = -reinterpret_cast<uintptr_t>(first) % 16;
  if (bytes < 32) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                   static_cast<const char*>(first) + skip),
               "r"((bytes - skip) & ~15));
#endif
}

BLOCKCRS_HOST_DEVICE inline void Prefetch(ValueSpan array, int64_t first,
                                          int count) {
  const int size = array.wide() ? 8 : 4;
  if (!array.empty())
    Prefetch(static_cast<const char*>(array.data()) + first * size,
             count * size);
}

// Between any two memories, at once.
BLOCKCRS_HOST_DEVICE inline void CopyVector(void* to, const void* from) {
#ifdef __CUDA_ARCH__
  *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
#else
  std::memcpy(to, from, 16);
#endif
}

// Likewise into global memory that the cache need not keep.
BLOCKCRS_HOST_DEVICE inline void StreamVector(void* to, const void* from) {
#ifdef __CUDA_ARCH__
  __stcs(static_cast<uint4*>(to), *static_cast<const uint4*>(from));
#else
  CopyVector(to, from);
#endif
}

// *to = from[i], in double.
BLOCKCRS_HOST_DEVICE inline void StartEntry(double* to, ValueSpan from,
                                            int64_t i) {
  if (from.wide())
    return StartCopy<8>(to, static_cast<const double*>(from.data()) + i);
  *to = from[i];
}

// Likewise for an array that is read again and again, while far more streams
// past it. The cache is asked to drop it last.
BLOCKCRS_HOST_DEVICE inline void StartOftenReadEntry(double* to, ValueSpan from,
                                                     int64_t i) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if (from.wide()) {
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    asm volatile(
        "cp.async.ca.shared.global.L2::cache_hint [%0], [%1], 8, %2;" ::"r"(
            static_cast<uint32_t>(__cvta_generic_to_shared(to))),
        "l"(static_cast<const double*>(from.data()) + i), "l"(policy)
        : "memory");
    return;
  }
#endif
  StartEntry(to, from, i);
}

// Makes a batch of this thread's copies since the last one.
BLOCKCRS_HOST_DEVICE inline void EndBatch() {
#ifdef __CUDA_ARCH__
  __pipeline_commit();
#endif
}

// Ends a batch, and waits for all this thread's batches but the last kPending.
template <int kPending = 0>
BLOCKCRS_HOST_DEVICE void AwaitOwnCopies() {
  EndBatch();
#ifdef __CUDA_ARCH__
  __pipeline_wait_prior(kPending);
#endif
}

// Likewise for the whole team's.
template <typename Team, int kPending = 0>
BLOCKCRS_HOST_DEVICE void AwaitCopies() {
  AwaitOwnCopies<kPending>();
  Team::Sync();
}

// How many Ts into an aligned kBytes that address is.
template <int kBytes = 16, typename T>
BLOCKCRS_HOST_DEVICE int PhaseOf(const T* address) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address)) % kBytes /
         sizeof(T);
}

// Shares out `count` Ts from `first` on. If `aligned`, it calls vector(i) for
// each 16 bytes among them that are, and one(i) for the rest.
template <typename T, typename Vector, typename One>
BLOCKCRS_HOST_DEVICE void ForEachVector(const T* first, int count, bool aligned,
                                        int lane, int lanes, Vector vector,
                                        One one) {
  constexpr int kVector = 16 / sizeof(T);
  int head = count;
  int tail = count;
  if (aligned && count >= kVector) {
    head = -PhaseOf(first) & (kVector - 1);
    tail = count - ((count - head) & (kVector - 1));
    // Whole warps take whole lines of the cache.
    int i = head + lane * kVector -
            (lanes < kWarpThreads ? 0 : PhaseOf<kLineBytes>(first + head));
    const int step = lanes * kVector;
    if (i < head) i += step;
    BLOCKCRS_KEEP_ROLLED
    for (; i < tail; i += 3 * step) {
      vector(i);
      if (i + step < tail) vector(i + step);
      if (i + 2 * step < tail) vector(i + 2 * step);
    }
  }
  BLOCKCRS_KEEP_ROLLED
  for (int k = lane; k < head + count - tail; k += lanes)
    one(k < head ? k : k - head + tail);
}

// `aligned` says that the two addresses have one phase.
template <typename T>
BLOCKCRS_HOST_DEVICE void StartArray(T* to, const T* from, int count,
                                     bool aligned, int lane, int lanes) {
  ForEachVector(
      from, count, aligned, lane, lanes,
      [&](int i) { StartCopy<16>(to + i, from + i); },
      [&](int i) { StartCopy<sizeof(T)>(to + i, from + i); });
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_ASYNC_COPY_CUH_
