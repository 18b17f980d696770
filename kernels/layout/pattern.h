#ifndef BLOCKCRS_KERNELS_LAYOUT_PATTERN_H_
#define BLOCKCRS_KERNELS_LAYOUT_PATTERN_H_

#include <cstdint>
#include <type_traits>
#include <utility>

#include "blockcrs/context/any_span.h"

namespace blockcrs::internal {

// A valid layout in the form that every plan starts from: no cell is empty, and
// cells are sorted by row block and then by column block. Kernels take it by
// value. Offsets have 32 bits where that is enough.
template <typename Offsets>
struct BasicPattern {
  using Offset = std::decay_t<decltype(std::declval<Offsets>()[0])>;

  BLOCKCRS_HOST_DEVICE int32_t Height(int32_t row_block) const {
    return static_cast<int32_t>(row_start[row_block + 1] -
                                row_start[row_block]);
  }
  BLOCKCRS_HOST_DEVICE int32_t Width(int32_t col_block) const {
    return static_cast<int32_t>(col_start[col_block + 1] -
                                col_start[col_block]);
  }
  BLOCKCRS_HOST_DEVICE int32_t CellWidth(int32_t cell) const {
    return static_cast<int32_t>(width_before[cell + 1] - width_before[cell]);
  }
  BLOCKCRS_HOST_DEVICE int32_t LineLength(int32_t cell) const {
    return column_major ? Height(row_block[cell]) : CellWidth(cell);
  }
  BLOCKCRS_HOST_DEVICE int32_t NumCells(int32_t row_block) const {
    return first_cell[row_block + 1] - first_cell[row_block];
  }
  // Whether two row blocks have cells of the same widths.
  BLOCKCRS_HOST_DEVICE bool AreAlike(int32_t a, int32_t b) const {
    if (NumCells(a) != NumCells(b)) return false;
    for (int32_t k = 0; k < NumCells(a); ++k) {
      if (CellWidth(first_cell[a] + k) != CellWidth(first_cell[b] + k))
        return false;
    }
    return true;
  }
  BLOCKCRS_HOST_DEVICE int32_t CallerCell(int32_t cell) const {
    return caller_cell == nullptr ? cell : caller_cell[cell];
  }

  int32_t num_row_blocks = 0;
  int32_t num_col_blocks = 0;
  int32_t num_cells = 0;
  bool column_major = false;

  Offsets row_start;                    // num_row_blocks + 1
  Offsets col_start;                    // num_col_blocks + 1
  const int32_t* first_cell = nullptr;  // num_row_blocks + 1

  // An entry for each cell.
  const int32_t* row_block = nullptr;
  const int32_t* col_block = nullptr;
  // Null if the numbers are the caller's.
  const int32_t* caller_cell = nullptr;
  IndexSpan position;
  Offsets first_column;  // col_start[col_block[cell]], without the gather.
  Offsets width_before;  // The sum of earlier cells' widths; one more entry.
};

using Pattern = BasicPattern<IndexSpan>;
// For the kernels where asking each array its width would show.
using NarrowPattern = BasicPattern<const int32_t*>;

// Calls f with the pattern: as a NarrowPattern, if its counts allow.
template <typename F>
void VisitPattern(const Pattern& p, F f) {
  if (p.row_start.wide() || p.col_start.wide() || p.width_before.wide()) {
    return f(p);
  }
  const auto narrow = [](IndexSpan offsets) {
    return static_cast<const int32_t*>(offsets.data());
  };
  f(NarrowPattern{p.num_row_blocks, p.num_col_blocks, p.num_cells,
                  p.column_major, narrow(p.row_start), narrow(p.col_start),
                  p.first_cell, p.row_block, p.col_block, p.caller_cell,
                  p.position, narrow(p.first_column), narrow(p.width_before)});
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_LAYOUT_PATTERN_H_
