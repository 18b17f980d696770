#ifndef BLOCKCRS_KERNELS_NORMAL_WARP_SUMS_H_
#define BLOCKCRS_KERNELS_NORMAL_WARP_SUMS_H_

#include "blockcrs/kernels/normal/items.h"

// Sums of small row-major cells on a GPU's tensor cores. A warp reads whole
// cells at a time, which takes far fewer requests of the caches than a thread
// for each patch does.
namespace blockcrs::internal {

// Whether the context is a GPU with fast tensor cores for doubles.
bool CanSumByWarp(const Context& context);

// Runs all the items of a plan that is by warp. With `count` 0, it only loads
// its kernel.
template <typename In>
void SumByWarp(const SumPlan& plan, const SumPass& pass, const In* values,
               int64_t count);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_WARP_SUMS_H_
