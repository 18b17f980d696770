#include <utility>

#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/products/diced.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {
namespace {

// How many new blocks and cells come before each old one. Blocks of size 0 stay
// one block each, so that uncut blocks keep their numbers.
struct Dicer {
  BLOCKCRS_HOST_DEVICE int64_t NumAcross(int32_t r) const {
    return across_before[p.first_cell[r + 1]] - across_before[p.first_cell[r]];
  }

  Pattern p;
  Bounds bounds;
  int64_t* row_blocks_before;  // For each of the bounds' row blocks, and one.
  int64_t* col_blocks_before;  // Likewise for column blocks.
  int64_t* across_before;      // For each cell, and one: the parts of its top.
  int64_t* cells_before;       // As row_blocks_before.
};

struct Totals {
  int64_t row_blocks;
  int64_t col_blocks;
  int64_t cells;
  int64_t first_column;
};

BLOCKCRS_HOST_DEVICE int64_t PartsOf(int64_t size, int64_t most) {
  return std::max<int64_t>(CeilDiv(size, most), 1);
}

Totals Count(const Context& context, Dicer d) {
  const int32_t rows = d.bounds.num_row_blocks();
  const int32_t cols = d.bounds.num_col_blocks();
  ForEach(
      context, "CountParts", int64_t{std::max({rows, cols, d.p.num_cells})} + 1,
      [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
        if (i <= rows)
          d.row_blocks_before[i] =
              i < rows
                  ? PartsOf(d.p.Height(d.bounds.row_begin + i), kDicedHeight)
                  : 0;
        if (i <= cols)
          d.col_blocks_before[i] =
              i < cols ? PartsOf(d.p.Width(d.bounds.col_begin + i), kDicedWidth)
                       : 0;
        if (i > d.p.num_cells) return;
        const bool shown = i < d.p.num_cells && d.bounds.Shows(d.p, i);
        d.across_before[i] = shown ? PartsOf(d.p.CellWidth(i), kDicedWidth) : 0;
      });
  ExclusiveSum(context, {d.row_blocks_before, rows + 1});
  ExclusiveSum(context, {d.col_blocks_before, cols + 1});
  ExclusiveSum(context, {d.across_before, d.p.num_cells + 1});
  ForEach(context, "CountDicedCells", rows + 1,
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            d.cells_before[i] =
                i < rows
                    ? (d.row_blocks_before[i + 1] - d.row_blocks_before[i]) *
                          d.NumAcross(d.bounds.row_begin + i)
                    : 0;
          });
  ExclusiveSum(context, {d.cells_before, rows + 1});
  const auto totals = Fetch<Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    return Totals{d.row_blocks_before[rows], d.col_blocks_before[cols],
                  d.cells_before[rows], d.p.col_start[d.bounds.col_begin]};
  });
  CheckBelowLimit(
      std::max({totals.row_blocks, totals.col_blocks, totals.cells}),
      "parts of large blocks or cells");
  return totals;
}

// One axis. `starts` are the old blocks', from the first that is selected.
IndexBuffer CutBlocks(const Context& context, IndexSpan starts,
                      const int64_t* before, int64_t count, int most,
                      int64_t total, int32_t* origin) {
  IndexBuffer buffer(context, count + 1, IsWide(total));
  const MutableIndexSpan cut = buffer.span();
  ForEach(
      context, "CutBlocks", count + 1,
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        if (i == count) return cut.Set(i, total);
        const int32_t old =
            FindInterval(before, 0, static_cast<int32_t>(starts.size() - 1), i);
        cut.Set(i, starts[old] - starts[0] + (i - before[old]) * most);
        if (origin != nullptr) origin[i] = old;
      },
      30);
  return buffer;
}

void CutCells(Dicer d, Layout& layout, int32_t* strides) {
  int32_t* row_block = layout.row_block.data();
  int32_t* col_block = layout.col_block.data();
  const MutableIndexSpan position = layout.position.span();
  ForEach(
      layout.context, "CutCells", position.size(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const Pattern& p = d.p;
        const int32_t row =
            FindInterval(d.cells_before, 0, d.bounds.num_row_blocks(), i);
        const int32_t r = d.bounds.row_begin + row;
        const int64_t down = (i - d.cells_before[row]) / d.NumAcross(r);
        const int64_t top = d.across_before[p.first_cell[r]] +
                            (i - d.cells_before[row]) % d.NumAcross(r);
        const int32_t c = FindInterval(d.across_before, p.first_cell[r],
                                       p.first_cell[r + 1], top);
        const int64_t across = top - d.across_before[c];
        const int32_t stride = p.LineLength(c);
        row_block[i] = static_cast<int32_t>(d.row_blocks_before[row] + down);
        col_block[i] = static_cast<int32_t>(
            d.col_blocks_before[p.col_block[c] - d.bounds.col_begin] + across);
        position.Set(i,
                     p.position[c] +
                         down * kDicedHeight * (p.column_major ? 1 : stride) +
                         across * kDicedWidth * (p.column_major ? stride : 1));
        if (strides != nullptr) strides[i] = stride;
      },
      60);
}

