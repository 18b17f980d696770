#include <algorithm>
#include <string>

#include "blockcrs/kernels/formats/bsr.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/sparse/types/errors.h"

namespace blockcrs::internal {
namespace {

// The interval of `start`, which has an entry for each and one more, that holds
// item i of `count`.
BLOCKCRS_HOST_DEVICE int32_t IntervalOf(IndexSpan start, int64_t i,
                                        int64_t count) {
  return FindIntervalNear(start, 0, static_cast<int32_t>(start.size()), i,
                          static_cast<double>(i) / count);
}

// Where a row's entry in that column is, or -1. It is likely `guess` along.
BLOCKCRS_HOST_DEVICE int64_t Find(IndexSpan offsets, IndexSpan columns,
                                  int64_t row, int64_t col, int64_t guess) {
  const int64_t end = offsets[row + 1];
  int64_t k = offsets[row] + guess;
  if (k >= end || columns[k] != col)
    k = LowerBound(columns, offsets[row], end, col);
  return k < end && columns[k] == col ? k : -1;
}

void ListCells(const Context& context, AnyCrs a, bool wide, BsrStorage& bsr) {
  const CellShape cell = bsr.cell;
  const int64_t rows = bsr.num_row_blocks;
  // The last rows, end to end.
  Buffer<int64_t> lengths(context, rows + 1);
  const Span<int64_t> start = lengths;
  ForEach(context, "MeasureLastRows", rows + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t r) {
            const int64_t next = (r + 1) * cell.rows;
            start[r] =
                r < rows ? a.row_offsets[next] - a.row_offsets[next - 1] : 0;
          });
  ExclusiveSum(context, lengths);
  const int64_t count = Read(context, &start[rows]);
  const IndexSpan starts = lengths;
  // The column block of the cell that entry i is the first of, or -1.
  const auto opens = [=] BLOCKCRS_HOST_DEVICE(int64_t i) -> int64_t {
    const int64_t r = IntervalOf(starts, i, count);
    const int64_t k = a.row_offsets[(r + 1) * cell.rows - 1] + i - starts[r];
    const int64_t block = a.columns[k] / cell.cols;
    return i > starts[r] && a.columns[k - 1] / cell.cols == block ? -1 : block;
  };
  Buffer<int64_t> flags(context, count + 1);
  int64_t* before = flags.data();
  ForEach(
      context, "FlagCells", count + 1,
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        before[i] = i < count && opens(i) >= 0;
      },
      20);
  ExclusiveSum(context, flags);

  bsr.num_cells = Read(context, before + count);
  bsr.row_offsets = {context, rows + 1, wide};
  bsr.col_blocks = {context, bsr.num_cells, wide};
  const MutableIndexSpan row_offsets = bsr.row_offsets.span();
  const MutableIndexSpan col_blocks = bsr.col_blocks.span();
  ForEach(context, "ListCells", std::max(count, rows + 1),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            if (i <= rows) row_offsets.Set(i, before[starts[i]]);
            if (i < count && before[i + 1] > before[i])
              col_blocks.Set(before[i], opens(i));
          });
}

// The first row with an entry that is in no cell, or the number of rows.
int32_t FirstUncovered(const Context& context, AnyCrs a,
                       const BsrStorage& bsr) {
  const CellShape cell = bsr.cell;
  const IndexSpan row_offsets = bsr.row_offsets.span();
  const IndexSpan col_blocks = bsr.col_blocks.span();
  const int64_t count = a.sizes.num_nonzeros;
  const int64_t first = FindFirst(
      context, "CheckCover", count,
      [=] BLOCKCRS_HOST_DEVICE(int64_t k) {
        const int32_t row = IntervalOf(a.row_offsets, k, count);
        return Find(row_offsets, col_blocks, row / cell.rows,
                    a.columns[k] / cell.cols,
                    (k - a.row_offsets[row]) / cell.cols) < 0;
      },
      20);
  if (first == count) return static_cast<int32_t>(a.sizes.num_rows);
  return Fetch<int32_t>(context, [=] BLOCKCRS_HOST_DEVICE() {
    return IntervalOf(a.row_offsets, first, count);
  });
}

}  // namespace

void FillBsr(const Context& context, const AnyCrs& a, const BsrStorage& bsr) {
  const CellShape cell = bsr.cell;
  const int64_t area = int64_t{cell.rows} * cell.cols;
  const IndexSpan row_offsets = bsr.row_offsets.span();
  const IndexSpan col_blocks = bsr.col_blocks.span();
  const MutableValueSpan values = bsr.values.span();
  // The CPU finds its row block once for a whole cell.
  const int64_t batch = context.is_cuda() ? 1 : area;
  ForEach(
      context, "FillBsr", values.size() / batch,
      [=] BLOCKCRS_HOST_DEVICE(int64_t item) {
        const int64_t c = item * batch / area;
        const int64_t r = IntervalOf(row_offsets, c, col_blocks.size());
        const int64_t before = (c - row_offsets[r]) * cell.cols;
        const bool by_rows = cell.order == CellOrder::kRowMajor;
        for (int64_t v = item * batch; v < (item + 1) * batch; ++v) {
          const int64_t n = v - c * area;
          const int64_t line = n / (by_rows ? cell.cols : cell.rows);
          const int64_t along = n - line * (by_rows ? cell.cols : cell.rows);
          const int64_t j = by_rows ? along : line;
          const int64_t row = r * cell.rows + (by_rows ? line : along);
          const int64_t col = col_blocks[c] * cell.cols + j;
          const bool mirrored = a.symmetric && col > row;
          const int64_t k = Find(a.row_offsets, a.columns, mirrored ? col : row,
                                 mirrored ? row : col, before + j);
          values.Set(v, k < 0 ? 0 : a.values[k]);
        }
      },
      6.0 * batch);
}

BsrStorage PlanBsr(const Context& context, const AnyCrs& a, CellShape cell,
                   Widths widths) {
  const std::string cells = "cells of " + std::to_string(cell.rows) + " x " +
                            std::to_string(cell.cols);
  if (cell.rows < 1 || cell.cols < 1 || a.sizes.num_rows % cell.rows != 0 ||
      a.sizes.num_cols % cell.cols != 0) {
    throw InvalidArgument(cells + " do not tile a matrix of " +
                          Describe(a.sizes));
  }
  if (a.symmetric && cell.rows != cell.cols)
    throw InvalidArgument("a lower triangle needs square cells, not " + cells);
  CheckBelowLimit(a.sizes.num_rows, "rows");
  BsrStorage bsr = {cell, a.sizes.num_rows / cell.rows,
                    a.sizes.num_cols / cell.cols};
  ListCells(context, a, widths.index, bsr);
  if (const int32_t row = FirstUncovered(context, a, bsr);
      row < a.sizes.num_rows) {
    throw InvalidArgument("the matrix is not made of " + cells + ": row " +
                          std::to_string(row) +
                          " has an entry where its row block's last has none");
  }
  const size_t size = ArrayBytes(bsr.num_cells, int64_t{cell.rows} * cell.cols);
  bsr.values = {context, static_cast<int64_t>(size), widths.scalar};
  return bsr;
}

}  // namespace blockcrs::internal
