#ifndef BLOCKCRS_TESTS_ELIMINATION_SUPPORT_H_
#define BLOCKCRS_TESTS_ELIMINATION_SUPPORT_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "blockcrs/kernels/normal/terms.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {

// The shape less any cell that is a row block's second in E, if `one_e_cell`,
// or that makes its row too long for the oracle.
inline Shape Trimmed(const Shape& shape, bool one_e_cell) {
  constexpr int64_t kLongestRow = 200;
  const std::vector<PlacedCell> cells = CellsOf(shape);
  Shape trimmed = shape;
  trimmed.cell_col_blocks = {};
  trimmed.cell_positions = {};
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    bool has_e_cell = false;
    int64_t length = 0;
    for (int64_t c = shape.first_cell[r]; c < shape.first_cell[r + 1]; ++c) {
      const PlacedCell& cell = cells[c];
      const bool in_e = cell.col_block < shape.num_e_blocks && cell.size() > 0;
      if (length + cell.cols > kLongestRow) continue;
      if (one_e_cell && in_e && std::exchange(has_e_cell, true)) continue;
      length += cell.cols;
      trimmed.cell_col_blocks.push_back(cell.col_block);
      trimmed.cell_positions.push_back(cell.position);
    }
    trimmed.first_cell[r + 1] =
        static_cast<int64_t>(trimmed.cell_col_blocks.size());
  }
  return trimmed;
}

// Cuts the column blocks down to these widths. Cells stay where they are.
inline Shape Narrowed(Shape shape, int32_t widest_e, int32_t widest_f) {
  for (int32_t b = 0; b < shape.num_col_blocks(); ++b) {
    int32_t& width = shape.col_block_sizes[b];
    width = std::min(width, b < shape.num_e_blocks ? widest_e : widest_f);
  }
  return shape;
}

// A width whose diagonal block, which is dense, is quick to hold and to invert.
inline constexpr int32_t kModestWidth = 150;

// Entries of both signs, which a float holds, and none near 0.
inline std::vector<double> Damping(const Shape& shape, double scale = 1) {
  std::vector<double> d(Starts(shape.col_block_sizes).back());
  for (size_t j = 0; j < d.size(); ++j)
    d[j] = scale * static_cast<double>(1 + (j % 5)) / (j % 2 == 0 ? 4 : -2);
  return d;
}

inline HostVector Near(std::vector<double> values, double tolerance) {
  const size_t size = values.size();
  return {std::move(values), std::vector<double>(size, tolerance)};
}

// The largest magnitude, or 1.
inline double ScaleOf(const std::vector<double>& entries) {
  double most = 1;
  for (const double entry : entries) most = std::max(most, std::abs(entry));
  return most;
}

// Two poses share intrinsics, and a third is constant. The first sees a point
// twice, a point is constant, and the points' rows are not together.
inline Shape Rig() {
  return Shape({3, 0, 3, 6, 6, 0, 4}, 3)
      .Rows(2, {0, 3, 6})
      .Rows(6, {3, 4})
      .Rows(2, {6, 4, 2})
      .Rows(2, {1, 4, 6})
      .Rows(2, {0, 3, 6})
      .Rows(3, {2})
      .Rows(2, {0, 1, 5, 6});
}

// What large problems get: several batches in which no block is listed, or
// some, or nearly all; blocks in another order; and dense row blocks. The CPU
// runs the GPU's patches too.
inline std::vector<internal::TermRules> EveryTermRule(const Context& context) {
  constexpr bool kByPatch = true;
  constexpr bool kByWarp = true;
  internal::TermRules by_position = {3000, 8};
  by_position.few_terms_in_order = 0;
  return {{3000, 0},
          {300, 0.2, !kByPatch, /*few_blocks=*/0},
          {3000, 8, !kByPatch, /*few_blocks=*/0, !kByWarp},
          context.is_cuda() ? by_position
                            : internal::TermRules{3000, 0.2, kByPatch},
          {3000, 0.2, kByPatch, /*few_blocks=*/0, kByWarp, /*dense_rows=*/4,
           /*dense_columns=*/9}};
}

}  // namespace blockcrs::test

#endif  // BLOCKCRS_TESTS_ELIMINATION_SUPPORT_H_
