#ifndef BLOCKCRS_KERNELS_VALUES_PLAN_H_
#define BLOCKCRS_KERNELS_VALUES_PLAN_H_

#include <cstdint>

#include "blockcrs/kernels/layout/submatrix.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {

// Everything that an update of one submatrix needs. It borrows nothing, so the
// layout can be dropped.
struct ValuePlan {
  // May block.
  ValuePlan(const Submatrix& matrix, Scaling scaling);

  // The values [source_begin(), source_end()) include all that it reads.
  int64_t source_begin() const {
    return survey.scattered ? 0 : survey.first_source;
  }
  int64_t source_end() const {
    return survey.scattered ? values.size
                            : survey.first_source + sizes.num_nonzeros;
  }
  int64_t num_tiles() const {
    return CeilDiv<int64_t>(sizes.num_nonzeros, kValueTile);
  }

  Context context;
  uint64_t layout_id;
  ValueExtent values;
  int64_t num_layout_cols;
  Survey survey;
  CrsSizes sizes;
  bool transposed;
  bool column_major;  // In the output's orientation.
  bool scalable;
  bool wide;  // The tables' Offset.

  // A plain copy needs no tables.
  Buffer<char> cells;        // CellEntry<Offset>
  Buffer<char> tiles;        // TileEntry<Offset>
  IndexBuffer first_column;  // In J, for each cell, if scalable.
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_VALUES_PLAN_H_
