#include "blockcrs/sparse/interop/ceres.h"

#include <ceres/cost_function.h>
#include <ceres/crs_matrix.h>
#include <ceres/evaluation_callback.h>
#include <ceres/loss_function.h>
#include <ceres/manifold.h>
#include <ceres/problem.h>
#include <ceres/sized_cost_function.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Property;
using ::testing::Throws;
using ::testing::ThrowsMessage;
using Options = ceres::Problem::EvaluateOptions;

// Residual i is the sum of sin((i + 1) x + k) over the kth number x of all the
// arguments. `hook` runs first, and says whether the evaluation succeeds.
class Sines final : public ceres::CostFunction {
 public:
  Sines(
      int num_residuals, std::vector<int32_t> sizes,
      std::function<bool()> hook = [] { return true; })
      : hook_(std::move(hook)) {
    set_num_residuals(num_residuals);
    *mutable_parameter_block_sizes() = std::move(sizes);
  }

  bool Evaluate(const double* const* arguments, double* residuals,
                double** jacobians) const override {
    if (!hook_()) return false;
    for (int i = 0; i < num_residuals(); ++i) {
      residuals[i] = 0;
      int k = 0;
      for (size_t a = 0; a < parameter_block_sizes().size(); ++a) {
        const int size = parameter_block_sizes()[a];
        for (int j = 0; j < size; ++j) {
          const double angle = (i + 1) * arguments[a][j] + k++;
          residuals[i] += std::sin(angle);
          if (jacobians == nullptr || jacobians[a] == nullptr) continue;
          jacobians[a][i * size + j] = (i + 1) * std::cos(angle);
        }
      }
    }
    return true;
  }

 private:
  std::function<bool()> hook_;
};

// Blocks of four numbers, added out of address order. Some are constant, some
// lie on a manifold (one kind of which has no tangent at all), and some are
// unused. Residual blocks take them in any order, and some have a loss.
struct RandomProblem {
  explicit RandomProblem(int seed) : random(seed) {
    for (std::array<double, 4>& block : storage) blocks.push_back(block.data());
    Move();
    std::ranges::shuffle(blocks, random);
    for (double* block : blocks) {
      problem.AddParameterBlock(block, 4, RandomManifold());
      if (random() % 4 == 0) problem.SetParameterBlockConstant(block);
    }
    std::vector<double*> used(blocks.begin() + 2, blocks.end());
    for (int r = 0; r < 200; ++r) {
      std::ranges::shuffle(used, random);
      const int count = 1 + static_cast<int>(random() % 4);
      problem.AddResidualBlock(new Sines(1 + static_cast<int>(random() % 3),
                                         std::vector<int32_t>(count, 4)),
                               RandomLoss(), used.data(), count);
    }
  }

  ceres::Manifold* RandomManifold() {
    switch (random() % 6) {
      case 0:
        return new ceres::QuaternionManifold;
      case 1:
        return new ceres::SubsetManifold(4, {0, 2});
      case 2:
        return new ceres::SubsetManifold(4, {0, 1, 2, 3});
      default:
        return nullptr;
    }
  }

  ceres::LossFunction* RandomLoss() {
    switch (random() % 3) {
      case 0:
        return new ceres::HuberLoss(0.5);
      case 1:  // Convex, so that Ceres corrects for its curvature.
        return new ceres::TolerantLoss(2, 1);
      default:
        return nullptr;
    }
  }

  void Move() {
    for (std::array<double, 4>& block : storage) {
      for (double& x : block) x = std::normal_distribution<double>()(random);
    }
  }

  std::mt19937 random;
  std::array<std::array<double, 4>, 20> storage{};
  std::vector<double*> blocks;  // In the order added.
  ceres::Problem problem;
};

class CeresTest : public BackendTest {
 protected:
  void ExpectEqual(CrsRef<double> actual, const ceres::CRSMatrix& expected) {
    EXPECT_EQ(actual.num_rows, expected.num_rows);
    EXPECT_EQ(actual.num_cols, expected.num_cols);
    EXPECT_EQ(ToHost(context(), Span(actual.row_offsets, actual.num_rows + 1)),
              expected.rows);
    // Ceres pads these two arrays.
    const auto entries = [&](auto array) {
      array.resize(expected.rows.back());
      return array;
    };
    EXPECT_EQ(ToHost(context(), Span(actual.columns, actual.num_nonzeros)),
              entries(expected.cols));
    EXPECT_EQ(ToHost(context(), Span(actual.values, actual.num_nonzeros)),
              entries(expected.values));
  }

