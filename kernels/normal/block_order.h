#ifndef BLOCKCRS_KERNELS_NORMAL_BLOCK_ORDER_H_
#define BLOCKCRS_KERNELS_NORMAL_BLOCK_ORDER_H_

#include <cstdint>

#include "blockcrs/kernels/normal/plan.h"

namespace blockcrs::internal {

// A warp takes as long as its longest item. This is an order of the blocks in
// which neighbours have about as many terms, and which strays too little from
// their own to lose what that leaves in the cache. For a GPU; does not block.
Buffer<int32_t> OrderByLength(const Context& context,
                              Span<const TermBlock> blocks);

// Puts the guide of a plan that is by warp in the order of the values that it
// reads, where that would save passes over them. The last entry, which need not
// be full, stays. May block.
void OrderByPosition(SumPlan& plan, const Layout& layout);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_BLOCK_ORDER_H_
