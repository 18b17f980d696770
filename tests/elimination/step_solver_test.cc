#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/elimination/support.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

double SquaredNorm(const std::vector<double>& v) {
  return std::inner_product(v.begin(), v.end(), v.begin(), 0.0);
}

// A linear problem, and what Eigen says of a step.
struct Problem {
  explicit Problem(Shape from)
      : shape(std::move(from)),
        values(RandomValues(shape)),
        r(RandomVector(Starts(shape.row_block_sizes).back(), 3)),
        d(Damping(shape)),
        step(d.size(), 7) {}

  std::vector<double> JtTimes(const std::vector<double>& y,
                              const std::vector<double>& plus = {}) const {
    return OracleProduct(OracleCrs(shape, values, Selection().Transposed()),
                         {y}, 1, plus)
        .values;
  }
  std::vector<double> NewResiduals() const {
    return OracleProduct(OracleCrs(shape, values), {step}, 1, r).values;
  }
  double Decrease() const {
    return (SquaredNorm(r) - SquaredNorm(NewResiduals())) / 2;
  }
  // Of the damped model's gradient at the step.
  double GradientNorm() const {
    std::vector<double> damped = step;
    for (size_t j = 0; j < d.size(); ++j) damped[j] *= d[j] * d[j];
    return std::sqrt(SquaredNorm(JtTimes(NewResiduals(), damped)));
  }

  StepResult Solve(StepSolver& solver, const StepOptions& options = {}) {
    solver.Update(values, r);
    return solver.Solve(d, step, options);
  }

  Shape shape;
  std::vector<double> values, r, d, step;
};

using StepShapeTest = ShapeTest;
BLOCKCRS_INSTANTIATE_SHAPES(StepShapeTest);

TEST_P(StepShapeTest, FindsTheMinimumWithAndWithoutE) {
  int turn = 0;
  ForEachShape([&](const Shape& whole) {
    const bool eliminate = turn++ % 3 > 0;
    Problem problem(
        Trimmed(Narrowed(whole, kModestWidth, kModestWidth), eliminate));
    StepSolver solver(LayoutOf(problem.shape),
                      eliminate ? whole.num_e_blocks : 0);
    const StepResult result = problem.Solve(solver, {1e-11, 0, 5000});
    ASSERT_TRUE(result.converged()) << Describe(result.status);
    const double scale = std::sqrt(SquaredNorm(problem.JtTimes(problem.r)));
    ASSERT_LE(problem.GradientNorm(), 1e-9 * scale);
    ASSERT_NEAR(result.predicted_decrease, problem.Decrease(),
                1e-11 * SquaredNorm(problem.r));
  });
}