  void ExpectEqualsEvaluate(CeresJacobian& jacobian, ceres::Problem& problem,
                            const Options& options) {
    const double cost = jacobian.Evaluate();
    Crs<double> j(jacobian.layout());
    j.Update(jacobian.values());

    double expected_cost = 0;
    std::vector<double> residuals;
    ceres::CRSMatrix expected;
    ASSERT_TRUE(problem.Evaluate(options, &expected_cost, &residuals, nullptr,
                                 &expected));
    ExpectEqual(j.ref(), expected);
    EXPECT_EQ(ToHost(context(), jacobian.residuals()), residuals);
    EXPECT_NEAR(cost, expected_cost, 1e-13 * expected_cost);
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(CeresTest);

TEST_P(CeresTest, EqualsEvaluateAtEachNewPoint) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    RandomProblem random(seed);
    Options options;
    options.apply_loss_function = seed % 2 == 0;
    options.num_threads = 1 + seed % 3;
    CeresJacobian jacobian(context(), random.problem, {}, options);
    options.parameter_blocks = jacobian.options().parameter_blocks;
    EXPECT_EQ(jacobian.layout().num_col_blocks(), random.blocks.size());
    ExpectEqualsEvaluate(jacobian, random.problem, options);
    random.Move();
    ExpectEqualsEvaluate(jacobian, random.problem, options);
  }
}

TEST_P(CeresTest, GivesTheSameCostOnAnyThreads) {
  const RandomProblem random(3);
  const double first = CeresJacobian(context(), random.problem).Evaluate();
  Options options;
  for (options.num_threads = 2; options.num_threads < 8; ++options.num_threads)
    EXPECT_EQ(CeresJacobian(context(), random.problem, {}, options).Evaluate(),
              first);
}

TEST_P(CeresTest, GivesTheCostAloneAndLeavesTheArrays) {
  RandomProblem random(3);
  CeresJacobian jacobian(context(), random.problem);
  const double before = jacobian.Evaluate();
  const std::vector<double> values = ToHost(context(), jacobian.values());
  const std::vector<double> residuals = ToHost(context(), jacobian.residuals());
  random.Move();
  const double cost = jacobian.EvaluateCost();
  EXPECT_NE(cost, before);
  EXPECT_EQ(ToHost(context(), jacobian.values()), values);
  EXPECT_EQ(ToHost(context(), jacobian.residuals()), residuals);
  EXPECT_NEAR(cost, jacobian.Evaluate(), 1e-13 * cost);
}

TEST_P(CeresTest, TakesSubsetsInTheCallersOrder) {
  RandomProblem random(1);
  Options options;
  options.parameter_blocks.assign(random.blocks.rbegin() + 5,
                                  random.blocks.rend());
  random.problem.GetResidualBlocks(&options.residual_blocks);
  std::ranges::reverse(options.residual_blocks);
  options.residual_blocks.resize(50);
  CeresJacobian jacobian(context(), random.problem, {}, options);
  ExpectEqualsEvaluate(jacobian, random.problem, options);
}

TEST_P(CeresTest, SplitsAtTheCallersEBlocks) {
  RandomProblem random(2);
  const std::vector<double*> e_blocks(random.blocks.rbegin(),
                                      random.blocks.rbegin() + 8);
  Options options;
  options.parameter_blocks = random.blocks;
  CeresJacobian jacobian(context(), random.problem, e_blocks, options);
  ExpectEqualsEvaluate(jacobian, random.problem, jacobian.options());

  PartitionedCrs<double> ef(jacobian.layout(), jacobian.num_e_blocks());
  ef.Update(jacobian.values());
  const auto expect_part = [&](CrsRef<double> part, const auto& blocks) {
    options.parameter_blocks = blocks;
    ceres::CRSMatrix expected;
    ASSERT_TRUE(
        random.problem.Evaluate(options, nullptr, nullptr, nullptr, &expected));
    EXPECT_GT(part.num_nonzeros, 0);
    ExpectEqual(part, expected);
  };
  expect_part(ef.e(), e_blocks);
  expect_part(ef.f(),
              std::vector(random.blocks.begin(), random.blocks.end() - 8));
}

