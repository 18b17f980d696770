// The snippets of docs/step.md, and the README's.

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

using StepPageTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(StepPageTest);

TEST_P(StepPageTest, TheStepSolvesTheComplementsSystem) {
  const int32_t num_points = 100;
  const Shape shape = BundleShape(num_points, 8);
  const BlockLayout layout = LayoutOf(shape);
  const std::vector<double> values = RandomValues(shape);
  const std::vector<double> residuals = RandomVector(layout.num_rows(), 3);
  std::vector<double> d(layout.num_cols());
  std::vector<double> step(layout.num_cols());
  double lambda = 1e-4;

  blockcrs::StepSolver solver(layout, num_points);  // Once.
  solver.Update(values, residuals);                 // At each new point.
  solver.WriteDamping(lambda, d);                   // D = √(λ·diag JᵀJ)
  const blockcrs::StepResult result = solver.Solve(d, step);
  ASSERT_EQ(result.status, StepStatus::kSmallResidual);

  std::vector<double> b = ToHost(context(), solver.gradient());
  for (double& entry : b) entry = -entry;
  const std::vector<double> x(step.begin() + (3 * int64_t{num_points}),
                              step.end());
  std::vector<double> y(x.size());

  SchurComplement s(layout, num_points);
  s.Update(values, d);
  s.Multiply(x, y);  // y = S·x

  std::vector<double> reduced(x.size());
  s.ReducedRhs(b, reduced);
  EXPECT_TRUE(Matches(y, {reduced, std::vector(x.size(), 1e-6)}));

  StepOptions inexact;
  inexact.min_gain = 0.1;
  lambda *= 10;
  solver.WriteDamping(lambda, d);
  const StepResult retry = solver.Solve(d, step, inexact);
  EXPECT_EQ(retry.status, StepStatus::kSmallGain);
  EXPECT_LT(retry.iterations, result.iterations);
  EXPECT_LT(retry.predicted_decrease, result.predicted_decrease);
}

}  // namespace
}  // namespace blockcrs::test
