#include <algorithm>

#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/primitives/warp.cuh"
#include "blockcrs/kernels/products/column_lists.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {
namespace {

using Row = ColumnLists::Row;
using Column = ColumnLists::Column;

template <typename Scalar, typename In>
struct SumColumn {
  // Of kListedRowsPerThread rows, every `step`th from row `skip` on. There is
  // no branch among their loads, so all are in flight together.
  BLOCKCRS_HOST_DEVICE double operator()(Column column, int skip,
                                         int step) const {
    if (skip >= column.num_rows) return 0;
    Row own[kListedRowsPerThread];
    for (int k = 0; k < kListedRowsPerThread; ++k)
      own[k] = rows[column.first_row +
                    std::min(skip + k * step, column.num_rows - 1)];
    double products[kListedRowsPerThread];
    for (int k = 0; k < kListedRowsPerThread; ++k) {
      products[k] =
          static_cast<double>(values[own[k].position +
                                     int64_t{column.number} * own[k].across]) *
          y[own[k].number];
    }
    double sum = 0;
    for (int k = 0; k < kListedRowsPerThread; ++k)
      sum += skip + k * step < column.num_rows ? products[k] : 0;
    return sum;
  }

  Span<const Column> columns;
  const Row* rows;
  const Scalar* values;
  const In* y;
};

template <typename Sum>
__global__ void __launch_bounds__(kLoopThreads)
    SumColumnsKernel(Sum sum_of, int lane_bits, Operands operands) {
  constexpr int kWarpBits = BitsFor(kWarpThreads);
  __shared__ double of_warp[kLoopThreads / kWarpThreads];
  const int j = (blockIdx.x * kLoopThreads + threadIdx.x) >> lane_bits;
  const int lane = threadIdx.x & ((1 << lane_bits) - 1);
  const bool inside = j < sum_of.columns.size();
  double sum =
      SumOverLanes(inside ? sum_of(sum_of.columns[j], lane, 1 << lane_bits) : 0,
                   min(lane_bits, kWarpBits));
  if (lane_bits > kWarpBits) {
    if (Lane() == 0) of_warp[Warp()] = sum;
    __syncthreads();
    for (int w = 1; lane == 0 && w < 1 << (lane_bits - kWarpBits); ++w)
      sum += of_warp[Warp() + w];
  }
  if (inside && lane == 0) operands(j, sum);
}

struct Totals {
  int32_t rows;
  int32_t longest;
};

// Sets the rows before each cell in the column order, and in all.
Totals Count(const Layout& layout, Span<int32_t> before) {
  const Context& context = layout.context;
  const Pattern p = layout.pattern;
  const ColumnOrder order = layout.column_order();
  ForEach(context, "CountCellRows", before.size(),
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            before[i] =
                i < p.num_cells ? p.Height(p.row_block[order.cells[i]]) : 0;
          });
  ExclusiveSum(context, before);
  Buffer<Totals> buffer = MakeOne<Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    return Totals{before[p.num_cells], 0};
  });
  Totals* totals = buffer.data();
  ForEach(context, "FindLongestColumn", p.num_col_blocks,
          [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
            RaiseTo(&totals->longest,
                    before[order.start[b + 1]] - before[order.start[b]]);
          });
  return Read(context, totals);
}

void List(const Diced& diced, const int32_t* before, Row* rows,
          Column* columns) {
  const Layout& layout = *diced.layout;
  const Pattern p = layout.pattern;
  const ColumnOrder order = layout.column_order();
  const int32_t* strides = diced.stride.data();
  ForEach(
      layout.context, "ListColumns", std::max(p.num_cells, p.num_col_blocks),
      [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
        for (int32_t j = 0; i < p.num_col_blocks && j < p.Width(i); ++j) {
          const int32_t first = before[order.start[i]];
          columns[p.col_start[i] + j] = {first,
                                         before[order.start[i + 1]] - first, j};
        }
        if (i >= p.num_cells) return;
        const int32_t c = order.cells[i];
        const int32_t r = p.row_block[c];
        const int32_t stride =
            strides != nullptr ? strides[c] : p.LineLength(c);
        for (int32_t k = 0; k < p.Height(r); ++k) {
          rows[before[i] + k] = {
              p.position[c] + int64_t{k} * (p.column_major ? 1 : stride),
              p.column_major ? stride : 1,
              static_cast<int32_t>(p.row_start[r] + k)};
        }
      },
      20);
}

}  // namespace

ColumnLists::ColumnLists(const Diced& diced) {
  const Layout& layout = *diced.layout;
  const Context& context = layout.context;
  Buffer<int32_t> before(context, layout.pattern.num_cells + 1);
  const Totals totals = Count(layout, before);
  while (totals.longest > kListedRowsPerThread << lane_bits_) ++lane_bits_;
  if (1 << lane_bits_ > kLoopThreads ||
      layout.sizes.num_cols << lane_bits_ > kMostListedValues)
    return;
  rows_ = {context, totals.rows};
  columns_ = {context, layout.sizes.num_cols};
  List(diced, before.data(), rows_.data(), columns_.data());
}

void ColumnLists::Multiply(const Context& context, const Operands& operands,
                           bool really) const {
  const int64_t count = really ? columns_.size() : 0;
  operands.values.Visit([&](auto* values) {
    const auto run = [&](auto* y) {
      using Sum = SumColumn<std::decay_t<decltype(*values)>,
                            std::decay_t<decltype(*y)>>;
      const Sum sum_of = {columns_, rows_.data(), values, y};
      if (context.is_cuda()) {
        return Launch(context, "SumColumns", SumColumnsKernel<Sum>,
                      CeilDiv<int64_t>(count << lane_bits_, kLoopThreads),
                      kLoopThreads, sum_of, lane_bits_, operands);
      }
      // For tests on a machine with no GPU.
      for (int64_t j = 0; j < count; ++j) {
        double sum = 0;
        for (int lane = 0; lane < 1 << lane_bits_; ++lane)
          sum += sum_of(sum_of.columns[j], lane, 1 << lane_bits_);
        operands(j, sum);
      }
    };
    if (really) return operands.x.Visit(run);
    run(static_cast<const float*>(nullptr));
    run(static_cast<const double*>(nullptr));
  });
}

}  // namespace blockcrs::internal
