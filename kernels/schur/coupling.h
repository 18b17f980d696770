#ifndef BLOCKCRS_KERNELS_SCHUR_COUPLING_H_
#define BLOCKCRS_KERNELS_SCHUR_COUPLING_H_

#include <cstdint>
#include <memory>

#include "blockcrs/kernels/normal/plan.h"

namespace blockcrs::internal {

// Throws InvalidLayout if a row block has two cells in E.
void RequireOneECell(const Submatrix& e);

// EᵀF as a layout over the cells of JᵀJ, with a row block for each E block.
//
// Ahead of those stands a row of zeros for each row block of J that lies in F
// alone. With them, the layout's normal matrix has all the blocks of FᵀF, and
// so the pattern of S.
struct Coupling {
  // Moves the cells of `jtj` to make room for the zeros. Blocks.
  Coupling(const Layout& j, int32_t num_e_blocks, SumPlan& jtj);

  std::shared_ptr<const Layout> layout;  // Only while planning.
  int32_t num_zero_rows = 0;
  int64_t first_value = 0;  // Among the values of JᵀJ.
  int64_t num_zeros = 0;    // The values that come first.
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_SCHUR_COUPLING_H_
