#include "blockcrs/sparse/block_layout.h"

#include <utility>

#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/layout/validate.h"

namespace blockcrs {
namespace {

template <typename... Description>
std::shared_ptr<const internal::Layout> MakeLayout(
    const Context& context, const Description&... description) {
  const internal::TraceRange range("BlockLayout");
  context.RefuseCapture("the making of a layout");
  return internal::Validate(context,
                            internal::Upload(context, description...).raw);
}

}  // namespace

BlockLayout::BlockLayout(const Context& context, const LayoutArrays& arrays)
    : impl_(MakeLayout(context, arrays)) {}

BlockLayout::BlockLayout(const Context& context, IndexSpan col_block_sizes,
                         const internal::NestedRows& rows, CellOrder cell_order)
    : impl_(MakeLayout(context, col_block_sizes, rows, cell_order)) {}

BlockLayout::BlockLayout(std::shared_ptr<const internal::Layout> impl)
    : impl_(std::move(impl)) {}

BlockLayout BlockLayout::FromBsr(const Context& context,
                                 const BsrArrays& arrays) {
  return BlockLayout(MakeLayout(context, arrays));
}

const Context& BlockLayout::context() const { return impl_->context; }
int32_t BlockLayout::num_row_blocks() const {
  return impl_->pattern.num_row_blocks;
}
int32_t BlockLayout::num_col_blocks() const {
  return impl_->pattern.num_col_blocks;
}
int32_t BlockLayout::num_cells() const { return impl_->num_caller_cells; }
int64_t BlockLayout::num_rows() const { return impl_->sizes.num_rows; }
int64_t BlockLayout::num_cols() const { return impl_->sizes.num_cols; }
int64_t BlockLayout::num_nonzeros() const { return impl_->sizes.num_nonzeros; }
int64_t BlockLayout::num_values() const { return impl_->values.size; }
CellShape BlockLayout::largest_cell() const {
  return {impl_->largest_block[0], impl_->largest_block[1],
          impl_->pattern.column_major ? CellOrder::kColumnMajor
                                      : CellOrder::kRowMajor};
}
size_t BlockLayout::size_bytes() const { return impl_->size_bytes(); }

}  // namespace blockcrs
