// Sums whose terms are too many to list, or to sort at once.

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/kernels/normal/sum.h"
#include "blockcrs/tests/elimination/support.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

using internal::SumShape;

using TermsTest = ShapeTest;
BLOCKCRS_INSTANTIATE_SHAPES(TermsTest);

TEST_P(TermsTest, ANormalMatrixEqualsEigensUnderEachRule) {
  int turn = 0;
  bool any_unlisted = false;
  bool any_dense = false;
  ForEachShape([&](const Shape& whole) {
    const Shape shape = Trimmed(whole, /*one_e_cell=*/false);
    const BlockLayout layout = LayoutOf(shape);
    const std::vector<double> values = RandomValues(shape);
    for (const internal::TermRules& rules : EveryTermRule(context())) {
      ++turn;
      const bool lower = turn % 3 < 2;
      const bool from_crs = turn % 7 < 2;
      const Selection selection =
          Selection::F(turn % 11 < 3 ? shape.num_e_blocks : 0);
      SCOPED_TRACE(::testing::Message() << "turn " << turn);
      internal::Sum sum({{layout.impl(), selection},
                         lower ? SumShape::kLower : SumShape::kFull,
                         from_crs ? Reads::kCrs : Reads::kCells,
                         /*wide_index=*/false,
                         rules},
                        internal::WidthsOf<double, int32_t>());
      any_unlisted |= !sum.plan().terms.columns.words.empty();
      any_dense |= !sum.plan().terms.dense.empty();
      const Buffer<double> source = ToBuffer(
          context(),
          from_crs ? OracleCrs(shape, values, selection).values : values);
      sum.Update(source, {});
      ASSERT_TRUE(Matches(context(),
                          internal::RefOf<double, int32_t>(sum.storage()),
                          OracleSum(shape, values, selection,
                                    lower ? SumPart::kLower : SumPart::kFull)));
    }
  });
  EXPECT_EQ(any_unlisted, group() != ShapeGroup::kSmall);
  EXPECT_TRUE(any_dense);
}

using DenseRowTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(DenseRowTest);

// Each row has about half of the columns.
Shape HalfDense(int32_t rows, int32_t cols) {
  Shape shape(std::vector<int32_t>(cols, 1), 0);
  std::mt19937 random(rows);
  for (int32_t r = 0; r < rows; ++r) {
    std::vector<int32_t> cells;
    for (int32_t c = 0; c < cols; ++c) {
      if (random() % 2 == 0) cells.push_back(c);
    }
    shape.Rows(1, cells);
  }
  return shape;
}

TEST_P(DenseRowTest, MemoryDoesNotFollowTheProducts) {
  // A list of its 25 M products would take 250 MB, and sorting it 800.
  const Shape shape = HalfDense(5000, 200);
  const BlockLayout layout = LayoutOf(shape);
  const std::vector<double> values = RandomValues(shape);
  const size_t before = live_bytes();
  const size_t peak = PeakBytesOf([&] {
    NormalMatrix<double> normal(layout);
    EXPECT_LT(live_bytes() - before, 4 * values.size() * sizeof(double));
    normal.Update(values);
    EXPECT_TRUE(Matches(context(), normal.ref(),
                        OracleSum(shape, values, {}, SumPart::kLower)));
  });
  EXPECT_LT(peak, size_t{40} * internal::kFewTerms);
}

TEST_P(DenseRowTest, APriorOnThousandsOfPosesIsPlanned) {
  constexpr int32_t kPoses = 2900;
  std::vector<int32_t> cells(kPoses);
  std::iota(cells.begin(), cells.end(), 0);
  const BlockLayout layout = LayoutOf(
      Shape(std::vector<int32_t>(kPoses, 6), 0).Rows(6 * kPoses, cells));
  const size_t result = size_t{12} * (6 * kPoses) * (6 * kPoses + 1) / 2;
  const size_t bytes = NormalMatrix<double>::BytesNeeded(layout);
  EXPECT_GT(bytes, result);
  // A GPU keeps the row block's own product too.
  EXPECT_LT(bytes, context().is_cuda() ? 2 * result : result + result / 4);
}

TEST_P(DenseRowTest, TwoPriorsAddToOneAnotherAndToSmallRows) {
  std::vector<int32_t> cells((internal::kLeastDenseColumns / 6) + 3);
  std::iota(cells.begin(), cells.end(), 0);
  const auto last = static_cast<int32_t>(cells.size());
  Shape shape(std::vector<int32_t>(last + 1, 6), 0);
  shape.Rows(2, {0, last}).Rows(internal::kLeastDenseRows + 3, cells);
  cells.front() = last;
  shape.Rows(500, cells).Rows(40, {1, 5});
  const std::vector<double> values = RandomValues(shape);
  NormalMatrix<double> normal(LayoutOf(shape));
  normal.Update(values);
  EXPECT_TRUE(Matches(context(), normal.ref(),
                      OracleSum(shape, values, {}, SumPart::kLower)));
}

TEST_P(DenseRowTest, ASingularEBlockOfATallOneIsRefused) {
  constexpr int32_t kRows = 4096;
  const Shape shape =
      Shape({2, internal::kLeastDenseColumns}, 1).Rows(kRows, {0, 1});
  std::vector<double> values = RandomValues(shape);
  for (int32_t i = 0; i < 2 * kRows; ++i) values[i] = i % 2 == 0 ? 0.1 : 0.7;
  SchurMatrix<double> s(LayoutOf(shape), 1);
  EXPECT_THROW(s.Update(values), NotPositiveDefinite);
}

TEST_P(DenseRowTest, ManyRowsThatOverflowTogetherAreRefused) {
  // Each alone makes 0.8 G non-zeros.
  Shape shape(std::vector<int32_t>(6, 20000), 0);
  shape.Rows(1, {0, 1}).Rows(1, {2, 3}).Rows(1, {4, 5});
  const BlockLayout layout = LayoutOf(shape);
  EXPECT_LT(
      PeakBytesOf([&] {
        EXPECT_TRUE(Throws<Overflow>(
            [&] { const NormalMatrix<float> normal(layout); }, "use int64_t"));
      }),
      size_t{1} << 20);
}

}  // namespace
}  // namespace blockcrs::test