void Complete(Layout& layout) {
  const DerivedArrays out = layout.MakeRoom();
  const Pattern p = layout.pattern;
  ForEach(layout.context, "CompletePattern",
          std::max(out.width_before.size(), out.first_cell.size()),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            if (i < p.num_cells) {
              out.width_before.Set(i, p.Width(p.col_block[i]));
              out.first_column.Set(i, p.col_start[p.col_block[i]]);
            }
            if (i == p.num_cells) out.width_before.Set(i, 0);
            if (i >= out.first_cell.size()) return;
            out.first_cell[i] = LowerBoundNear(
                p.row_block, 0, p.num_cells, i,
                static_cast<double>(i) / std::max(p.num_row_blocks, 1));
          });
  ExclusiveSum(layout.context, out.width_before);
}

// With no cut, the cells have only been renumbered.
void InheritColumnOrder(Dicer d, ColumnOrder old, Layout& layout) {
  Buffer<int32_t> cell_buffer(layout.context, layout.pattern.num_cells);
  Buffer<int32_t> start_buffer(layout.context,
                               layout.pattern.num_col_blocks + 1);
  const Span<int32_t> cells = cell_buffer;
  const Span<int32_t> start = start_buffer;
  ForEach(layout.context, "InheritColumnOrder",
          std::max(cells.size(), start.size()),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            if (i < start.size()) start[i] = old.start[i] - old.start[0];
            if (i < cells.size())
              cells[i] = static_cast<int32_t>(
                  d.across_before[old.cells[old.start[0] + i]]);
          });
  layout.SetColumnOrder(std::move(cell_buffer), std::move(start_buffer));
}

}  // namespace

Diced::Diced(const Submatrix& matrix) {
  const Context& context = matrix.context();
  const Layout& whole = matrix.layout();
  const Bounds b = matrix.bounds();
  const int32_t* largest = whole.largest_block;
  const bool transposed = matrix.transposed();
  const bool small = largest[transposed] <= kDicedHeight &&
                     largest[!transposed] <= kDicedWidth;
  if (small && !transposed && matrix.whole()) {
    layout = whole.shared_from_this();
    return;
  }
  const Pattern p = matrix.pattern();
  Buffer<int64_t> rows(context, b.num_row_blocks() + 1);
  Buffer<int64_t> cols(context, b.num_col_blocks() + 1);
  Buffer<int64_t> across(context, p.num_cells + 1);
  Buffer<int64_t> cells(context, rows.size());
  const Dicer dicer = {p,           b, rows.data(), cols.data(), across.data(),
                       cells.data()};
  const Totals totals = Count(context, dicer);
  first_column = totals.first_column;
  const bool cut = totals.row_blocks > b.num_row_blocks() ||
                   totals.col_blocks > b.num_col_blocks();
  stride = {context, cut ? totals.cells : 0};
  row_block = {context, cut ? totals.row_blocks : 0};

  const auto made = std::make_shared<Layout>(context);
  made->sizes = matrix.sizes();
  made->values = whole.values;
  made->ascending = whole.ascending && !cut && !transposed;
  made->row_start = CutBlocks(
      context, p.row_start.subspan(b.row_begin, rows.size()), rows.data(),
      totals.row_blocks, kDicedHeight, made->sizes.num_rows, row_block.data());
  made->col_start = CutBlocks(
      context, p.col_start.subspan(b.col_begin, cols.size()), cols.data(),
      totals.col_blocks, kDicedWidth, made->sizes.num_cols, nullptr);
  made->pattern = {static_cast<int32_t>(totals.row_blocks),
                   static_cast<int32_t>(totals.col_blocks),
                   0,
                   p.column_major,
                   made->row_start.span(),
                   made->col_start.span()};
  made->row_block = {context, totals.cells};
  made->col_block = {context, totals.cells};
  made->position = {context, totals.cells, IsWide(whole.values.size)};
  CutCells(dicer, *made, stride.data());
  Complete(*made);
  if (!cut && !transposed)
    InheritColumnOrder(dicer, matrix.column_order(), *made);
  layout = made;
}

}  // namespace blockcrs::internal
