#ifndef BLOCKCRS_SPARSE_TYPES_LAYOUT_ARRAYS_H_
#define BLOCKCRS_SPARSE_TYPES_LAYOUT_ARRAYS_H_

#include <cstdint>

#include "blockcrs/context/any_span.h"

namespace blockcrs {

// How a cell's values follow one another.
enum class CellOrder : uint8_t { kRowMajor, kColumnMajor };

// A layout as flat arrays, each in host or device memory. A cell's number is
// its index in `cell_col_blocks`. Blocks and cells number below 2^31 - 1 each,
// and a block's size is below 2^31.
struct LayoutArrays {
  IndexSpan row_block_sizes;
  IndexSpan col_block_sizes;
  // Row block r has the cells [first_cell[r], first_cell[r + 1]), in any order.
  IndexSpan first_cell;
  IndexSpan cell_col_blocks;
  // Where each cell starts in the value array. Empty: packed, in cell order.
  IndexSpan cell_positions = {};
  CellOrder cell_order = CellOrder::kRowMajor;
};

// Of every cell of a BSR matrix.
struct CellShape {
  int32_t rows = 0;
  int32_t cols = 0;
  CellOrder order = CellOrder::kRowMajor;
};

// A layout as cuSPARSE, SciPy and PyTorch keep it, in host or device memory.
// Its values are packed in the order of `col_blocks`.
struct BsrArrays {
  CellShape cell;
  int64_t num_col_blocks = 0;
  IndexSpan row_offsets;  // One for each row block, and one more.
  IndexSpan col_blocks;
  int base = 0;  // What both arrays count from: 0 or 1.
};

// Cells as pairs of a row block and a column block, in any order and with
// repeats, in host or device memory. Their values are packed in that order.
struct BlockCoordinates {
  IndexSpan row_block_sizes;
  IndexSpan col_block_sizes;
  IndexSpan cell_row_blocks;
  IndexSpan cell_col_blocks;
  CellOrder cell_order = CellOrder::kRowMajor;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_TYPES_LAYOUT_ARRAYS_H_
