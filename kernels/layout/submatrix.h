#ifndef BLOCKCRS_KERNELS_LAYOUT_SUBMATRIX_H_
#define BLOCKCRS_KERNELS_LAYOUT_SUBMATRIX_H_

#include <memory>
#include <vector>

#include "blockcrs/kernels/layout/layout.h"
#include "blockcrs/kernels/layout/placer.h"
#include "blockcrs/sparse/types/selection.h"

namespace blockcrs::internal {

// A selection of a layout, as every planner takes it. It works each thing out
// when that is first asked for. The layout, which it borrows, remembers the
// survey and the column order; the rest is scratch that goes with this object.
class Submatrix {
 public:
  // Throws InvalidArgument if the selection is out of range, or in a capture.
  Submatrix(const Layout& layout, Selection selection);

  const Context& context() const { return layout_.context; }
  const Layout& layout() const { return layout_; }  // The caller's.
  bool transposed() const { return transposed_; }
  bool whole() const;  // Whether it has all the column blocks.

  // The matrix is these bounds of this pattern: the layout's, or its transpose.
  const Bounds& bounds() const { return bounds_; }
  const Pattern& pattern() const;

  // Knows where each row block starts in CRS.
  Placer placer() const;

  // These may block, once for each selection of a layout.
  Survey survey() const;
  CrsSizes sizes() const;

  // For its column blocks, unless it is transposed.
  ColumnOrder column_order() const;

 private:
  const Layout& layout_;
  bool transposed_;
  Bounds bounds_;
  mutable std::shared_ptr<const Layout> transpose_;
  mutable Buffer<int64_t> row_offsets_;
};

// One selection, or E and F in one orientation.
using Submatrices = std::vector<Submatrix>;
Submatrices Select(const Layout& layout,
                   const std::vector<Selection>& selections);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_LAYOUT_SUBMATRIX_H_
