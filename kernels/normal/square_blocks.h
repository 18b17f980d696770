#ifndef BLOCKCRS_KERNELS_NORMAL_SQUARE_BLOCKS_H_
#define BLOCKCRS_KERNELS_NORMAL_SQUARE_BLOCKS_H_

#include <cstdint>

#include "blockcrs/kernels/layout/layout.h"

namespace blockcrs::internal {

// Where each of `count` square blocks starts if they lie one after another, and
// then their total size.
Buffer<int64_t> SquareStarts(const Context& context, const int64_t* col_start,
                             int32_t count);

struct Square {
  int64_t first_col;
  int64_t width;
  int64_t start;
};

// Kernels take it by value.
struct Squares {
  BLOCKCRS_HOST_DEVICE Square Of(int64_t col) const {
    const int32_t b = block_of[col];
    return {col_start[b], col_start[b + 1] - col_start[b], start[b]};
  }

  int32_t count;
  const int64_t* col_start;  // One more entry, as `start` has.
  const int64_t* start;
  const int32_t* block_of;  // For each column.
};

// The shape of a block-diagonal matrix over some of a layout's column blocks.
// Blocks and columns count from the first of them.
class SquareBlocks {
 public:
  // Blocks.
  SquareBlocks(const Layout& layout, int32_t begin, int32_t end);

  const Context& context() const { return context_; }
  const Squares& squares() const { return squares_; }
  int64_t num_cols() const { return block_of_.size(); }
  int64_t num_entries() const { return num_entries_; }

 private:
  Context context_;
  Buffer<int64_t> col_start_;
  Buffer<int64_t> start_;
  Buffer<int32_t> block_of_;
  int64_t num_entries_;
  Squares squares_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_SQUARE_BLOCKS_H_
