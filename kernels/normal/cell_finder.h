#ifndef BLOCKCRS_KERNELS_NORMAL_CELL_FINDER_H_
#define BLOCKCRS_KERNELS_NORMAL_CELL_FINDER_H_

#include <cstdint>

#include "blockcrs/kernels/layout/submatrix.h"

namespace blockcrs::internal {

// Finds a submatrix's cells in the values that a sum reads. Kernels take it by
// value.
class CellFinder {
 public:
  struct Location {
    int64_t source;
    int64_t stride;  // As in TermList.
  };

  CellFinder(const Submatrix& matrix, Reads reads)
      : placer_(reads == Reads::kCrs
                    ? matrix.placer()
                    : Placer{matrix.pattern(), matrix.bounds()}),
        reads_(reads) {}

  BLOCKCRS_HOST_DEVICE const Pattern& pattern() const {
    return placer_.pattern;
  }
  BLOCKCRS_HOST_DEVICE const Bounds& bounds() const { return placer_.bounds; }

  // Where one of a cell's rows starts.
  BLOCKCRS_HOST_DEVICE Location operator()(int32_t cell, int64_t row) const {
    const Pattern& p = pattern();
    if (reads_ == Reads::kCrs) {
      const Place place = placer_(cell);
      return {place.destination + row * place.stride, place.stride};
    }
    if (p.column_major)
      return {p.position[cell] + row, p.Height(p.row_block[cell])};
    return {p.position[cell] + (row > 0 ? row * p.Width(p.col_block[cell]) : 0),
            0};
  }

  // From one of a cell's columns to the next.
  BLOCKCRS_HOST_DEVICE int64_t Across(int32_t cell) const {
    return reads_ == Reads::kCells && pattern().column_major
               ? (*this)(cell, 0).stride
               : 1;
  }

 private:
  Placer placer_;  // With no offsets, unless CRS is read.
  Reads reads_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_CELL_FINDER_H_
