#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "blockcrs/kernels/formats/expand_bsr.h"
#include "blockcrs/kernels/primitives/divide.cuh"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {
namespace {

// Terms for row block i and cell i, whose sum is 0 if the arrays are valid and
// sorted. A column block may fail to ascend only where a row block begins, so
// each such cell adds 1 and its row block takes that back.
template <typename Offset, typename Block>
struct Disorder {
  static constexpr int64_t kFault = int64_t{1} << 31;  // Outweighs all those.

  BLOCKCRS_HOST_DEVICE bool Descends(int64_t cell) const {
    return cell > 0 && blocks[cell - 1] >= blocks[cell];
  }

  BLOCKCRS_HOST_DEVICE int64_t operator()(int64_t i) const {
    int64_t term = 0;
    if (i < num_cells) {
      if (blocks[i] < base || blocks[i] - base >= num_col_blocks) return kFault;
      term = Descends(i);
    }
    if (i >= num_row_blocks) return term;
    const int64_t begin = offsets[i];
    const int64_t end = offsets[i + 1];
    if (begin < base || end < begin || end - base > num_cells ||
        (i == 0 && begin != base) ||
        (i + 1 == num_row_blocks && end - base != num_cells))
      return kFault;
    return term - (begin < end && Descends(begin - base));
  }

  const Offset* offsets;
  const Block* blocks;
  int64_t base;
  int64_t num_row_blocks;
  int64_t num_col_blocks;
  int64_t num_cells;
};

// Leaves that sum in *total.
void MeasureDisorder(const Context& context, const RawLayout& bsr,
                     int64_t* total) {
  bsr.first_cell.numbers.Visit([&](auto* offsets) {
    bsr.col_block.numbers.Visit([&](auto* blocks) {
      Reduce<int64_t>(context).Into(
          total, "CheckBsr", std::max(bsr.num_row_blocks, bsr.num_cells),
          Disorder<std::decay_t<decltype(*offsets)>,
                   std::decay_t<decltype(*blocks)>>{
              offsets, blocks, -bsr.col_block.shift, bsr.num_row_blocks,
              bsr.num_col_blocks, bsr.num_cells},
          2);
    });
  });
}

template <typename Scalar, typename Index>
struct Expansion {
  struct Place {
    Index start;
    Index stride;
    Index column;
  };

  BLOCKCRS_HOST_DEVICE int32_t RowBlockOf(int64_t cell) const {
    return FindIntervalNear(bsr.first_cell, 0, bsr.num_row_blocks, cell,
                            static_cast<double>(cell) / bsr.num_cells);
  }

  // Of a cell whose row block has the cells [begin, end).
  BLOCKCRS_HOST_DEVICE Place PlaceOf(int64_t cell, int64_t begin,
                                     int64_t end) const {
    return {static_cast<Index>((begin * rows + cell - begin) * cols),
            static_cast<Index>((end - begin) * cols),
            static_cast<Index>(bsr.col_block[cell] * cols)};
  }

  // Ends the rows [row, last) of row block r.
  BLOCKCRS_HOST_DEVICE void EndRows(int64_t r, int row, int last) const {
    const int64_t begin = bsr.first_cell[r];
    const auto width =
        static_cast<Index>((bsr.first_cell[r + 1] - begin) * cols);
    auto end = static_cast<Index>(begin * rows * cols) + row * width;
    for (; row < last; ++row) offsets[r * rows + row + 1] = end += width;
  }

