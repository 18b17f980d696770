#ifndef BLOCKCRS_SPARSE_BLOCK_LAYOUT_H_
#define BLOCKCRS_SPARSE_BLOCK_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "blockcrs/context/context.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/types/crs_arrays.h"
#include "blockcrs/sparse/types/errors.h"
#include "blockcrs/sparse/types/layout_arrays.h"
#include "blockcrs/sparse/types/nested_rows.h"
#include "blockcrs/sparse/types/selection.h"

namespace blockcrs {
namespace internal {
class Layout;
}

// Where a block-sparse matrix has cells, and where their values lie. It is
// validated once, copied into the context's memory, and never changes; this is
// a shared handle to that copy. Making one blocks, and throws InvalidLayout if
// the description is of no matrix.
class BlockLayout {
 public:
  BlockLayout(const Context& context, const LayoutArrays& arrays);

  static BlockLayout FromBsr(const Context& context, const BsrArrays& arrays);

  // Flattens nested rows, such as a vector of vectors, on several threads:
  //   row_at(r)     gives row block r as a RowBlock;
  //   cell_at(r, k) gives its kth cell as a Cell<int32_t> or Cell<int64_t>, or
  //                 just its int32_t column block if the values are packed.
  // Both are called concurrently, and may be called again for one argument.
  template <typename RowAt, typename CellAt>
  static BlockLayout FromRows(const Context& context, IndexSpan col_block_sizes,
                              int64_t num_row_blocks, const RowAt& row_at,
                              const CellAt& cell_at,
                              CellOrder cell_order = CellOrder::kRowMajor) {
    return BlockLayout(context, col_block_sizes,
                       internal::NestedRows(num_row_blocks, row_at, cell_at),
                       cell_order);
  }

  // With no move, a handle is never empty.
  BlockLayout(const BlockLayout&) = default;
  BlockLayout& operator=(const BlockLayout&) = default;
  ~BlockLayout() = default;

  const Context& context() const;
  int32_t num_row_blocks() const;
  int32_t num_col_blocks() const;
  int32_t num_cells() const;
  int64_t num_rows() const;
  int64_t num_cols() const;
  int64_t num_nonzeros() const;
  // The length of a value array: num_nonzeros(), and any gaps between cells.
  int64_t num_values() const;
  // The height of the tallest row block, the width of the widest column block,
  // and the order within cells.
  CellShape largest_cell() const;
  // What the layout holds of the context's memory.
  size_t size_bytes() const;

  const internal::Layout& impl() const { return *impl_; }

 private:
  explicit BlockLayout(std::shared_ptr<const internal::Layout> impl);
  BlockLayout(const Context& context, IndexSpan col_block_sizes,
              const internal::NestedRows& rows, CellOrder cell_order);

  std::shared_ptr<const internal::Layout> impl_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_BLOCK_LAYOUT_H_
