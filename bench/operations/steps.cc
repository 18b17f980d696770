#include <cstddef>
#include <cstdint>
#include <vector>

#include "blockcrs/bench/harness/trial.h"
#include "blockcrs/bench/operations/operations.h"
#include "blockcrs/bench/workloads/step_check.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/sparse/schur_complement.h"
#include "blockcrs/sparse/step_solver.h"

namespace blockcrs::bench {
namespace {

constexpr int kIterations = 10;

void Product(Trial& trial) {
  const Buffer<double> d = trial.UnitDamping();
  SchurComplement s(trial.layout(), trial.scene().shape().num_e_blocks);
  s.Update(trial.values(), d);
  trial.MeasureSchurProduct(
      [&](Span<const double> x, Span<double> y) { s.Multiply(x, y); });
}

// Where nothing can be eliminated, the solver takes the normal equations.
int32_t NumEBlocks(const Trial& trial) {
  const Shape& shape = trial.scene().shape();
  return CanEliminate(shape) ? shape.num_e_blocks : 0;
}

void Check(const Trial& trial, Span<const double> residuals,
           Span<const double> step, const StepResult& result) {
  if (!FallsAsPredicted(trial.layout(), trial.values(), residuals, step,
                        result))
    throw WrongOutput("wrong step");
}

void Plan(Trial& trial) {
  const Buffer<double> r = trial.Weights(trial.scene().sizes().num_rows);
  const Buffer<double> d = trial.Weights(trial.scene().sizes().num_cols);
  Buffer<double> step(trial.context(), d.size());
  const int32_t num_e_blocks = NumEBlocks(trial);
  trial.MeasureMaking(
      Packing::kWhole,
      [&](const BlockLayout& layout) {
        return StepSolver(layout, num_e_blocks);
      },
      [&](StepSolver& solver) {
        solver.Update(trial.values(), r);
        Check(trial, r, step, solver.Solve(d, step, {0, 0, 1}));
        return size_t{0};
      });
}

template <bool kNewValues, int kCount>
void Solve(Trial& trial) {
  const Buffer<double> r = trial.Weights(trial.scene().sizes().num_rows);
  Buffer<double> d(trial.context(), trial.scene().sizes().num_cols);
  Buffer<double> step(trial.context(), d.size());
  StepSolver solver(trial.layout(), NumEBlocks(trial));
  const ValueSpan values = trial.values();
  solver.Update(values, r);
  StepResult result;
  trial.Measure(
      [&] {
        if (kNewValues) solver.Update(values, r);
        solver.WriteDamping(1e-2, d);
        result = solver.Solve(d, step, {0, 0, kCount});
      },
      [&] { Check(trial, r, step, result); });
}

}  // namespace

std::vector<Operation> Steps() {
  constexpr int kReal = kMain | kSolver;
  constexpr int kAll = kReal | kVariation | kGrowth;
  constexpr Traffic kRead = {Floor::kRead, 8, 0};
  return {
      {"step/product", Product, kReal, Runs::kBoth, {Floor::kRead, 8, 8}},
      {"step/plan", Plan, kAll, Runs::kEither, kRead},
      {"step/solve", Solve<true, kIterations>, kAll, Runs::kBoth, kRead},
      {"step/retry", Solve<false, kIterations>, kReal, Runs::kEither, kRead},
      {"step/once", Solve<false, 1>, kReal, Runs::kEither, kRead},
  };
}

}  // namespace blockcrs::bench
