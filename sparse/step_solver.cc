#include "blockcrs/sparse/step_solver.h"

#include <cmath>
#include <string>
#include <utility>

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/layout/held_values.h"
#include "blockcrs/kernels/step/stepper.h"

namespace blockcrs {
namespace {

using internal::Arguments;
using internal::Length;
using internal::TraceRange;

template <typename Call>
void Together(internal::Ranks* ranks, const Call& call) {
  ranks != nullptr ? ranks->Together(call) : call();
}

void RequireNonNegative(const char* name, double number) {
  if (std::isfinite(number) && number >= 0) return;
  throw InvalidArgument(std::string(name) + " must be finite, and 0 or more");
}

}  // namespace

struct StepSolver::State {
  State(const internal::Layout& layout, int32_t num_e_blocks,
        std::shared_ptr<internal::Ranks> others)
      : context(layout.context),
        sizes(layout.sizes),
        ranks(std::move(others)),
        stepper(layout, num_e_blocks, ranks.get()),
        values(layout) {}

  // For a call that needs an Update before it, and must not overwrite its work.
  Arguments Begin(const char* call) const {
    internal::RequireUpdate(updated, call);
    Arguments arguments(context);
    values.For(call, arguments);
    arguments.Note(
        internal::Region::Of("the gradient", ValueSpan(stepper.gradient())));
    return arguments;
  }

  Context context;
  CrsSizes sizes;
  std::shared_ptr<internal::Ranks> ranks;
  internal::Stepper stepper;
  internal::HeldValues values;
  bool updated = false;
};

StepSolver::StepSolver(const BlockLayout& layout, int32_t num_e_blocks,
                       std::shared_ptr<internal::Ranks> ranks) {
  const TraceRange range("StepSolver");
  Together(ranks.get(), [&] {
    state_ = std::make_unique<State>(layout.impl(), num_e_blocks, ranks);
  });
}

StepSolver::StepSolver(StepSolver&&) noexcept = default;
StepSolver& StepSolver::operator=(StepSolver&&) noexcept = default;
StepSolver::~StepSolver() = default;

size_t StepSolver::BytesNeeded(const BlockLayout& layout,
                               int32_t num_e_blocks) {
  return internal::DryRun::PeakOf(
      [&] { const StepSolver s(layout, num_e_blocks); });
}

void StepSolver::Take(ValueSpan values, bool copy, ValueSpan residuals) {
  const TraceRange range("StepSolver::Update");
  State& state = *state_;
  Together(state.ranks.get(), [&] {
    Arguments arguments(state.context);
    residuals = arguments.In("the residual vector", residuals,
                             Length::Exactly(state.sizes.num_rows));
    values = state.values.Take(values, copy);
    state.updated = false;
    state.stepper.Update(values, residuals);
    state.updated = true;
    arguments.Finish();
  });
}

void StepSolver::WriteDamping(double lambda, MutableValueSpan diagonal) const {
  const TraceRange range("StepSolver::WriteDamping");
  RequireNonNegative("lambda", lambda);
  Arguments arguments = state_->Begin("WriteDamping");
  state_->stepper.WriteDamping(
      lambda, arguments.Out("the diagonal", diagonal,
                            Length::Exactly(state_->sizes.num_cols)));
  arguments.Finish();
}

Span<const double> StepSolver::gradient() const {
  state_->Begin("gradient");
  return state_->stepper.gradient();
}

StepResult StepSolver::Solve(ValueSpan diagonal, MutableValueSpan step,
                             const StepOptions& options) {
  const TraceRange range("StepSolver::Solve");
  State& state = *state_;
  StepResult result;
  Together(state.ranks.get(), [&] {
    state.context.RefuseCapture("Solve, which waits");
    RequireNonNegative("tolerance", options.tolerance);
    RequireNonNegative("min_gain", options.min_gain);
    RequireNonNegative("max_iterations", options.max_iterations);
    Arguments arguments = state.Begin("Solve");
    diagonal =
        arguments.Optional("the diagonal", diagonal, state.sizes.num_cols);
    step =
        arguments.Out("the step", step, Length::Exactly(state.sizes.num_cols));
    result = state.stepper.Solve(diagonal, step, options);
    arguments.Finish();
  });
  return result;
}

const Context& StepSolver::context() const { return state_->context; }

}  // namespace blockcrs
