#ifndef BLOCKCRS_KERNELS_LAYOUT_PLACER_H_
#define BLOCKCRS_KERNELS_LAYOUT_PLACER_H_

#include <cstdint>

#include "blockcrs/kernels/layout/bounds.h"

namespace blockcrs::internal {

// Where a cell goes in a submatrix's CRS values.
struct Place {
  int32_t rank;  // Among the submatrix's cells.
  int32_t height;
  int32_t width;
  int64_t values_before;  // In the submatrix's earlier cells.
  int64_t destination;    // Of its first element.
  int64_t stride;         // From one of its rows to the next.
};

// Answers that for any cell that the submatrix shows. Kernels take it by value.
template <typename P>
struct BasicPlacer {
  BLOCKCRS_HOST_DEVICE int64_t num_nonzeros() const {
    return nonzeros_before[bounds.num_row_blocks()];
  }
  BLOCKCRS_HOST_DEVICE int32_t CellsBefore(int32_t row) const {
    return static_cast<int32_t>(cells_before[row] - cells_before[0]);
  }
  BLOCKCRS_HOST_DEVICE bool Shows(int32_t cell) const {
    return bounds.Shows(pattern, cell);
  }

  BLOCKCRS_HOST_DEVICE Place operator()(int32_t cell) const {
    const int32_t r = pattern.row_block[cell];
    const auto view = bounds.Row(pattern, r);
    const auto base =
        static_cast<typename P::Offset>(nonzeros_before[r - bounds.row_begin]);
    const auto before = pattern.width_before[cell];
    const auto offset = before - view.width_before;
    return {CellsBefore(r - bounds.row_begin) + (cell - view.first_cell),
            view.height,
            static_cast<int32_t>(pattern.width_before[cell + 1] - before),
            base + offset * view.height,
            base + offset,
            view.width};
  }

  // The cell that holds value `i`, counting through the submatrix cell by cell.
  BLOCKCRS_HOST_DEVICE int32_t CellOfValue(int64_t i) const {
    const int32_t row = FindIntervalNear(
        nonzeros_before, 0, bounds.num_row_blocks(), i,
        static_cast<double>(i) / static_cast<double>(num_nonzeros()));
    const auto view = bounds.Row(pattern, bounds.row_begin + row);
    return FindInterval(
        pattern.width_before, view.first_cell, view.first_cell + view.num_cells,
        view.width_before + (i - nonzeros_before[row]) / view.height);
  }

  P pattern;
  Bounds bounds;
  // For each of the submatrix's row blocks, and one more.
  IndexSpan nonzeros_before;
  IndexSpan cells_before;  // Plus a constant.
};

using Placer = BasicPlacer<Pattern>;

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_LAYOUT_PLACER_H_
