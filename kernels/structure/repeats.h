#ifndef BLOCKCRS_KERNELS_STRUCTURE_REPEATS_H_
#define BLOCKCRS_KERNELS_STRUCTURE_REPEATS_H_

#include <cstdint>
#include <vector>

#include "blockcrs/kernels/layout/submatrix.h"

namespace blockcrs::internal {

// The structure of a submatrix that shows the same cells of each row block in a
// repeat. Every offset is then a product, so nothing is counted.
class RepeatedStructure {
 public:
  // Empty unless the layout has few repeats, and the submatrix is the whole, or
  // E or F with no two E cells in a row block. Blocks for the latter.
  static std::vector<RepeatedStructure> Of(const Submatrices& matrices);

  const CrsSizes& sizes() const { return sizes_; }

  // Takes large enough arrays. Does not block.
  void Write(const Layout& layout, const StructureArrays& arrays) const;

 private:
  struct Shown {
    Repeat repeat;  // With the first cell and the width of what is shown.
    int32_t num_cells;
  };

  std::vector<Shown> shown_;
  CrsSizes sizes_;
  int64_t first_column_ = 0;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STRUCTURE_REPEATS_H_
