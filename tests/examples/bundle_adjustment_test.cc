#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "blockcrs/context/context.h"
#include "blockcrs/context/memory_resource.h"
#include "blockcrs/examples/solver/bal_model.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tools/problems/bal.h"

namespace solver {
namespace {

using blockcrs::tools::BalProblem;

constexpr std::array kSolvers = {LinearSolver::kSchur, LinearSolver::kCgnr};

BalProblem Scene() { return blockcrs::tools::GenerateScene(12, 400, 2000, 1); }

double CostOf(const BalProblem& problem) {
  double cost = 0;
  for (const auto& [camera, point, x, y] : problem.observations) {
    std::array<double, 2> r{};
    blockcrs::tools::EvaluateBal(problem.camera(camera), problem.point(point),
                                 x, y, r.data());
    cost += (r[0] * r[0] + r[1] * r[1]) / 2;
  }
  return cost;
}

class BundleAdjustmentTest : public blockcrs::BackendTest {
 protected:
  double FinalCost(BalProblem problem, LinearSolver solver,
                   int iterations = 100) {
    return Solve(context(), {solver, iterations}, problem).final_cost;
  }

  void ExpectCeresCost(const std::string& name, double cost,
                       int iterations = 100) {
    const std::optional<std::string> path = blockcrs::DataFile(name);
    if (!path) GTEST_SKIP() << "BLOCKCRS_DATA has no " << name;
    const BalProblem problem = blockcrs::tools::ReadBal(*path);
    EXPECT_NEAR(FinalCost(problem, LinearSolver::kSchur, iterations), cost,
                1e-3 * cost);
    EXPECT_NEAR(FinalCost(problem, LinearSolver::kCgnr, iterations), cost,
                1e-2 * cost);
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(BundleAdjustmentTest);

TEST_P(BundleAdjustmentTest, ReachesCeresCostOnLadybug49) {
  ExpectCeresCost("bal/problem-49-7776-pre.txt", 1.334432e4);
}

TEST_P(BundleAdjustmentTest, ReachesCeresCostOnTrafalgar21) {
  ExpectCeresCost("bal/problem-21-11315-pre.txt", 3.037865e4);
}

TEST_P(BundleAdjustmentTest, ReachesCeresCostOnFinal93) {
  ExpectCeresCost("bal/problem-93-61203-pre.txt.bz2", 1.455451e5,
                  /*iterations=*/4);
}

// At the minimum, each degree of freedom left keeps half the noise's variance.
TEST_P(BundleAdjustmentTest, LeavesOnlyTheNoiseOfAGeneratedScene) {
  for (const LinearSolver solver : kSolvers) {
    BalProblem scene = Scene();
    const auto freedom =
        static_cast<double>(2 * scene.observations.size() -
                            scene.cameras.size() - scene.points.size());
    const double noise = blockcrs::tools::kScenePixelNoise;
    const double expected = freedom * noise * noise / 2;
    ASSERT_GT(CostOf(scene), 10 * expected);
    const Summary summary = Solve(context(), {solver}, scene);
    EXPECT_TRUE(summary.converged);
    EXPECT_NEAR(summary.final_cost, expected, 0.1 * expected);
    EXPECT_NEAR(CostOf(scene), summary.final_cost, 1e-9 * expected);
  }
}

TEST_P(BundleAdjustmentTest, GivesTheSameBitsOnEveryRun) {
  for (const LinearSolver solver : kSolvers) {
    BalProblem first = Scene();
    BalProblem second = Scene();
    Solve(context(), {solver, 4}, first);
    blockcrs::ContextOptions three_threads = options();
    three_threads.num_threads = 3;
    Solve(MakeContext(three_threads), {solver, 4}, second);
    EXPECT_EQ(first.cameras, second.cameras);
    EXPECT_EQ(first.points, second.points);
  }
}

TEST_P(BundleAdjustmentTest, TakesShuffledObservationsAndUnseenBlocks) {
  const double expected = FinalCost(Scene(), LinearSolver::kSchur);
  for (const LinearSolver solver : kSolvers) {
    BalProblem scene = Scene();
    std::ranges::shuffle(scene.observations, std::mt19937(2));
    scene.points.resize(scene.points.size() + 3, 7);
    scene.cameras.resize(scene.cameras.size() + 9, 7);
    EXPECT_NEAR(Solve(context(), {solver}, scene).final_cost, expected,
                1e-3 * expected);
    EXPECT_EQ(scene.points.back(), 7);
    EXPECT_EQ(scene.cameras.back(), 7);
  }
}

TEST_P(BundleAdjustmentTest, RejectsStepsThatRaiseTheCost) {
  BalProblem scene = Scene();
  for (double& coordinate : scene.points) coordinate *= -2;
  std::vector<double> costs;
  int rejections = 0;
  Options options;
  options.max_iterations = 20;
  options.on_iteration = [&](const Iteration& iteration) {
    costs.push_back(iteration.cost);
    rejections += iteration.accepted ? 0 : 1;
    return true;
  };
  Solve(context(), options, scene);
  EXPECT_GT(rejections, 0);
  EXPECT_TRUE(std::is_sorted(costs.rbegin(), costs.rend()));
  EXPECT_NEAR(CostOf(scene), costs.back(), 1e-9 * costs.back());
}

TEST_P(BundleAdjustmentTest, FitsNoObservationOrOneExactly) {
  for (const LinearSolver solver : kSolvers) {
    EXPECT_EQ(FinalCost({}, solver), 0);
    BalProblem scene = Scene();
    scene.observations.resize(1);
    EXPECT_LT(FinalCost(scene, solver), 1e-12);
  }
}

TEST_P(BundleAdjustmentTest, RefusesAPointInACamerasPlane) {
  BalProblem scene = {{0, 0, 0, 0, 0, 0, 1, 0, 0}, {1, 1, 0}, {{0, 0, 1, 1}}};
  EXPECT_THROW(Solve(context(), {}, scene), std::domain_error);
}

TEST_P(BundleAdjustmentTest, AllocatesNothingInAnIterationAndStopsWhenTold) {
  blockcrs::ContextOptions counted = options();
  const auto resource =
      std::make_shared<blockcrs::StatisticsResource>(counted.device_resource);
  counted.device_resource = resource;
  std::vector<int64_t> allocations;
  Options options;
  options.on_iteration = [&](const Iteration& iteration) {
    allocations.push_back(resource->statistics().allocations);
    return iteration.number < 2;
  };
  BalProblem scene = Scene();
  EXPECT_FALSE(Solve(MakeContext(counted), options, scene).converged);
  EXPECT_EQ(allocations, std::vector<int64_t>(3, allocations[0]));
}

}  // namespace
}  // namespace solver
