#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/kernels/products/weigh.h"
#include "blockcrs/tests/products/tile_rules.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

using ::testing::ElementsAre;

// A taller row block's matrix would be too large for a test.
constexpr int32_t kTallestWithMatrix = 1000;

// Random weights of the kinds whose bits are in `kinds`.
struct HostWeights {
  HostWeights(const Shape& shape, int kinds) {
    int64_t entries = 0;
    for (const int64_t height : shape.row_block_sizes) {
      entries += height * height;
      if (height > kTallestWithMatrix) kinds &= ~2;
    }
    if ((kinds & 1) != 0) factors = RandomVector(shape.num_row_blocks(), 2);
    if ((kinds & 2) != 0) matrices = RandomVector(entries, 3);
    if ((kinds & 4) != 0)
      scale = RandomVector(Starts(shape.col_block_sizes).back(), 4);
  }

  // weigh(weights, in, out) must give Eigen's result, in place and not.
  template <typename Scalar, typename Weigh>
  void Check(const Context& context, const Shape& shape, bool of_rows,
             const Weigh& weigh) const {
    const std::vector<Scalar> host = Cast<Scalar>(
        of_rows ? RandomVector(Starts(shape.row_block_sizes).back(), 1)
                : RandomValues(shape));
    HostVector expected = OracleWeighted(shape, Cast<double>(host), of_rows,
                                         factors, matrices, scale);
    // A tall row block is stored once on the way.
    for (double& tolerance : expected.tolerances)
      tolerance *= std::numeric_limits<Scalar>::epsilon() /
                   std::numeric_limits<double>::epsilon();
    const auto place = [&](const std::vector<double>& array) {
      return ToBuffer(context, Cast<Scalar>(array));
    };
    Buffer<Scalar> in = ToBuffer(context, host);
    Buffer<Scalar> out = place(
        std::vector(host.size(), std::numeric_limits<double>::quiet_NaN()));
    for (Buffer<Scalar>* target : {&out, &in}) {
      weigh(Weights{place(factors), place(matrices), place(scale)}, in,
            *target);
      ASSERT_TRUE(Matches(ToHost(context, *target), expected))
          << (target == &in ? "in place" : "apart");
    }
  }

  std::vector<double> factors;
  std::vector<double> matrices;
  std::vector<double> scale;
};

using WeightTest = ShapeTest;
BLOCKCRS_INSTANTIATE_SHAPES(WeightTest);

TEST_P(WeightTest, EqualsEigenForEachKind) {
  ForEachShape([&](const Shape& shape) {
    const BlockLayout layout = LayoutOf(shape);
    for (const int kinds : {0, 1, 2, 4, 7}) {
      SCOPED_TRACE(::testing::Message() << "kinds " << kinds);
      const HostWeights weights(shape, kinds);
      Weigher weigher(layout, weights.matrices.empty() ? RowMatrices::kNo
                                                       : RowMatrices::kYes);
      const auto values = [&](const Weights& w, ValueSpan in,
                              MutableValueSpan out) {
        weigher.WeighValues(w, in, out);
      };
      const auto residuals = [&](const Weights& w, ValueSpan in,
                                 MutableValueSpan out) {
        weigher.WeighResiduals(w, in, out);
      };
      weights.Check<double>(context(), shape, false, values);
      weights.Check<float>(context(), shape, false, values);
      weights.Check<double>(context(), shape, true, residuals);
      weights.Check<float>(context(), shape, true, residuals);
    }
  });
}

TEST_P(WeightTest, EqualsEigenUnderEachTileRule) {
  ForEachShape([&](const Shape& shape) {
    const BlockLayout layout = LayoutOf(shape);
    for (const int kinds : {5, 7}) {
      const HostWeights weights(shape, kinds);
      for (const internal::TileRules& rules :
           EveryTileRule(context(), !weights.matrices.empty())) {
        SCOPED_TRACE(::testing::Message()
                     << "kinds " << kinds << ", " << rules.bytes
                     << (rules.staged ? " bytes, staged" : " bytes"));
        internal::WeightPlan plan(layout.impl(), rules.with_matrices, &rules);
        const auto weigh = [&](const Weights& w, ValueSpan in,
                               MutableValueSpan out) {
          plan.WeighValues(w, in, out);
        };
        weights.Check<double>(context(), shape, false, weigh);
        weights.Check<float>(context(), shape, false, weigh);
      }
    }
  });
}

using WeigherTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(WeigherTest);

TEST_P(WeigherTest, TakesHostArraysAndLeavesGapsAlone) {
  Weigher weigher(LayoutOf(At({1}, Shape({1}, 0).Rows(2, {0}))),
                  RowMatrices::kYes);
  const std::vector<double> swap = {0, 1, 1, 0};
  std::vector<double> out = {7, 7, 7, 7};
  weigher.WeighValues({std::vector{10.0}, swap}, std::vector{1.0, 2.0, 3.0},
                      out);
  EXPECT_THAT(out, ElementsAre(7, 30, 20, 7));
  weigher.WeighValues({{}, swap}, out, out);
  EXPECT_THAT(out, ElementsAre(7, 20, 30, 7));
}

TEST_P(WeigherTest, KnowsItsPeakAndThenAllocatesNothing) {
  const BlockLayout layout = LayoutOf(Shape({300}, 0).Rows(40, {0}));
  const size_t needed = Weigher::BytesNeeded(layout, RowMatrices::kYes);
  EXPECT_EQ(
      PeakBytesOf([&] { const Weigher weigher(layout, RowMatrices::kYes); }),
      needed);
  Weigher weigher(layout, RowMatrices::kYes);
  const Buffer<double> matrix = ToBuffer(context(), RandomVector(1600, 1));
  Buffer<double> values = ToBuffer(context(), RandomVector(12000, 2));
  EXPECT_EQ(
      PeakBytesOf([&] { weigher.WeighValues({{}, matrix}, values, values); }),
      0);
}

TEST_P(WeigherTest, KeepsToDoubleInATallRowBlockOfFloats) {
  constexpr int kHeight = internal::kDicedHeight + 1;
  std::vector<double> matrix(size_t{kHeight} * kHeight);
  for (size_t i = 0; i < matrix.size(); i += kHeight + 1) matrix[i] = 0x1p-40;
  std::vector<float> values(kHeight, 1e30F);
  Weigher(LayoutOf(Shape({1}, 0).Rows(kHeight, {0})), RowMatrices::kYes)
      .WeighValues({std::vector{0x1p40}, matrix}, values, values);
  EXPECT_THAT(values, ::testing::Each(1e30F));
}

TEST_P(WeigherTest, RefusesWrongArgumentsBeforeWriting) {
  Weigher weigher(LayoutOf(Shape({2}, 0).Rows(2, {0})));
  std::vector<double> array = {1, 2, 3, 4, 5};
  const Span<double> low(array.data(), 4);
  const Span<double> high(array.data() + 1, 4);
  const std::vector<double> four(4);
  std::vector<float> narrow(4);
  const auto refused = [&](const Weights& weights, ValueSpan in,
                           MutableValueSpan out, const char* words) {
    return Throws<InvalidArgument>(
        [&] { weigher.WeighValues(weights, in, out); }, words);
  };
  EXPECT_TRUE(
      refused({four}, low, low, "row_factors has 4 entries, but needs 1"));
  EXPECT_TRUE(refused({{}, four}, low, low, "RowMatrices::kYes"));
  EXPECT_TRUE(refused({{}, {}, four}, low, low, "column_scale has 4"));
  EXPECT_TRUE(refused({}, low, high, "overlap"));
  EXPECT_TRUE(refused({}, low, narrow, "one scalar type"));
  EXPECT_TRUE(refused({}, low.subspan(0, 3), low, "only 3 values"));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { weigher.WeighResiduals({}, low, low); }, "needs 2"));
  EXPECT_THAT(array, ElementsAre(1, 2, 3, 4, 5));
}

}  // namespace
}  // namespace blockcrs::test
