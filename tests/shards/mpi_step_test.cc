#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/sparse/interop/mpi.h"
#include "blockcrs/tests/shards/ranks.h"
#include "blockcrs/tests/shards/stacking.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/shapes.h"

namespace blockcrs::test {
namespace {

constexpr StepOptions kExact = {1e-13};

// A whole problem, and the rows of it that this rank holds. Those are dealt out
// by E block, or else one by one, and come last first. Of three ranks, the
// second has none.
struct Spread {
  explicit Spread(const Shape& from, bool by_e_block = true)
      : whole(from),
        own(whole.col_block_sizes, whole.num_e_blocks),
        values(RandomValues(whole)),
        residuals(RandomVector(Starts(whole.row_block_sizes).back(), 3)),
        d(Starts(whole.col_block_sizes).back(), 0.5),
        step(d.size()) {
    const std::vector<PlacedCell> cells = CellsOf(whole);
    const std::vector<int64_t> first_row = Starts(whole.row_block_sizes);
    for (int32_t r = whole.num_row_blocks() - 1; r >= 0; --r) {
      const std::vector<int32_t> blocks(
          whole.cell_col_blocks.begin() + whole.first_cell[r],
          whole.cell_col_blocks.begin() + whole.first_cell[r + 1]);
      const int32_t key =
          by_e_block && blocks[0] < whole.num_e_blocks ? blocks[0] : r;
      if (key % 2 * (Ranks() - 1) != Rank()) continue;
      own.Rows(whole.row_block_sizes[r], blocks);
      for (int64_t c = whole.first_cell[r]; c < whole.first_cell[r + 1]; ++c) {
        const auto first = values.begin() + cells[c].position;
        own_values.insert(own_values.end(), first, first + cells[c].size());
      }
      own_residuals.insert(own_residuals.end(),
                           residuals.begin() + first_row[r],
                           residuals.begin() + first_row[r + 1]);
    }
  }

  StepSolver Solver(const Context& context) const {
    return MakeRankStepSolver(
        MPI_COMM_WORLD, MakeRankLayout(MPI_COMM_WORLD, context, ArraysOf(own)),
        whole.num_e_blocks);
  }

