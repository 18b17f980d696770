#ifndef BLOCKCRS_KERNELS_PRIMITIVES_SEARCH_H_
#define BLOCKCRS_KERNELS_PRIMITIVES_SEARCH_H_

#include <algorithm>
#include <bit>
#include <cstdint>

#include "blockcrs/context/host_device.h"

// Small integer algorithms for host and device alike.
namespace blockcrs::internal {

template <typename T>
BLOCKCRS_HOST_DEVICE constexpr T CeilDiv(T count, T size) {
  return (count + size - 1) / size;
}

// The bits that hold any number below `count`.
constexpr int BitsFor(int64_t count) {
  int bits = 1;
  while (bits < 63 && (int64_t{1} << bits) < count) ++bits;
  return bits;
}

BLOCKCRS_HOST_DEVICE inline int CountBits(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return std::popcount(bits);
#endif
}

BLOCKCRS_HOST_DEVICE inline int CountBits(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return std::popcount(bits);
#endif
}

// The number of the highest bit that is set. There must be one.
BLOCKCRS_HOST_DEVICE inline int HighestBit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(bits));
#else
  return 31 - std::countl_zero(bits);
#endif
}

// Whether numbers up to `largest` need 64 bits.
constexpr bool IsWide(int64_t largest) { return largest > INT32_MAX; }

// The first i in [begin, end) with ascending[i] >= value, or else `end`.
template <typename Int, typename Array, typename Value>
BLOCKCRS_HOST_DEVICE Int LowerBound(const Array& ascending, Int begin, Int end,
                                    Value value) {
  while (begin < end) {
    const Int middle = begin + ((end - begin) >> 1);
    if (ascending[middle] < value) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

// LowerBound over [first, last), for an answer that is likely to be about
// `fraction` of the way along. It gallops out from there.
template <typename Array>
BLOCKCRS_HOST_DEVICE int32_t LowerBoundNear(const Array& ascending,
                                            int32_t first, int32_t last,
                                            int64_t value, double fraction) {
  int64_t begin = first + static_cast<int32_t>(fraction * (last - first));
  int64_t end = begin;
  for (int64_t step = 1; begin > first && ascending[begin - 1] >= value;
       step *= 2) {
    end = begin - 1;
    begin = std::max<int64_t>(begin - step, first);
  }
  for (int64_t step = 1; end < last && ascending[end] < value; step *= 2) {
    begin = end + 1;
    end = std::min<int64_t>(end + step, last);
  }
  return LowerBound<int32_t>(ascending, begin, end, value);
}

// Which of the intervals [begin, end), where interval i covers [start[i],
// start[i + 1]), holds `item`. Some may be empty.
template <typename Array>
BLOCKCRS_HOST_DEVICE int32_t FindInterval(const Array& start, int32_t begin,
                                          int32_t end, int64_t item) {
  return LowerBound(start, begin + 1, end, item + 1) - 1;
}

// The same, for one that is likely to be about `fraction` of the way along.
template <typename Array>
BLOCKCRS_HOST_DEVICE int32_t FindIntervalNear(const Array& start, int32_t begin,
                                              int32_t end, int64_t item,
                                              double fraction) {
  return LowerBoundNear(start, begin + 1, end, item + 1, fraction) - 1;
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_SEARCH_H_
