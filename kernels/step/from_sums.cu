// S·x for layouts that bands cannot take, which have wide blocks or enormous
// tracks. It keeps W, and reads that twice and F once: S·x = FᵀF x − WᵀW x.

#include <memory>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/for_each.cuh"
#include "blockcrs/kernels/primitives/assign.h"
#include "blockcrs/kernels/schur/elimination.h"
#include "blockcrs/kernels/step/schur_operator.h"

namespace blockcrs::internal {
namespace {

constexpr Widths kDoubles = WidthsOf<double, int64_t>();

// In CRS, a block that has no cells has only its diagonal. With no `blocks`, it
// only loads its kernel.
void Unpack(const CrsStorage& s, const SquareBlocks& shape,
            Span<double> blocks) {
  const Squares squares = shape.squares();
  const IndexSpan offsets = s.row_offsets.span();
  const ValueSpan values = s.values.span();
  ForEach(
      shape.context(), "UnpackBlocks", blocks.empty() ? 0 : shape.num_cols(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t row) {
        const auto [first, n, start] = squares.Of(row);
        const bool whole = offsets[row + 1] - offsets[row] == n;
        for (int64_t i = row - first, j = 0; j <= i; ++j)
          blocks[start + i * n + j] = whole ? values[offsets[row] + j] : 0;
      },
      20);
}

class FromSums final : public SchurOperator {
 public:
  FromSums(const Layout& layout, int32_t num_e_blocks)
      : SchurOperator(layout, num_e_blocks),
        elimination_(layout, num_e_blocks, SumShape::kBlockDiagonal, kDoubles),
        norms_({{layout, {}}, SumShape::kDiagonal, Reads::kCells, true},
               kDoubles),
        e_({layout, Selection::E(num_e_blocks)}),
        f_({layout, Selection::F(num_e_blocks)}),
        product_(KeptDoubles(context(), num_f_cols())) {
    Unpack(elimination_.s(), f_blocks(), {});
  }

  void SetValues(ValueSpan values, Span<double> squared_norms) override {
    elimination_.SetValues(values_ = values);
    if (squared_norms.empty()) return;
    norms_.Update(values, {});
    Assign(context(), norms_.storage().values.span(), squared_norms);
  }

  void Gradient(ValueSpan residuals, Span<double> gradient) override {
    e_.Multiply(Operator::kTransposed,
                {values_, residuals, gradient.subspan(0, num_e_cols())});
    f_.Multiply(
        Operator::kTransposed,
        {values_, residuals, gradient.subspan(num_e_cols(), num_f_cols())});
  }

  void Eliminate(ValueSpan d_e) override { elimination_.FindW(d_e); }
  const BlockInverter& inverter() const override {
    return elimination_.inverter();
  }

  void Multiply(ValueSpan x, MutableValueSpan y, ValueSpan d_f,
                const bool* /*needless*/) override {
    f_.Multiply(Operator::kNormal, {values_, x, product_, 1, 0, d_f});
    elimination_.SubtractCoupled(x, product_);
    Assign(context(), product_, y);
  }

  void DiagonalBlocks(Span<double> blocks) override {
    elimination_.FormS({});
    Unpack(elimination_.s(), f_blocks(), blocks);
  }

  void ReducedRhs(ValueSpan b, MutableValueSpan reduced) override {
    elimination_.ReducedRhs(b, reduced);
  }

  void BackSubstitute(ValueSpan b, ValueSpan x_f,
                      MutableValueSpan x_e) override {
    elimination_.BackSubstitute(b, x_f, x_e);
  }

 private:
  Elimination elimination_;
  Sum norms_;
  Multiplier e_;
  Multiplier f_;
  Buffer<double> product_;
  ValueSpan values_;
};

}  // namespace

std::unique_ptr<SchurOperator> SchurFromSums(const Layout& layout,
                                             int32_t num_e_blocks) {
  return std::make_unique<FromSums>(layout, num_e_blocks);
}

}  // namespace blockcrs::internal