// With no AddParameterBlock, first use is also Problem::Evaluate's order.
TEST_P(CeresTest, OrdersColumnsByFirstUseAndNotByAddress) {
  std::array<double, 3> x = {1, 2, 3};
  ceres::Problem problem;
  problem.AddResidualBlock(new Sines(2, {1, 1}), nullptr, &x[2], x.data());
  problem.AddResidualBlock(new Sines(1, {1, 1}), nullptr, &x[1], &x[2]);
  CeresJacobian jacobian(context(), problem);
  EXPECT_THAT(jacobian.options().parameter_blocks,
              ElementsAre(&x[2], x.data(), &x[1]));
  ExpectEqualsEvaluate(jacobian, problem, {});
}

TEST_P(CeresTest, TakesProblemsWithNoCells) {
  double x = 1;
  ceres::Problem problem;
  CeresJacobian empty(context(), problem);
  EXPECT_EQ(empty.Evaluate(), 0);
  EXPECT_EQ(empty.layout().num_rows(), 0);

  problem.AddResidualBlock(new Sines(2, {1}), nullptr, &x);
  problem.SetParameterBlockConstant(&x);
  CeresJacobian constant(context(), problem, {&x});
  ExpectEqualsEvaluate(constant, problem, {});
}

TEST_P(CeresTest, CallsTheEvaluationCallbackOnceAndFirst) {
  struct Callback final : ceres::EvaluationCallback {
    void PrepareForEvaluation(bool jacobians, bool new_point) override {
      calls.emplace_back(jacobians, new_point);
    }
    std::vector<std::pair<bool, bool>> calls;
  } callback;
  ceres::Problem::Options problem_options;
  problem_options.evaluation_callback = &callback;
  ceres::Problem problem(problem_options);
  double x = 1;
  for (int r = 0; r < 20; ++r) {
    problem.AddResidualBlock(
        new Sines(1, {1}, [&] { return !callback.calls.empty(); }), nullptr,
        &x);
  }
  Options options;
  options.num_threads = 2;
  CeresJacobian(context(), problem, {}, options).Evaluate();
  EXPECT_THAT(callback.calls, ElementsAre(std::pair(true, true)));
}

TEST_P(CeresTest, ReportsTheFirstFailureAndRecovers) {
  double x = 1;
  double y = 1;
  std::function<bool()> hook = [] { return false; };
  ceres::Problem problem;
  for (int r = 0; r < 20; ++r) {
    problem.AddResidualBlock(
        new Sines(1, {1}, [&, r] { return r < 7 || hook(); }), nullptr,
        r == 3 ? &y : &x);
  }
  Options options;
  options.num_threads = 2;
  CeresJacobian jacobian(context(), problem, {}, options);
  const auto evaluate = [&] { jacobian.Evaluate(); };
  const auto failure_at = [](int64_t row_block) {
    return Throws<EvaluationFailed>(
        Property(&EvaluationFailed::row_block, row_block));
  };
  EXPECT_THAT(evaluate, failure_at(7));
  hook = []() -> bool { throw std::range_error("the user's own"); };
  EXPECT_THAT(evaluate, Throws<std::range_error>());
  hook = [] { return true; };
  y = std::numeric_limits<double>::quiet_NaN();
  EXPECT_THAT(evaluate, failure_at(3));
  y = 2;
  ExpectEqualsEvaluate(jacobian, problem, options);
}

TEST_P(CeresTest, ADerivativeThatIsLeftUnsetIsAFailure) {
  struct Forgetful final : ceres::SizedCostFunction<1, 2> {
    bool Evaluate(const double* const* x, double* residuals,
                  double** jacobians) const override {
      residuals[0] = x[0][0];
      if (jacobians != nullptr && jacobians[0] != nullptr) jacobians[0][0] = 1;
      return true;
    }
  };
  std::array<double, 2> x = {1, 2};
  ceres::Problem problem;
  problem.AddResidualBlock(new Forgetful, nullptr, x.data());
  CeresJacobian jacobian(context(), problem);
  EXPECT_THROW(jacobian.Evaluate(), EvaluationFailed);
}

