#include <utility>

#include "blockcrs/kernels/layout/layout.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/search.h"

namespace blockcrs::internal {

DerivedArrays Layout::MakeRoom() {
  const int64_t count = col_block.size();
  if (pattern.first_cell == nullptr) {
    first_cell_ = {context, pattern.num_row_blocks + 1};
    pattern.first_cell = first_cell_.data();
    cells_by_column_ = {context, count};
    column_start_ = {context, pattern.num_col_blocks + 1};
  }
  first_column_ = {context, count, IsWide(sizes.num_cols)};
  width_before_ = {context, count + 1, IsWide(sizes.num_nonzeros)};
  pattern.num_cells = static_cast<int32_t>(count);
  pattern.row_block = row_block.data();
  pattern.col_block = col_block.data();
  if (!caller_cell.empty()) pattern.caller_cell = caller_cell.data();
  pattern.position = position.span();
  pattern.first_column = first_column_.span();
  pattern.width_before = width_before_.span();
  return {first_cell_, first_column_.span(), width_before_.span()};
}

size_t Layout::size_bytes() const {
  const std::scoped_lock lock(mutex_);
  return BytesOf(row_start, col_start, row_block, col_block, caller_cell,
                 position, nonzeros_before, first_cell_, first_column_,
                 width_before_, cells_by_column_, column_start_);
}

ColumnOrder Layout::column_order() const {
  const std::scoped_lock lock(mutex_);
  if (!sorted_) {
    const int32_t* block = pattern.col_block;
    const int32_t count = pattern.num_cells;
    Sorted sorted =
        SortBy(context, count, BitsFor(pattern.num_col_blocks),
               [=] BLOCKCRS_HOST_DEVICE(int64_t c) { return block[c]; });

    const int32_t* keys = sorted.keys.data<int32_t>();
    int32_t* start = column_start_.data();
    ForEach(
        context, "FindColumns", column_start_.size(),
        [=] BLOCKCRS_HOST_DEVICE(int64_t b) {
          start[b] = LowerBound(keys, 0, count, b);
        },
        30);
    cells_by_column_ = std::move(sorted.order);
    sorted_ = true;
  }
  return {cells_by_column_.data(), column_start_.data()};
}

void Layout::SetColumnOrder(Buffer<int32_t> cells, Buffer<int32_t> start) {
  cells_by_column_ = std::move(cells);
  column_start_ = std::move(start);
  sorted_ = true;
}

std::shared_ptr<const Layout> Layout::Transposed() const {
  const std::scoped_lock lock(mutex_);
  if (auto alive = transposed_.lock()) return alive;
  const Pattern p = pattern;
  const ColumnOrder order = column_order();
  const auto result = std::make_shared<Layout>(context);
  result->sizes = {sizes.num_cols, sizes.num_rows, sizes.num_nonzeros};
  result->pattern = {p.num_col_blocks, p.num_row_blocks, p.num_cells,
                     !p.column_major,  p.col_start,      p.row_start,
                     order.start};
  result->pattern.caller_cell = order.cells;
  result->row_block = {context, p.num_cells};
  result->col_block = {context, p.num_cells};
  result->caller_cell = {context, caller_cell.size()};
  result->position = {context, p.num_cells, p.position.wide()};

  int32_t* rows = result->row_block.data();
  int32_t* cols = result->col_block.data();
  int32_t* callers = result->caller_cell.data();
  const MutableIndexSpan positions = result->position.span();
  const DerivedArrays derived = result->MakeRoom();
  const int64_t height = common_height;
  ForEach(context, "GatherTransposedCells", p.num_cells + int64_t{1},
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            if (i == p.num_cells)
              return derived.width_before.Set(i, i * height);
            const int32_t c = order.cells[i];
            const int32_t r = p.row_block[c];
            const int32_t b = p.col_block[c];
            positions.Set(i, p.position[c]);
            rows[i] = b;
            cols[i] = r;
            derived.first_column.Set(i,
                                     height > 0 ? r * height : p.row_start[r]);
            derived.width_before.Set(i, height > 0 ? i * height : p.Height(r));
            if (callers != nullptr) callers[i] = p.caller_cell[c];
          });
  if (height == 0) ExclusiveSum(context, derived.width_before);
  transposed_ = result;
  return result;
}

}  // namespace blockcrs::internal
