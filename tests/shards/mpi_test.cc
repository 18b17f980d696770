#include "blockcrs/sparse/interop/mpi.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/sparse/interop/product.h"
#include "blockcrs/sparse/shards.h"
#include "blockcrs/tests/context/fake_runtime.h"
#include "blockcrs/tests/context/helpers.h"
#include "blockcrs/tests/shards/ranks.h"
#include "blockcrs/tests/shards/stacking.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/shape.h"
#include "blockcrs/tests/support/shapes.h"

namespace blockcrs::test {
namespace {

// A bundle adjustment, and one with so few points that a third rank has none.
std::vector<Shape> Shapes() {
  return {EFirst(BundleShape(60, 5)), BundleShape(2, 4), RandomShape(3)};
}

Shard OwnShard(const Shape& shape) {
  return Sharding(ArraysOf(shape), Ranks(), shape.num_e_blocks).shard(Rank());
}

TEST(RanksTest, EachGetsADeviceByItsRankOnTheNode) {
  FakeRuntime machine(2);
  EXPECT_EQ(DeviceForRank(MPI_COMM_WORLD), Rank() % 2);
  EXPECT_EQ(DeviceForRank(MPI_COMM_SELF), 0);
  machine.count = 0;
  EXPECT_EQ(DeviceForRank(MPI_COMM_WORLD), std::nullopt);
  EXPECT_THROW(DeviceForRank(MPI_COMM_NULL), InvalidArgument);
}

TEST(RanksTest, OneOfThreeHasNoRowsOfTheSmallShape) {
  int empty = OwnShard(Shapes()[1]).row_block_sizes.empty() ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &empty, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(empty, std::max(Ranks() - 2, 0));
}

TEST(RanksTest, AStepsResultOrFailureReachesAll) {
  EXPECT_EQ(OnAllRanks(MPI_COMM_WORLD, Rank), Rank());
  const auto step = [] {
    if (IsLastRank()) throw Overflow("too many");
  };
  ExpectFailureOnTheLast<Overflow>([&] { OnAllRanks(MPI_COMM_WORLD, step); },
                                   "too many");
}

using MpiTest = BackendTest;
BLOCKCRS_INSTANTIATE_BACKENDS(MpiTest);

TEST_P(MpiTest, TheShardsStackToTheWhole) {
  for (const Shape& shape : Shapes()) {
    const std::vector<double> values = CountingValues(shape);
    const Shard shard = OwnShard(shape);
    const RankLayout own =
        MakeRankLayout(MPI_COMM_WORLD, context(), shard.arrays());
    EXPECT_EQ(own.first_row, shard.first_row);
    EXPECT_EQ(own.total_rows, Starts(shape.row_block_sizes).back());

    PartitionedCrs<double> ef(own.layout, shape.num_e_blocks);
    ef.Update(shard.ValuesFrom(values));
    const auto rows_of = [&](Selection selection) {
      return RowsOf(OracleCrs(shape, values, selection), own.first_row,
                    own.layout.num_rows());
    };
    EXPECT_TRUE(
        Matches(context(), ef.e(), rows_of(Selection::E(shape.num_e_blocks))));
    EXPECT_TRUE(
        Matches(context(), ef.f(), rows_of(Selection::F(shape.num_e_blocks))));
  }
}

TEST_P(MpiTest, NormsAndBlockDiagonalsAgreeWithEigen) {
  RankSum sum(MPI_COMM_WORLD, context());
  for (const Shape& shape : Shapes()) {
    const std::vector<double> values = RandomValues(shape);
    const Shard shard = OwnShard(shape);
    const BlockLayout layout(context(), shard.arrays());
    const Buffer<double> own = ToBuffer(context(), shard.ValuesFrom(values));
    const auto expect_total = [&](Span<const double> share, SumPart part) {
      const HostCrs expected = OracleSum(shape, values, {}, part);
      HostCrs actual = expected;
      std::ranges::fill(actual.values, -1.0);
      sum(share, actual.values);
      EXPECT_TRUE(Matches(actual, expected));
    };

    ColumnNorms<double> norms(layout);
    norms.Update(own);
    expect_total(norms.squared(), SumPart::kDiagonal);
    BlockDiagonal<double> blocks(layout);
    blocks.Update(own);
    expect_total({blocks.ref().values, blocks.ref().num_nonzeros},
                 SumPart::kBlockDiagonal);
  }
}

TEST_P(MpiTest, TheDiagonalIsAddedOnceAndTheTotalInverts) {
  RankSum sum(MPI_COMM_WORLD, context());
  const Shape shape = Shapes()[0];
  const std::vector<double> values = RandomValues(shape);
  const Shard shard = OwnShard(shape);
  const BlockLayout layout(context(), shard.arrays());
  const std::vector<double> d(layout.num_cols(), 2);
  BlockDiagonal<double> blocks(layout);
  blocks.Update(shard.ValuesFrom(values), d);
  if (Ranks() > 1) {
    std::vector<double> total(blocks.ref().num_nonzeros);
    EXPECT_THAT(
        [&] { sum({blocks.ref().values, blocks.ref().num_nonzeros}, total); },
        ThrowsWith<InvalidArgument>("include a diagonal D"));
  }
  sum(blocks, d);
  const HostCrs total = Download(context(), blocks.ref());
  EXPECT_TRUE(
      Matches(total, OracleSum(shape, values, {}, SumPart::kBlockDiagonal, d)));
  blocks.Invert();
  EXPECT_TRUE(Matches(context(), blocks.inverse(), OracleInverse(total)));
}

TEST_P(MpiTest, APointIsNeverSplitBetweenRanks) {
  // Observations by camera, as in some BAL files.
  Shape shape({3, 3, 3, 9, 9, 9}, 3);
  for (int32_t i = 0; i < 9; ++i) shape.Rows(2, {i % 3, 3 + (i / 3)});
  const auto make = [&](const Shard& shard) {
    MakeRankLayout(MPI_COMM_WORLD, context(), shard.arrays(),
                   shape.num_e_blocks);
  };
  EXPECT_NO_THROW(make(OwnShard(shape)));
  const Shard blind = Sharding(ArraysOf(shape), Ranks()).shard(Rank());
  if (Ranks() > 1) {
    EXPECT_THAT([&] { make(blind); },
                ThrowsWith<InvalidArgument>("E block 0 has rows on"));
  }
}

// Small integers, so that the answer is exact in any order.
TEST_P(MpiTest, TheTransposedProductAgreesWithEigen) {
  RankSum sum(MPI_COMM_WORLD, context());
  for (const Shape& shape : Shapes()) {
    const HostCrs whole = OracleCrs(shape);
    std::vector<double> y(whole.num_rows);
    std::vector<double> expected(whole.num_cols);
    for (int64_t r = 0; r < whole.num_rows; ++r) {
      y[r] = static_cast<double>((r % 7) - 3);
      for (int64_t k = whole.row_offsets[r]; k < whole.row_offsets[r + 1];
           ++k) {
        expected[whole.columns[k]] += whole.values[k] * y[r];
      }
    }

    const Shard shard = OwnShard(shape);
    Crs<double> j(BlockLayout(context(), shard.arrays()));
    j.Update(shard.ValuesFrom(CountingValues(shape)));
    const Buffer<double> own_y =
        ToBuffer(context(), Span(y).subspan(shard.first_row, j.ref().num_rows));
    Buffer<double> gradient(context(), whole.num_cols);
    Product<double>(context(), j.ref()).MultiplyTransposed(own_y, gradient);
    sum(gradient, gradient);
    EXPECT_EQ(ToHost(context(), gradient), expected);
  }
}

// The example in docs/mpi.md.
std::vector<double> ColumnNormsOfAll(const LayoutArrays& own_rows,
                                     const std::vector<double>& own_values) {
  MPI_Comm comm = MPI_COMM_WORLD;
  ContextOptions options;
  options.device = DeviceForRank(comm);
  const Context context =
      OnAllRanks(comm, [&] { return Context::Best(options); });
  const RankLayout own = MakeRankLayout(comm, context, own_rows);

  std::vector<double> squared_norms = OnAllRanks(comm, [&] {
    ColumnNorms<double> norms(own.layout);
    norms.Update(ToBuffer(context, own_values));
    return ToHost(context, norms.squared());
  });
  RankSum sum(comm, context);
  sum(squared_norms, squared_norms);
  return squared_norms;
}

TEST(RanksTest, TheExampleRuns) {
  const Shape shape = Shape({2}, 0).Rows(1, {0}, 3);
  const LayoutArrays whole = ArraysOf(shape);
  const std::vector<double> values = {1, 2, 3, 4, 5, 6};
  const Sharding sharding(whole, Ranks(), shape.num_e_blocks);
  const Shard shard = sharding.shard(Rank());
  const std::vector<double> own_values = shard.ValuesFrom(values);
  EXPECT_THAT(ColumnNormsOfAll(shard.arrays(), own_values),
              ::testing::ElementsAre(35, 56));
}

template <typename Scalar>
void ExpectSumsInRankOrder(const Context& context) {
  RankSum sum(MPI_COMM_WORLD, context);
  const auto term = [](int rank, int i) {
    return static_cast<Scalar>(std::sin(i + (1000.0 * rank)) *
                               std::pow(30, rank));
  };
  for (const int size : {1000, 0, 1, 2, 7}) {
    std::vector<Scalar> share;
    std::vector<Scalar> expected;
    for (int i = 0; i < size; ++i) {
      double total = 0;
      for (int rank = 0; rank < Ranks(); ++rank) total += term(rank, i);
      share.push_back(term(Rank(), i));
      expected.push_back(static_cast<Scalar>(total));
    }
    sum(share, share);
    EXPECT_TRUE(SameBits(share, expected));
  }
}

TEST_P(MpiTest, SumsAreInDoubleAndInRankOrder) {
  ExpectSumsInRankOrder<float>(context());
  ExpectSumsInRankOrder<double>(context());
}

TEST_P(MpiTest, ABadLayoutOnOneRankIsAnErrorOnAll) {
  const Shape good = Shape({2, 3}, 0).Rows(1, {0, 1});
  const Shape bad = Shape({2, 3}, 0).Rows(1, {0}).Rows(1, {1, 1});
  const auto make_with_last = [&](const Shape& last) {
    return [&] {
      MakeRankLayout(MPI_COMM_WORLD, context(),
                     ArraysOf(IsLastRank() ? last : good));
    };
  };
  ExpectFailureOnTheLast<InvalidLayout>(make_with_last(bad), "row block 1");
  if (Ranks() > 1) {
    ExpectFailureOnTheLast<InvalidArgument>(
        make_with_last(Shape({2, 4}, 0)),
        "column block 1 has size 4, but 3 on rank 0");
    EXPECT_THAT(make_with_last(Shape({2}, 0)),
                ThrowsWith<InvalidArgument>("column blocks: 1 and 2"));
  }
  EXPECT_NO_THROW(make_with_last(good)());
}

TEST_P(MpiTest, ABadSumOnOneRankIsAnErrorOnAll) {
  RankSum sum(MPI_COMM_WORLD, context());
  std::vector<double> two = {1, 2};
  std::vector<double> three = {1, 2, 3};
  std::vector<float> narrow = {1, 2};
  std::vector<double>& uneven = IsLastRank() ? three : two;
  ExpectFailureOnTheLast<InvalidArgument>([&] { sum(two, uneven); },
                                          "one size");
  if (Ranks() > 1) {
    EXPECT_THAT([&] { sum(uneven, uneven); },
                ThrowsWith<InvalidArgument>("size of a sum: 2 and 3"));
    EXPECT_THAT([&] { IsLastRank() ? sum(narrow, narrow) : sum(two, two); },
                ThrowsWith<InvalidArgument>("scalar type: 32 and 64"));
  }
  sum(two, two);
  EXPECT_THAT(two, ::testing::ElementsAre(Ranks(), 2 * Ranks()));
}

}  // namespace
}  // namespace blockcrs::test
