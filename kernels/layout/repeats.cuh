#ifndef BLOCKCRS_KERNELS_LAYOUT_REPEATS_CUH_
#define BLOCKCRS_KERNELS_LAYOUT_REPEATS_CUH_

#include <cooperative_groups.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "blockcrs/kernels/layout/layout.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {

// Collects a pattern's repeats during a pass over its row blocks. It gives up
// if they are too many, or a row block is too large.
class RepeatList {
 public:
  BLOCKCRS_HOST_DEVICE void Visit(const Pattern& p, int32_t r) {
    if (Peek(&given_up_)) return;
    const int32_t cell = p.first_cell[r];
    const int32_t height = p.Height(r);
    const int64_t width =
        p.width_before[p.first_cell[r + 1]] - p.width_before[cell];
    if (height * std::max<int64_t>(width, 1) > kLargestRepeated)
      return Raise(&given_up_);
    if (r > 0 && height == p.Height(r - 1) && p.AreAlike(r - 1, r)) return;
    const int32_t place = TakeTicket();
    if (place >= kMostRepeats) return Raise(&given_up_);
    found_[place] = {r,
                     0,
                     cell,
                     p.NumCells(r),
                     height,
                     static_cast<int32_t>(width),
                     width > 0 ? p.CellWidth(cell) : 0};
  }

  // All of them in order, or none.
  std::vector<Repeat> InOrder(int32_t num_row_blocks) const {
    if (given_up_) return {};
    std::vector<Repeat> all(found_, found_ + count_);
    std::sort(all.begin(), all.end(), [](const Repeat& a, const Repeat& b) {
      return a.first_row_block < b.first_row_block;
    });
    for (size_t i = 0; i < all.size(); ++i) {
      const int32_t end =
          i + 1 < all.size() ? all[i + 1].first_row_block : num_row_blocks;
      all[i].num_row_blocks = end - all[i].first_row_block;
    }
    return all;
  }

 private:
  // Returns the count, and adds one. A warp adds for all its threads at once.
  BLOCKCRS_HOST_DEVICE int32_t TakeTicket() {
#ifdef __CUDA_ARCH__
    const auto together = cooperative_groups::coalesced_threads();
    const auto rank = static_cast<int32_t>(together.thread_rank());
    const int32_t first =
        rank == 0 ? atomicAdd(&count_, static_cast<int32_t>(together.size()))
                  : 0;
    return together.shfl(first, 0) + rank;
#else
    return __atomic_fetch_add(&count_, 1, __ATOMIC_RELAXED);
#endif
  }

  int32_t count_ = 0;
  bool given_up_ = false;
  Repeat found_[kMostRepeats] = {};
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_LAYOUT_REPEATS_CUH_