TEST_P(CeresTest, RefusesWhatWouldAbortCeres) {
  RandomProblem random(3);
  RandomProblem other(4);
  double* const own = random.blocks[0];
  double* const foreign = other.blocks[0];
  const auto expect_refusal = [&](const std::vector<double*>& e_blocks,
                                  const Options& options, const char* text) {
    EXPECT_THAT(
        [&] { CeresJacobian(context(), random.problem, e_blocks, options); },
        ThrowsMessage<InvalidArgument>(HasSubstr(text)));
  };
  expect_refusal({own, foreign}, {}, "e_blocks[1] is not a block");
  expect_refusal({own, own}, {}, "e_blocks[1] is listed twice");
  expect_refusal({}, {{foreign}}, "parameter_blocks[0] is not a block");
  expect_refusal({}, {{own, own}}, "parameter_blocks[1] is listed twice");
  expect_refusal({own}, {{random.blocks[1]}}, "e_blocks[0] is not among");
  expect_refusal({}, {{}, {}, true, 0}, "num_threads");
  Options options;
  other.problem.GetResidualBlocks(&options.residual_blocks);
  expect_refusal({}, options, "residual_blocks[0] is not a block");
}

TEST_P(CeresTest, NoticesARemovedBlock) {
  RandomProblem random(5);
  CeresJacobian jacobian(context(), random.problem);
  random.problem.RemoveResidualBlock(jacobian.options().residual_blocks[9]);
  EXPECT_THAT([&] { jacobian.Evaluate(); },
              ThrowsMessage<InvalidArgument>(HasSubstr("gained or lost")));
}

TEST_P(CeresTest, NoticesEveryChangeButThatOfValues) {
  std::array<double, 4> x = {1, 0, 0, 0};
  std::array<double, 4> y = x;
  double z = 1;  // Not in the first row block.
  using Change = std::function<void(ceres::Problem&, ceres::ResidualBlockId)>;
  const auto swap_for = [](int num_residuals, double* argument) {
    return [=](ceres::Problem& problem, ceres::ResidualBlockId last) {
      problem.RemoveResidualBlock(last);
      problem.AddResidualBlock(new Sines(num_residuals, {4}), nullptr,
                               argument);
    };
  };
  for (const Change& change : std::vector<Change>{
           [&](ceres::Problem& p, auto) {
             p.SetParameterBlockConstant(x.data());
           },
           [&](ceres::Problem& p, auto) {
             p.SetParameterBlockVariable(y.data());
           },
           [&](ceres::Problem& p, auto) {
             p.SetManifold(x.data(), new ceres::QuaternionManifold);
           },
           swap_for(3, x.data()),
           swap_for(2, y.data()),
           [&](ceres::Problem& p, auto) { p.SetParameterBlockConstant(&z); },
           [&](ceres::Problem& p, auto) {
             p.SetManifold(&z, new ceres::EuclideanManifold<1>);
           },
       }) {
    ceres::Problem problem;
    problem.AddResidualBlock(new Sines(1, {4, 4}), nullptr, x.data(), y.data());
    problem.AddResidualBlock(new Sines(1, {1}), nullptr, &z);
    ceres::ResidualBlockId last =
        problem.AddResidualBlock(new Sines(2, {4}), nullptr, x.data());
    problem.SetParameterBlockConstant(y.data());
    CeresJacobian jacobian(context(), problem);
    jacobian.Evaluate();
    change(problem, last);
    EXPECT_THAT(
        [&] { jacobian.Evaluate(); },
        ThrowsMessage<InvalidArgument>(HasSubstr("since its CeresJacobian")));
  }
}

TEST_P(CeresTest, AManifoldThatFailsIsAnErrorAndNoAbort) {
  double other = 1;
  std::array<double, 4> x = {1, 0, 0, 0};
  ceres::Problem problem;
  problem.AddResidualBlock(new Sines(1, {1}), nullptr, &other);
  problem.AddResidualBlock(new Sines(1, {4}), nullptr, x.data());
  problem.SetManifold(x.data(), new ceres::QuaternionManifold);
  CeresJacobian jacobian(context(), problem);
  x[1] = std::numeric_limits<double>::quiet_NaN();
  const auto failure =
      Throws<EvaluationFailed>(Property(&EvaluationFailed::row_block, 1));
  EXPECT_THAT([&] { jacobian.Evaluate(); }, failure);
  EXPECT_THAT([&] { CeresJacobian(context(), problem); }, failure);
  x[1] = 0;
  ExpectEqualsEvaluate(jacobian, problem, {});
}

}  // namespace
}  // namespace blockcrs