class StepTest : public SparseTest {
 protected:
  StepSolver SolverFor(const Problem& problem) {
    return StepSolver(LayoutOf(problem.shape), problem.shape.num_e_blocks);
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(StepTest);

Shape Poses() {
  Shape shape = PoseShape(60);
  shape.num_e_blocks = 0;
  return shape;
}

// The second kind of E block is too wide for bands.
std::vector<Shape> Kinds() {
  return {
      BundleShape(60, 12), Poses(),
      Shape({6, 6, 3, 3, 3}, 2).Rows(7, {0, 2, 3}, 2).Rows(7, {1, 3, 4}, 2)};
}

TEST_P(StepTest, StopsAtTheFirstIterationThatMeetsARule) {
  for (const Shape& shape : {BundleShape(60, 12), Poses()}) {
    Problem problem(shape);
    StepSolver solver = SolverFor(problem);
    // Each limit in turn shows the residual and the damped model's decrease.
    std::vector<double> residuals;
    std::vector<double> gains;
    for (int limit = 0; limit < 12; ++limit) {
      const StepResult result = problem.Solve(solver, {0, 0, limit});
      ASSERT_EQ(result.status, StepStatus::kIterationLimit);
      ASSERT_FALSE(result.converged() || result.failed());
      ASSERT_EQ(result.iterations, limit);
      ASSERT_NEAR(result.predicted_decrease, problem.Decrease(), 1e-11);
      residuals.push_back(problem.GradientNorm());
      ASSERT_NEAR(result.relative_residual, residuals.back() / residuals[0],
                  1e-12);
      gains.push_back(problem.Decrease());
      for (size_t j = 0; j < problem.d.size(); ++j)
        gains.back() -= std::pow(problem.d[j] * problem.step[j], 2) / 2;
    }

    int k = 0;
    while (residuals.at(k) > 0.01 * residuals[0]) ++k;
    StepResult result = problem.Solve(solver, {0.01});
    EXPECT_EQ(result.status, StepStatus::kSmallResidual);
    EXPECT_EQ(result.iterations, k);
    EXPECT_EQ(problem.GradientNorm(), residuals[k]);

    for (k = 1;
         k * (gains.at(k) - gains[k - 1]) >= 0.1 * (gains[k] - gains[0]);)
      ++k;
    result = problem.Solve(solver, {0, 0.1});
    EXPECT_EQ(result.status, StepStatus::kSmallGain);
    EXPECT_EQ(result.iterations, k);
    EXPECT_EQ(problem.GradientNorm(), residuals[k]);
  }
}

TEST_P(StepTest, DoesNotClaimAToleranceThatRoundingForbids) {
  Problem problem(BundleShape(60, 12));
  StepSolver solver = SolverFor(problem);
  const StepResult result = problem.Solve(solver, {1e-25, 0, 150});
  EXPECT_EQ(result.status, StepStatus::kIterationLimit);
  EXPECT_LT(problem.GradientNorm(), 1e-12);
}

TEST_P(StepTest, WritesTheDampingAndRetriesWithAnother) {
  for (const Shape& shape : Kinds()) {
    Problem problem(shape);
    problem.shape.col_block_sizes.push_back(2);  // Which nothing observes.
    problem = Problem(problem.shape);
    StepSolver solver = SolverFor(problem);
    problem.Solve(solver);
    EXPECT_TRUE(Matches(ToHost(context(), solver.gradient()),
                        Near(problem.JtTimes(problem.r), 1e-12)));
    std::vector<double> expected =
        OracleSum(problem.shape, problem.values, {}, SumPart::kDiagonal).values;
    for (double& entry : expected)
      entry = entry == 0 ? 1 : std::sqrt(0.25 * entry);
    solver.WriteDamping(0.25, problem.d);
    EXPECT_TRUE(Matches(problem.d, Near(expected, 1e-13)));
    EXPECT_TRUE(solver.Solve(problem.d, problem.step, {1e-13}).converged());
    EXPECT_LT(problem.GradientNorm(), 1e-11);
    EXPECT_EQ(problem.step.back(), 0);
  }
}

TEST_P(StepTest, TakesFloatsAndNoDiagonal) {
  Problem problem(Shape({2, 3, 3}, 1).Rows(5, {0, 1}, 2).Rows(5, {1, 2}, 2));
  problem.values = Cast<double>(Cast<float>(problem.values));
  problem.d.clear();
  StepSolver solver = SolverFor(problem);
  solver.Update(Cast<float>(problem.values), Cast<float>(problem.r));
  std::vector<float> step(problem.step.size());
  EXPECT_TRUE(solver.Solve({}, step).converged());
  problem.step = Cast<double>(step);
  EXPECT_LT(SquaredNorm(problem.JtTimes(problem.NewResiduals())), 1e-12);
}

TEST_P(StepTest, GivesZeroForWhatIsNotFiniteAndRecovers) {
  for (const Shape& shape : Kinds()) {
    Problem problem(shape);
    StepSolver solver = SolverFor(problem);
    problem.Solve(solver);
    const std::vector<double> good = problem.step;
    for (double* entry :
         {&problem.values.front(), &problem.values.back(), &problem.r[3],
          &problem.d.front(), &problem.d.back()}) {
      for (const double bad :
           {std::nan(""), std::numeric_limits<double>::infinity(), 1e200}) {
        const double kept = std::exchange(*entry, bad);
        const StepResult result = problem.Solve(solver);
        EXPECT_EQ(result.status, StepStatus::kNotFinite) << bad;
        EXPECT_TRUE(result.failed());
        EXPECT_EQ(result.predicted_decrease, 0);
        EXPECT_EQ(SquaredNorm(problem.step), 0);
        *entry = kept;
        problem.Solve(solver);
        ASSERT_TRUE(SameBits(problem.step, good));
      }
    }
  }
}

TEST_P(StepTest, SaysSoIfTheGradientIsZero) {
  Problem problem(Rig());
  problem.r.assign(problem.r.size(), 0);
  StepSolver solver = SolverFor(problem);
  const StepResult result = problem.Solve(solver);
  EXPECT_EQ(result.status, StepStatus::kZeroGradient);
  EXPECT_TRUE(result.converged());
  EXPECT_EQ(SquaredNorm(problem.step), 0);
}

TEST_P(StepTest, NamesABlockThatIsNotPositiveDefinite) {
  // Block 1 has too few rows; and block 3, once its point has taken its share.
  for (const auto& [rows, block] : {std::pair(2, 1), std::pair(4, 3)}) {
    Problem problem(Shape({3, 3, 2, 2}, 2).Rows(9, {0, 2}).Rows(rows, {1, 3}));
    StepSolver solver = SolverFor(problem);
    solver.Update(problem.values, problem.r);
    const StepResult result = solver.Solve({}, problem.step);
    EXPECT_EQ(result.status, StepStatus::kNotPositiveDefinite);
    EXPECT_EQ(result.failed_block, block);
    EXPECT_EQ(SquaredNorm(problem.step), 0);
    EXPECT_EQ(solver.Solve(problem.d, problem.step).failed_block, -1);
    EXPECT_LT(problem.GradientNorm(), 1e-7);
  }
}

TEST_P(StepTest, ASingularSystemWithRegularBlocksGivesAMinimumOrNoStep) {
  // Both columns are the same, so nothing fixes their difference.
  for (uint32_t seed = 0; seed < 20; ++seed) {
    Problem problem(Shape({1, 1}, 0).Rows(1, {0, 1}, 3));
    problem.values = RandomValues(problem.shape, seed);
    for (size_t i = 0; i < 6; i += 2) problem.values[i] = problem.values[i + 1];
    problem.d.assign(2, 0);
    StepSolver solver = SolverFor(problem);
    const StepResult result = problem.Solve(solver, {0, 0, 20});
    EXPECT_LT(
        result.failed() ? SquaredNorm(problem.step) : problem.GradientNorm(),
        1e-12);
  }
}

TEST_P(StepTest, GivesTheSameBitsOnAnyThreads) {
  Problem problem(BundleShape(6000, 7));
  std::optional<std::vector<double>> first;
  for (const int threads : {1, 2, 7}) {
    ContextOptions options;
    options.num_threads = threads;
    StepSolver solver(MakeLayout(MakeContext(options), problem.shape), 6000);
    for (int run = 0; run < 3; ++run) {
      problem.Solve(solver, {1e-3});
      if (!first) first = problem.step;
      ASSERT_TRUE(SameBits(problem.step, *first)) << threads << " threads";
    }
  }
}

TEST_P(StepTest, KnowsItsPeakAndThenAllocatesNothing) {
  for (const Shape& shape : Kinds()) {
    const Problem problem(shape);
    const BlockLayout layout = LayoutOf(shape);
    const size_t needed = StepSolver::BytesNeeded(layout, shape.num_e_blocks);
    std::optional<StepSolver> solver;
    EXPECT_EQ(PeakBytesOf([&] { solver.emplace(layout, shape.num_e_blocks); }),
              needed);

    const Buffer<double> values = ToBuffer(context(), problem.values);
    const Buffer<double> r = ToBuffer(context(), problem.r);
    Buffer<double> d(context(), layout.num_cols());
    Buffer<double> step(context(), d.size());
    const int64_t before = memory().statistics().allocations;
    solver->Update({values.data(), values.size()}, r);
    solver->WriteDamping(1, d);
    EXPECT_TRUE(solver->Solve(d, step).converged());
    EXPECT_EQ(memory().statistics().allocations, before);
  }
}

TEST_P(StepTest, RefusesWrongArgumentsBeforeWriting) {
  Problem p(Rig());
  StepSolver solver = SolverFor(p);
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { solver.Solve(p.d, p.step); }, "an Update"));
  EXPECT_TRUE(Throws<InvalidArgument>([&] { solver.WriteDamping(1, p.d); },
                                      "an Update"));
  EXPECT_TRUE(Throws<InvalidArgument>([&] { solver.gradient(); }, "an Update"));
  p.Solve(solver);
  const std::vector<double> good = p.step;
  EXPECT_TRUE(Throws<InvalidLayout>([&] { solver.Update(p.d, p.r); },
                                    "only 22 values"));
  EXPECT_TRUE(Throws<InvalidArgument>([&] { solver.Update(p.values, p.d); },
                                      "needs 19"));
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { solver.Solve(p.r, p.step); }, "needs 22"));
  EXPECT_TRUE(Throws<InvalidArgument>([&] { solver.Solve(p.step, p.step); },
                                      "overlap"));
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { solver.WriteDamping(-1, p.d); }, "lambda"));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { solver.Solve(p.d, p.step, {std::nan("")}); }, "tolerance"));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { solver.Solve(p.d, p.step, {0, -1}); }, "min_gain"));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { solver.Solve(p.d, p.step, {0, 0, -1}); }, "max_iterations"));
  EXPECT_TRUE(SameBits(p.step, good));
  solver.Solve(p.d, p.step);
  EXPECT_TRUE(SameBits(p.step, good));
}

TEST_F(SparseGpuTest, AGraphCapturesAStepsUpdateButNotItsSolve) {
  Problem problem(BundleShape(200, 8));
  StepSolver solver(LayoutOf(problem.shape), 200);
  Buffer<double> values = ToBuffer(context(), RandomValues(problem.shape, 2));
  const Buffer<double> r = ToBuffer(context(), problem.r);
  Buffer<double> d(context(), problem.d.size());
  Buffer<double> step(context(), d.size());
  const Graph graph(context(), [&] {
    solver.Update(values, r);
    solver.WriteDamping(0.1, d);
    EXPECT_TRUE(
        Throws<InvalidArgument>([&] { solver.Solve(d, step); }, "capture"));
  });
  Copy(context(), problem.values, values);
  graph.Replay();
  solver.Solve(d, problem.step, {1e-13});
  problem.d = ToHost(context(), d);
  EXPECT_LT(problem.GradientNorm(), 1e-10);
}

}  // namespace
}  // namespace blockcrs::test
