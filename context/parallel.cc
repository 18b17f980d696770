#include "blockcrs/context/parallel.h"

#include <algorithm>
#include <cstring>

namespace blockcrs::internal {
namespace {

// A range is worth handing over, and short enough that the last one does not
// keep the caller waiting. //bench:conversion's CPU rows show their effect.
constexpr Nanoseconds kLeastRangeCost = 8000;
constexpr int kMostRangesPerThread = 64;

// boundary(i, n) is the item at which the ith of n ranges starts.
template <typename Boundary>
void RunRanges(int num_threads, int64_t count, Nanoseconds cost,
               const Boundary& boundary, const RangeBody& body, Deal deal) {
  const auto ranges = static_cast<int>(
      std::min({cost / kLeastRangeCost, static_cast<double>(count),
                static_cast<double>(std::min(num_threads, kLargestTeam)) *
                    kMostRangesPerThread}));
  if (ranges < 2 || num_threads == 1) {
    if (count > 0) body(0, count);
    return;
  }
  RunOnTeam(num_threads, ranges, deal, [&](int i) {
    const int64_t begin = boundary(i, ranges);
    const int64_t end = i + 1 == ranges ? count : boundary(i + 1, ranges);
    if (begin < end) body(begin, end);
  });
}

}  // namespace

void ParallelFor(int num_threads, int64_t count, Nanoseconds item_cost,
                 const RangeBody& body, Deal deal) {
  const auto boundary = [count](int64_t i, int64_t ranges) {
    return i * (count / ranges) + std::min(i, count % ranges);
  };
  RunRanges(num_threads, count, item_cost * static_cast<double>(count),
            boundary, body, deal);
}

void ParallelFor(int num_threads, int64_t count,
                 const std::function<Nanoseconds(int64_t)>& cost_before,
                 const RangeBody& body) {
  const Nanoseconds cost = cost_before(count);
  const auto boundary = [&](int i, int ranges) {
    int64_t begin = 0;
    for (int64_t end = count; begin < end;) {
      const int64_t middle = begin + (end - begin) / 2;
      if (cost_before(middle) < cost * i / ranges) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  };
  RunRanges(num_threads, count, cost, boundary, body, Deal::kShares);
}

void ParallelCopy(int num_threads, void* to, const void* from, size_t bytes) {
  ParallelFor(num_threads, static_cast<int64_t>(bytes), kCopyByteCost,
              [=](int64_t begin, int64_t end) {
                std::memcpy(static_cast<char*>(to) + begin,
                            static_cast<const char*>(from) + begin,
                            static_cast<size_t>(end - begin));
              });
}

}  // namespace blockcrs::internal
