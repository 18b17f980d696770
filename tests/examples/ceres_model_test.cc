#include "blockcrs/examples/solver/ceres_model.h"

#include <ceres/sized_cost_function.h>
#include <ceres/solver.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "blockcrs/bench/solver/ceres_problems.h"
#include "blockcrs/tests/support/backends.h"

namespace solver {
namespace {

using blockcrs::bench::CeresProblem;

double CostOf(ceres::Problem& problem) {
  double cost = 0;
  problem.Evaluate({}, &cost, nullptr, nullptr, nullptr);
  return cost;
}

class CeresModelTest : public blockcrs::BackendTest {
 protected:
  // Returns the problem as our loop left it.
  std::unique_ptr<CeresProblem> ExpectCeresCost(
      const std::function<std::unique_ptr<CeresProblem>()>& make,
      ceres::LinearSolverType type) {
    ceres::Solver::Options options;
    options.linear_solver_type = type;
    options.logging_type = ceres::SILENT;
    ceres::Solver::Summary expected;
    ceres::Solve(options, &make()->problem, &expected);
    EXPECT_LT(expected.final_cost, expected.initial_cost / 2);

    std::unique_ptr<CeresProblem> ours = make();
    const Summary summary = Solve(context(), {}, ours->problem, ours->e_blocks);
    EXPECT_TRUE(summary.converged);
    EXPECT_NEAR(summary.final_cost, expected.final_cost,
                1e-4 * expected.final_cost);
    EXPECT_NEAR(CostOf(ours->problem), summary.final_cost,
                1e-12 * summary.final_cost);
    return ours;
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(CeresModelTest);

TEST_P(CeresModelTest, ReachesCeresCostOnAReconstruction) {
  const auto make = [] {
    return blockcrs::bench::MakeReconstruction(10, 150, 900, 1);
  };
  const auto solved = ExpectCeresCost(make, ceres::DENSE_SCHUR);
  EXPECT_EQ(*solved->e_blocks[100], *make()->e_blocks[100]);  // It is constant.
}

TEST_P(CeresModelTest, ReachesCeresCostOnSphere2500) {
  const std::optional<std::string> path =
      blockcrs::DataFile("g2o/sphere2500.g2o");
  if (!path) GTEST_SKIP() << "BLOCKCRS_DATA has no sphere2500";
  ExpectCeresCost([&] { return blockcrs::bench::ReadPoseGraph(*path); },
                  ceres::SPARSE_NORMAL_CHOLESKY);
}

// From x = 10, an undamped step would leave its domain.
struct Logarithm final : ceres::SizedCostFunction<1, 1> {
  bool Evaluate(const double* const* x, double* r,
                double** jacobians) const override {
    r[0] = std::log(**x);
    if (jacobians != nullptr && jacobians[0] != nullptr) **jacobians = 1 / **x;
    return **x > 0;
  }
};

TEST_P(CeresModelTest, RejectsAPointThatFailsAndRefusesBounds) {
  double x = 10;
  ceres::Problem problem;
  problem.AddResidualBlock(new Logarithm, nullptr, &x);
  Solve(context(), {LinearSolver::kSchur, /*max_iterations=*/1}, problem);
  EXPECT_EQ(x, 10);
  Solve(context(), {}, problem);
  EXPECT_NEAR(x, 1, 1e-9);
  problem.SetParameterLowerBound(&x, 0, 0.5);
  EXPECT_THROW(Solve(context(), {}, problem), std::invalid_argument);
}

}  // namespace
}  // namespace solver
