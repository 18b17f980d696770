#include <algorithm>
#include <utility>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/for_each.cuh"
#include "blockcrs/kernels/primitives/assign.h"
#include "blockcrs/kernels/schur/elimination.h"

namespace blockcrs::internal {
namespace {

struct ColBlocks {
  BLOCKCRS_HOST_DEVICE int32_t operator[](int32_t i) const {
    return blocks[i].col_block;
  }

  const SumBlock* blocks;
};

Buffer<int64_t> FindFtF(const SumPlan& s, const SumPlan& jtj, int32_t num_e) {
  Buffer<int64_t> buffer(s.context, s.blocks.size());
  int64_t* start = buffer.data();
  const Items items(s);
  const Items cells(jtj);
  const int32_t num_f = s.num_col_blocks;
  ForEach(
      s.context, "FindFtF", buffer.size(),
      [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
        const int32_t a = num_e + FindInterval(items.first_block, 0, num_f, i);
        const int32_t b = num_e + items.blocks[i].col_block;
        const int32_t* row = cells.first_block + std::min(a, b);
        const ColBlocks columns = {cells.blocks.data()};
        const int32_t k = LowerBound(columns, row[0], row[1], std::max(a, b));
        const bool found = k < row[1] && columns[k] == std::max(a, b) &&
                           cells.blocks[k].num_terms > 0;
        start[i] = found ? cells.blocks[k].destination : -1;
      },
      50);
  return buffer;
}

// Multiplies a vector over E's columns by R or by Rᵀ.
struct TimesRoots {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t col) const {
    const auto [first, n, start] = squares.Of(col);
    const int64_t i = col - first;
    const double* root = roots + start;
    double sum = 0;
    for (int64_t j = transposed ? i : 0; j < (transposed ? n : i + 1); ++j)
      sum += root[transposed ? j * n + i : i * n + j] * in[first + j];
    out.Set(col, sum);
  }

  Squares squares;
  const double* roots;
  bool transposed;
  ValueSpan in;
  MutableValueSpan out;
};

}  // namespace

Elimination::Elimination(const Layout& layout, int32_t num_e_blocks,
                         SumShape shape, Widths widths, TermRules rules)
    : context_(layout.context) {
  RequireOneECell({layout, Selection::E(num_e_blocks)});
  RefuseLongRows({layout, Selection::F(num_e_blocks)}, shape, widths.index);

  // All planning comes first, so that its scratch is gone before the values
  // come.
  SumPlan jtj({layout, {}}, SumShape::kCells, Reads::kCells,
              /*wide_index=*/true, rules);
  Coupling& coupling = coupling_.emplace(layout, num_e_blocks, jtj);
  const Layout& w = *coupling.layout;
  num_e_cols_ = layout.sizes.num_cols - w.sizes.num_cols;
  SumPlan s({w, {}}, shape, Reads::kCells, widths.index, rules);
  ftf_start_ = FindFtF(s, jtj, num_e_blocks);
  inverter_.emplace(jtj, num_e_blocks);
  e_blocks_.emplace(layout, 0, num_e_blocks);
  weigher_.emplace(w, /*with_matrices=*/true);
  const Scratch scratch;
  multiplier_.emplace(Submatrix(w, {}), nullptr, scratch);
  const CrsSizes w_sizes = w.sizes;
  const int64_t num_w_values = w.values.size;
  weigher_->KeepOnlyForValues();
  coupling.layout.reset();

  jtj_.emplace(std::move(jtj), WidthsOf<double, int64_t>(), scratch);
  s_.emplace(std::move(s), widths, scratch);
  roots_ = KeptDoubles(context_, weigher_->num_matrix_entries());
  w_ = KeptDoubles(context_, num_w_values);
  rows_ = KeptDoubles(context_, w_sizes.num_rows);
  columns_ = KeptDoubles(context_, w_sizes.num_cols);
  if (DryRun::current()) return;

  Assign(context_, {},
         jtj_->storage().values.span().subspan(coupling.first_value,
                                               coupling.num_zeros));
  Assign(context_, {}, roots_.span().subspan(0, coupling.num_zero_rows));
  Assign(context_, {}, rows_);
  ForEach(context_, "TimesRoots", 0, TimesRoots{});  // Loads the kernel.
}

Span<double> Elimination::e_roots() {
  return roots_.span().subspan(coupling_->num_zero_rows,
                               inverter_->num_entries());
}

Span<double> Elimination::e_rows() {
  return rows_.span().subspan(coupling_->num_zero_rows, num_e_cols_);
}

void Elimination::FindW(ValueSpan diagonal) {
  const ValueBuffer& jtj = jtj_->storage().values;
  inverter_->Invert({jtj.span(), e_roots(), diagonal, /*roots=*/true});
  weigher_->WeighValues({{}, roots_, {}},
                        jtj.span().subspan(coupling_->first_value, w_.size()),
                        w_);
}

void Elimination::FormS(ValueSpan diagonal) {
  if (!diagonal.empty())
    diagonal = diagonal.subspan(num_e_cols_, columns_.size());
  s_->Update(w_, diagonal,
             {jtj_->storage().values.data<double>(), ftf_start_.data()});
}

void Elimination::SubtractCoupled(ValueSpan x, Span<double> y) {
  multiplier_->Multiply(Operator::kAsIs, {w_, x, rows_});
  multiplier_->Multiply(Operator::kTransposed, {w_, rows_, y, -1, 1});
}

void Elimination::MultiplyByRoots(bool transposed, ValueSpan in,
                                  MutableValueSpan out) {
  ForEach(
      context_, "TimesRoots", num_e_cols_,
      TimesRoots{e_blocks_->squares(), e_roots().data(), transposed, in, out},
      10);
}

void Elimination::ReducedRhs(ValueSpan b, MutableValueSpan reduced) {
  // What other calls left in the rows of zeros need not be finite.
  Assign(context_, {}, rows_.span().subspan(0, coupling_->num_zero_rows));
  MultiplyByRoots(/*transposed=*/false, b, e_rows());
  Assign(context_, b.subspan(num_e_cols_, columns_.size()), columns_);
  multiplier_->Multiply(Operator::kTransposed, {w_, rows_, columns_, -1, 1});
  Assign(context_, columns_, reduced);
}

void Elimination::BackSubstitute(ValueSpan b, ValueSpan x_f,
                                 MutableValueSpan x_e) {
  MultiplyByRoots(/*transposed=*/false, b, e_rows());
  multiplier_->Multiply(Operator::kAsIs, {w_, x_f, rows_, -1, 1});
  MultiplyByRoots(/*transposed=*/true, e_rows(), x_e);
}

}  // namespace blockcrs::internal
