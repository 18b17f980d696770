#include "blockcrs/sparse/schur_complement.h"

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/layout/held_values.h"
#include "blockcrs/kernels/primitives/assign.h"
#include "blockcrs/kernels/step/schur_operator.h"

namespace blockcrs {

using internal::Arguments;
using internal::Length;
using internal::TraceRange;

struct SchurComplement::State {
  State(const internal::Layout& layout, int32_t num_e_blocks)
      : schur(internal::SchurOperator::For(layout, num_e_blocks)),
        values(layout),
        num_cols(layout.sizes.num_cols),
        d_f(internal::KeptDoubles(layout.context, schur->num_f_cols())),
        blocks(internal::KeptDoubles(layout.context,
                                     schur->f_blocks().num_entries())) {
    // These load their kernels.
    internal::Assign(layout.context, {}, {});
    internal::WriteWholeBlocks(schur->f_blocks(), nullptr, {}, {});
  }

  // For a call that needs an Update before it.
  Arguments Begin(const char* call) const {
    Arguments arguments(schur->context());
    values.For(call, arguments);
    return arguments;
  }

  void Eliminate(ValueSpan diagonal, Arguments& arguments) {
    schur->Eliminate(diagonal);
    if (!diagonal.empty())
      diagonal = diagonal.subspan(schur->num_e_cols(), d_f.size());
    internal::Assign(schur->context(), diagonal, d_f);
    arguments.Finish();
  }

  std::unique_ptr<internal::SchurOperator> schur;
  internal::HeldValues values;
  int64_t num_cols;
  Buffer<double> d_f;
  Buffer<double> blocks;
};

SchurComplement::SchurComplement(const BlockLayout& layout,
                                 int32_t num_e_blocks) {
  const TraceRange range("SchurComplement");
  state_ = std::make_unique<State>(layout.impl(), num_e_blocks);
}

SchurComplement::SchurComplement(SchurComplement&&) noexcept = default;
SchurComplement& SchurComplement::operator=(SchurComplement&&) noexcept =
    default;
SchurComplement::~SchurComplement() = default;

size_t SchurComplement::BytesNeeded(const BlockLayout& layout,
                                    int32_t num_e_blocks) {
  return internal::DryRun::PeakOf(
      [&] { const SchurComplement s(layout, num_e_blocks); });
}

void SchurComplement::Take(ValueSpan values, bool copy, ValueSpan diagonal) {
  const TraceRange range("SchurComplement::Update");
  Arguments arguments(context());
  diagonal = arguments.Optional("the diagonal", diagonal, state_->num_cols);
  state_->schur->SetValues(state_->values.Take(values, copy), {});
  state_->Eliminate(diagonal, arguments);
}

void SchurComplement::Check() const { state_->schur->inverter().Check(); }

void SchurComplement::SetDiagonal(ValueSpan diagonal) {
  context().RefuseCapture("SetDiagonal: use SetDiagonalAsync");
  SetDiagonalAsync(diagonal);
  Check();
}

void SchurComplement::SetDiagonalAsync(ValueSpan diagonal) {
  const TraceRange range("SchurComplement::SetDiagonal");
  Arguments arguments = state_->Begin("SetDiagonal");
  state_->Eliminate(
      arguments.Optional("the diagonal", diagonal, state_->num_cols),
      arguments);
}

void SchurComplement::Multiply(ValueSpan x, MutableValueSpan y) {
  const TraceRange range("SchurComplement::Multiply");
  Arguments arguments = state_->Begin("Multiply");
  x = arguments.In("x", x, Length::Exactly(num_f_cols()));
  y = arguments.Out("y", y, Length::Exactly(num_f_cols()));
  state_->schur->Multiply(x, y, state_->d_f, nullptr);
  arguments.Finish();
}

void SchurComplement::WriteDiagonalBlocks(MutableValueSpan blocks) {
  const TraceRange range("SchurComplement::WriteDiagonalBlocks");
  Arguments arguments = state_->Begin("WriteDiagonalBlocks");
  blocks = arguments.Out("the array of blocks", blocks,
                         Length::Exactly(num_block_entries()));
  state_->schur->DiagonalBlocks(state_->blocks);
  internal::WriteWholeBlocks(state_->schur->f_blocks(), state_->blocks.data(),
                             state_->d_f, blocks);
  arguments.Finish();
}

void SchurComplement::ReducedRhs(ValueSpan b, MutableValueSpan reduced) {
  const TraceRange range("SchurComplement::ReducedRhs");
  Arguments arguments = state_->Begin("ReducedRhs");
  b = arguments.In("b", b, Length::Exactly(state_->num_cols));
  state_->schur->ReducedRhs(
      b, arguments.Out("the reduced right-hand side", reduced,
                       Length::Exactly(num_f_cols())));
  arguments.Finish();
}

void SchurComplement::BackSubstitute(ValueSpan b, ValueSpan x_f,
                                     MutableValueSpan x_e) {
  const TraceRange range("SchurComplement::BackSubstitute");
  Arguments arguments = state_->Begin("BackSubstitute");
  b = arguments.In("b", b, Length::Exactly(state_->num_cols));
  x_f = arguments.In("x_f", x_f, Length::Exactly(num_f_cols()));
  state_->schur->BackSubstitute(
      b, x_f, arguments.Out("x_e", x_e, Length::Exactly(num_e_cols())));
  arguments.Finish();
}

const int32_t* SchurComplement::failed_block() const {
  return state_->schur->inverter().failed_block();
}

const Context& SchurComplement::context() const {
  return state_->schur->context();
}
int64_t SchurComplement::num_e_cols() const {
  return state_->schur->num_e_cols();
}
int64_t SchurComplement::num_f_cols() const {
  return state_->schur->num_f_cols();
}
int64_t SchurComplement::num_block_entries() const {
  return state_->schur->f_blocks().num_entries();
}

}  // namespace blockcrs