  Shape whole, own;
  std::vector<double> values, residuals, own_values, own_residuals, d, step;
};

using MpiStepTest = BackendTest;
BLOCKCRS_INSTANTIATE_BACKENDS(MpiStepTest);

TEST_P(MpiStepTest, EqualsTheSingleStepOnEveryRank) {
  Shape poses = PoseShape(40);
  poses.num_e_blocks = 0;
  // A point that nobody sees, rows with no point, and blocks too wide for
  // bands.
  const Shape odd = Shape({3, 5, 3, 3, 40, 2}, 4)
                        .Rows(6, {0, 4, 5}, 2)
                        .Rows(6, {1, 5}, 2)
                        .Rows(3, {3})
                        .Rows(20, {4, 5}, 3);
  for (const Shape& shape : {BundleShape(60, 7), poses, odd}) {
    Spread spread(shape);
    auto& [whole, own_shape, values, residuals, own_values, own_residuals, d,
           step] = spread;
    const int32_t num_points = whole.num_e_blocks;
    const LayoutArrays own_rows = ArraysOf(own_shape);
    const Context& context = this->context();
    MPI_Comm comm = MPI_COMM_WORLD;

    const RankLayout own = MakeRankLayout(comm, context, own_rows);
    StepSolver solver = MakeRankStepSolver(comm, own, num_points);
    solver.Update(own_values, own_residuals);
    solver.WriteDamping(0.01, d);
    const StepResult result = solver.Solve(d, step, kExact);

    StepSolver single(BlockLayout(context, ArraysOf(whole)), num_points);
    single.Update(values, residuals);
    std::vector<double> expected(d.size());
    std::vector<double> single_d(d.size());
    single.WriteDamping(0.01, single_d);
    const double decrease =
        single.Solve(single_d, expected, kExact).predicted_decrease;
    EXPECT_EQ(result.status, StepStatus::kSmallResidual);
    EXPECT_TRUE(Matches(step, {expected, std::vector(d.size(), 1e-10)}));
    EXPECT_NEAR(result.predicted_decrease, decrease, 1e-12 * decrease);

    MPI_Bcast((expected = step).data(), static_cast<int>(step.size()),
              MPI_DOUBLE, 0, comm);
    EXPECT_TRUE(SameBits(step, expected));
  }
}

TEST_P(MpiStepTest, NeedsNoDampingForAnotherRanksPoints) {
  Spread spread(Shape({2, 2, 3}, 2).Rows(4, {0, 2}, 2).Rows(4, {1, 2}, 2));
  StepSolver solver = spread.Solver(context());
  solver.Update(spread.own_values, spread.own_residuals);
  EXPECT_EQ(solver.Solve({}, spread.step).status, StepStatus::kSmallResidual);
}

TEST_P(MpiStepTest, OneRanksBadNumbersGiveAllTheSameStatus) {
  // Point 1, on the last rank, has too few rows.
  Spread spread(Shape({2, 3, 2}, 2).Rows(9, {0, 2}).Rows(2, {1, 2}));
  StepSolver solver = spread.Solver(context());
  solver.Update(spread.own_values, spread.own_residuals);
  const StepResult result = solver.Solve({}, spread.step);
  EXPECT_EQ(result.status, StepStatus::kNotPositiveDefinite);
  EXPECT_EQ(result.failed_block, 1);
  EXPECT_TRUE(solver.Solve(spread.d, spread.step).converged());

  if (IsLastRank()) spread.own_values[0] = std::nan("");
  solver.Update(spread.own_values, spread.own_residuals);
  EXPECT_EQ(solver.Solve(spread.d, spread.step).status, StepStatus::kNotFinite);
  EXPECT_THAT(spread.step, ::testing::Each(0));
}

TEST_P(MpiStepTest, OneRanksErrorReachesAllAndARetryWorks) {
  Spread spread(BundleShape(20, 5));
  StepSolver solver = spread.Solver(context());
  const std::vector<double> one(1);
  ExpectFailureOnTheLast<InvalidArgument>(
      [&] {
        solver.Update(spread.own_values,
                      IsLastRank() ? one : spread.own_residuals);
      },
      "has 1 entries");
  solver.Update(spread.own_values, spread.own_residuals);
  ExpectFailureOnTheLast<InvalidArgument>(
      [&] { solver.Solve(IsLastRank() ? one : spread.d, spread.step); },
      "has 1 entries");
  EXPECT_TRUE(solver.Solve(spread.d, spread.step).converged());
}

// With one rank there is nothing to disagree on, and each of these must work.
TEST_P(MpiStepTest, RefusesWhatWouldMakeTheSumsWrong) {
  const auto expect = [](const auto& call, const char* words) {
    if (Ranks() == 1) return static_cast<void>(call());
    EXPECT_THAT(call, ThrowsWith<InvalidArgument>(words));
  };
  expect(
      [&] {
        Spread(BundleShape(20, 5), /*by_e_block=*/false).Solver(context());
      },
      "E block 0 has rows on 2 ranks");
  Spread spread(BundleShape(20, 5));
  StepSolver solver = spread.Solver(context());
  solver.Update(spread.own_values, spread.own_residuals);
  expect([&] { solver.Solve(spread.d, spread.step, {0, 0, 1 + Rank()}); },
         "the options");
  spread.d[7] += Rank();
  expect([&] { solver.Solve(spread.d, spread.step); }, "the diagonal");
  spread.whole.num_e_blocks -= Rank();
  expect([&] { spread.Solver(context()); }, "the number of E blocks");
}

}  // namespace
}  // namespace blockcrs::test
