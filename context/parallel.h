#ifndef BLOCKCRS_CONTEXT_PARALLEL_H_
#define BLOCKCRS_CONTEXT_PARALLEL_H_

#include <cstddef>
#include <cstdint>
#include <functional>

#include "blockcrs/context/team.h"

// Loops on the host's threads. The calling thread works too, and a loop is over
// when its items are done, whether or not any other thread came to help. Loops
// may nest, run side by side, and follow a fork.
namespace blockcrs::internal {

// Roughly what some work takes on one core. It decides how many threads are
// worth calling, and where the work is cut; it never changes a result.
using Nanoseconds = double;
inline constexpr Nanoseconds kCopyByteCost = 0.08;

using RangeBody = std::function<void(int64_t begin, int64_t end)>;

// Calls body(begin, end) on disjoint ranges that cover [0, count), from up to
// `num_threads` threads, and waits. The exception of the first range that
// throws is rethrown here.
void ParallelFor(int num_threads, int64_t count, Nanoseconds item_cost,
                 const RangeBody& body, Deal deal = Deal::kShares);

// For items of unequal cost: cost_before(i) is that of the items [0, i).
void ParallelFor(int num_threads, int64_t count,
                 const std::function<Nanoseconds(int64_t)>& cost_before,
                 const RangeBody& body);

// memcpy, on up to `num_threads` threads.
void ParallelCopy(int num_threads, void* to, const void* from, size_t bytes);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_CONTEXT_PARALLEL_H_
