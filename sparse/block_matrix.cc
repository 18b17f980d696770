#include "blockcrs/sparse/block_matrix.h"

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/layout/held_values.h"
#include "blockcrs/kernels/layout/submatrix.h"
#include "blockcrs/kernels/products/multiply.h"

namespace blockcrs {

using internal::Length;
using internal::Operator;

struct BlockMatrix::State {
  explicit State(const internal::Submatrix& matrix)
      : context(matrix.context()),
        values(matrix.layout()),
        multiplier(matrix),
        num_layout_cols(matrix.transposed() ? multiplier.sizes().num_cols
                                            : matrix.layout().sizes.num_cols) {}

  void Multiply(Operator op, internal::Operands operands) {
    const auto [rows, cols, nonzeros] = multiplier.sizes();
    internal::Arguments arguments(context);
    operands.values = values.For("a product", arguments);
    operands.x = arguments.In(
        "x", operands.x,
        Length::Exactly(op == Operator::kTransposed ? rows : cols));
    ValueSpan d = operands.diagonal;
    if (!d.empty() && d.size() != cols) {
      d = Length::Exactly(num_layout_cols)
              .Of("the diagonal", d)
              .subspan(multiplier.first_column(), cols);
    }
    operands.diagonal = arguments.Optional("the diagonal", d, cols);
    operands.y = arguments.Out(
        "y", operands.y, Length::Exactly(op == Operator::kAsIs ? rows : cols),
        operands.beta != 0);
    multiplier.Multiply(op, operands);
    arguments.Finish();
  }

  Context context;
  internal::HeldValues values;
  internal::Multiplier multiplier;
  int64_t num_layout_cols;
};

BlockMatrix::BlockMatrix(const BlockLayout& layout, Selection selection) {
  const internal::TraceRange range("BlockMatrix");
  state_ =
      std::make_unique<State>(internal::Submatrix(layout.impl(), selection));
}

BlockMatrix::BlockMatrix(BlockMatrix&&) noexcept = default;
BlockMatrix& BlockMatrix::operator=(BlockMatrix&&) noexcept = default;
BlockMatrix::~BlockMatrix() = default;

size_t BlockMatrix::BytesNeeded(const BlockLayout& layout,
                                Selection selection) {
  return internal::DryRun::PeakOf(
      [&] { const BlockMatrix matrix(layout, selection); });
}

void BlockMatrix::Update(ValueSpan values) { Take(values, /*copy=*/false); }

void BlockMatrix::Take(ValueSpan values, bool copy) {
  const internal::TraceRange range("BlockMatrix::Update");
  state_->values.Take(values, copy);
}

void BlockMatrix::Multiply(ValueSpan x, MutableValueSpan y, double alpha,
                           double beta) {
  const internal::TraceRange range("BlockMatrix::Multiply");
  state_->Multiply(Operator::kAsIs, {{}, x, y, alpha, beta});
}

void BlockMatrix::MultiplyTransposed(ValueSpan x, MutableValueSpan y,
                                     double alpha, double beta) {
  const internal::TraceRange range("BlockMatrix::MultiplyTransposed");
  state_->Multiply(Operator::kTransposed, {{}, x, y, alpha, beta});
}

void BlockMatrix::MultiplyNormal(ValueSpan x, MutableValueSpan y,
                                 ValueSpan diagonal) {
  const internal::TraceRange range("BlockMatrix::MultiplyNormal");
  state_->Multiply(Operator::kNormal, {{}, x, y, 1, 0, diagonal});
}

const Context& BlockMatrix::context() const { return state_->context; }
int64_t BlockMatrix::num_rows() const {
  return state_->multiplier.sizes().num_rows;
}
int64_t BlockMatrix::num_cols() const {
  return state_->multiplier.sizes().num_cols;
}

}  // namespace blockcrs