  RawLayout bsr;
  int rows;
  int cols;
  const Scalar* in;
  Index* offsets;
  Index* columns;
  Scalar* out;
};

// Thread block b takes the bth group of `cells` cells, and of `row_blocks` row
// blocks. It asks for its values before it looks for their places.
template <typename Scalar, typename Index>
__global__ void __launch_bounds__(kBsrThreads)
    ExpandTiles(Expansion<Scalar, Index> e, int cells, int row_blocks,
                const int64_t* disorder) {
  constexpr int kPerThread = kBsrTile / kBsrThreads;
  __shared__ typename Expansion<Scalar, Index>::Place places[kBsrThreads];
  const int thread = threadIdx.x;
  const int area = e.rows * e.cols;
  const int64_t first_cell = int64_t{blockIdx.x} * cells;
  const int num_cells = static_cast<int>(std::min<int64_t>(
      std::max<int64_t>(e.bsr.num_cells - first_cell, 0), cells));
  Scalar values[kPerThread];
#pragma unroll
  for (int j = 0; j < kPerThread; ++j) {
    const int v = j * kBsrThreads + thread;
    if (v < num_cells * area) values[j] = e.in[first_cell * area + v];
  }
  if (*disorder != 0) return;

  if (thread < num_cells) {
    const int32_t r = e.RowBlockOf(first_cell + thread);
    places[thread] = e.PlaceOf(first_cell + thread, e.bsr.first_cell[r],
                               e.bsr.first_cell[r + 1]);
  }
  __syncthreads();
  const int length = e.bsr.column_major ? e.rows : e.cols;
#pragma unroll
  for (int j = 0; j < kPerThread; ++j) {
    const int v = j * kBsrThreads + thread;
    if (v >= num_cells * area) break;
    const int cell = DivideSmall<kBsrTile>(v, area);
    const int line = DivideSmall<kBsrTile>(v - cell * area, length);
    const int along = v - cell * area - line * length;
    const int row = e.bsr.column_major ? along : line;
    const int col = e.bsr.column_major ? line : along;
    const auto place = places[cell];
    const Index to = place.start + row * place.stride + col;
    e.out[to] = values[j];
    e.columns[to] = place.column + col;
  }

  if (blockIdx.x == 0 && thread == 0) e.offsets[0] = 0;
  for (int i = thread; i < row_blocks * e.rows; i += kBsrThreads) {
    const int n = DivideSmall<kBsrTile>(i, e.rows);
    const int64_t r = int64_t{blockIdx.x} * row_blocks + n;
    if (r >= e.bsr.num_row_blocks) break;
    e.EndRows(r, i - n * e.rows, i - n * e.rows + 1);
  }
}

// The cells [cell, last). kCols is the width of row-major cells, or 0 for any.
template <int kCols, typename Scalar, typename Index>
void ExpandCells(Expansion<Scalar, Index> e, int64_t cell, int64_t last) {
  if constexpr (kCols > 0) {
    if (e.cols != kCols || e.bsr.column_major)
      return ExpandCells<kCols - 1>(e, cell, last);
  }
  const int cols = kCols > 0 ? kCols : e.cols;
  const bool by_columns = kCols == 0 && e.bsr.column_major;
  for (int64_t r = e.RowBlockOf(cell); cell < last; ++r) {
    const int64_t begin = e.bsr.first_cell[r];
    const int64_t end = e.bsr.first_cell[r + 1];
    for (; cell < std::min(end, last); ++cell) {
      const auto place = e.PlaceOf(cell, begin, end);
      for (int64_t row = 0; row < e.rows; ++row) {
        const Scalar* __restrict__ in =
            e.in + cell * e.rows * cols + row * (by_columns ? 1 : cols);
        Scalar* __restrict__ out = e.out + place.start + row * place.stride;
        Index* columns = e.columns + place.start + row * place.stride;
        __builtin_prefetch(in + kBsrValuesAhead, 0, 2);
        __builtin_prefetch(out + kBsrValuesAhead, 1, 2);
        for (int col = 0; col < cols; ++col)
          out[col] = in[by_columns ? col * e.rows : col];
        for (int col = 0; col < cols; ++col) columns[col] = place.column + col;
      }
    }
  }
}

template <typename Scalar, typename Index>
void Expand(const Context& context, const Expansion<Scalar, Index>& e,
            const int64_t* disorder) {
  const int area = e.rows * e.cols;
  if (context.is_cuda()) {
    const int cells = std::min(kBsrTile / area, kBsrThreads);
    const int64_t tiles =
        std::max(CeilDiv<int64_t>(e.bsr.num_cells, cells),
                 CeilDiv<int64_t>(e.bsr.num_row_blocks, kBsrTile / e.rows));
    const auto row_blocks =
        static_cast<int>(CeilDiv<int64_t>(e.bsr.num_row_blocks, tiles));
    return Launch(context, "ExpandTiles", ExpandTiles<Scalar, Index>, tiles,
                  kBsrThreads, e, cells, row_blocks, disorder);
  }
  if (*disorder != 0) return;
  e.offsets[0] = 0;
  ParallelFor(context.num_threads(), e.bsr.num_row_blocks, 2.0 + e.rows,
              [e](int64_t first, int64_t last) {
                for (int64_t r = first; r < last; ++r) e.EndRows(r, 0, e.rows);
              });
  ParallelFor(context.num_threads(), e.bsr.num_cells, 4.0 + area,
              [&](int64_t first, int64_t last) {
                ExpandCells<kWidestCompiledBsr>(e, first, last);
              });
}

}  // namespace

bool TryExpandBsr(const Context& context, const RawLayout& bsr,
                  ValueSpan values, StructureArrays structure,
                  MutableValueSpan crs_values) {
  const int rows = bsr.row_size.shift;
  const int cols = bsr.col_size.shift;
  if (values.empty() || int64_t{rows} * cols > kBsrTile ||
      values.wide() != crs_values.wide())
    return false;
  Buffer<int64_t> disorder(context, 1);
  MeasureDisorder(context, bsr, disorder.data());
  crs_values.Visit([&](auto* out) {
    structure.columns.Visit([&](auto* columns) {
      using Scalar = std::decay_t<decltype(*out)>;
      using Index = std::decay_t<decltype(*columns)>;
      Expand<Scalar, Index>(
          context,
          {bsr, rows, cols, static_cast<const Scalar*>(values.data()),
           static_cast<Index*>(structure.row_offsets.data()), columns, out},
          disorder.data());
    });
  });
  return Read(context, disorder.data()) == 0;
}

}  // namespace blockcrs::internal
