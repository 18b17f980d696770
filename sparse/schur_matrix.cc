#include "blockcrs/sparse/schur_matrix.h"

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/normal/dense.h"
#include "blockcrs/kernels/schur/elimination.h"
#include "blockcrs/sparse/damped_arrays.h"

namespace blockcrs::internal {

struct AnySchurMatrix::State {
  State(const Layout& layout, int32_t num_e_blocks, SumShape shape,
        Widths widths)
      : elimination(layout, num_e_blocks, shape, widths),
        extent(layout.values),
        num_cols(layout.sizes.num_cols) {}

  // For a call that needs an Update before it, and must not overwrite S.
  Arguments Begin(const char* call) const {
    RequireUpdate(updated, call);
    Arguments arguments(elimination.context());
    arguments.Note(Region::Of("S", elimination.s().values.span()));
    return arguments;
  }

  void Eliminate(ValueSpan diagonal, Arguments& arguments) {
    elimination.Eliminate(diagonal);
    updated = true;
    damped.Set(diagonal.empty() ? MutableValueSpan()
                                : elimination.s().values.span());
    arguments.Finish();
  }

  Elimination elimination;
  ValueExtent extent;
  int64_t num_cols;
  bool updated = false;
  DampedArray damped;
};

AnySchurMatrix::AnySchurMatrix(const BlockLayout& layout, int32_t num_e_blocks,
                               Triangle triangle, Widths widths) {
  const TraceRange range("SchurMatrix");
  state_ = std::make_unique<State>(layout.impl(), num_e_blocks,
                                   ShapeOf(triangle), widths);
  internal::WriteDense(context(), storage(), {});
}

AnySchurMatrix::AnySchurMatrix(AnySchurMatrix&&) noexcept = default;
AnySchurMatrix& AnySchurMatrix::operator=(AnySchurMatrix&&) noexcept = default;
AnySchurMatrix::~AnySchurMatrix() = default;

size_t AnySchurMatrix::BytesFor(const BlockLayout& layout, int32_t num_e_blocks,
                                Triangle triangle, Widths widths) {
  return DryRun::PeakOf(
      [&] { const AnySchurMatrix s(layout, num_e_blocks, triangle, widths); });
}

void AnySchurMatrix::Update(ValueSpan values, ValueSpan diagonal) {
  context().RefuseCapture("Update: use UpdateAsync");
  UpdateAsync(values, diagonal);
  state_->elimination.inverter().Check();
}

void AnySchurMatrix::SetDiagonal(ValueSpan diagonal) {
  context().RefuseCapture("SetDiagonal: use SetDiagonalAsync");
  SetDiagonalAsync(diagonal);
  state_->elimination.inverter().Check();
}

void AnySchurMatrix::UpdateAsync(ValueSpan values, ValueSpan diagonal) {
  const TraceRange range("SchurMatrix::Update");
  Arguments arguments(context());
  values = state_->extent.Of(values);
  values =
      arguments.In("the value array", values, Length::AtLeast(values.size()));
  diagonal = arguments.Optional("the diagonal", diagonal, state_->num_cols);
  state_->elimination.SetValues(values);
  state_->Eliminate(diagonal, arguments);
}

void AnySchurMatrix::SetDiagonalAsync(ValueSpan diagonal) {
  const TraceRange range("SchurMatrix::SetDiagonal");
  Arguments arguments = state_->Begin("SetDiagonal");
  state_->Eliminate(
      arguments.Optional("the diagonal", diagonal, state_->num_cols),
      arguments);
}

void AnySchurMatrix::WriteDense(MutableValueSpan dense) const {
  const TraceRange range("SchurMatrix::WriteDense");
  Arguments arguments = state_->Begin("WriteDense");
  const int64_t n = num_f_cols();
  CheckBelowLimit(n, "columns of a dense matrix");
  internal::WriteDense(
      context(), storage(),
      arguments.Out("the dense matrix", dense, Length::Exactly(n * n)));
  arguments.Finish();
}

void AnySchurMatrix::ReducedRhs(ValueSpan b, MutableValueSpan reduced) {
  const TraceRange range("SchurMatrix::ReducedRhs");
  Arguments arguments = state_->Begin("ReducedRhs");
  b = arguments.In("b", b, Length::Exactly(state_->num_cols));
  state_->elimination.ReducedRhs(
      b, arguments.Out("the reduced right-hand side", reduced,
                       Length::Exactly(num_f_cols())));
  arguments.Finish();
}

void AnySchurMatrix::BackSubstitute(ValueSpan b, ValueSpan x_f,
                                    MutableValueSpan x_e) {
  const TraceRange range("SchurMatrix::BackSubstitute");
  Arguments arguments = state_->Begin("BackSubstitute");
  b = arguments.In("b", b, Length::Exactly(state_->num_cols));
  x_f = arguments.In("x_f", x_f, Length::Exactly(num_f_cols()));
  state_->elimination.BackSubstitute(
      b, x_f, arguments.Out("x_e", x_e, Length::Exactly(num_e_cols())));
  arguments.Finish();
}

const int32_t* AnySchurMatrix::failed_block() const {
  return state_->elimination.inverter().failed_block();
}

const Context& AnySchurMatrix::context() const {
  return state_->elimination.context();
}
int64_t AnySchurMatrix::num_e_cols() const {
  return state_->elimination.num_e_cols();
}
int64_t AnySchurMatrix::num_f_cols() const { return storage().sizes.num_cols; }
const CrsStorage& AnySchurMatrix::storage() const {
  return state_->elimination.s();
}

}  // namespace blockcrs::internal
