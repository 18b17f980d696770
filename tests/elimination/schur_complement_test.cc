#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/kernels/step/schur_operator.h"
#include "blockcrs/tests/elimination/support.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

// What Eigen says of a shape, for a whole x and the b that it solves.
struct Expected {
  Expected(const Shape& shape, const std::vector<double>& values)
      : d(Damping(shape)),
        x(RandomVector(std::ssize(d), 2)),
        b(OracleProduct(OracleSum(shape, values, {}, SumPart::kFull, d), {x})
              .values) {
    const std::vector<int64_t> starts = Starts(shape.col_block_sizes);
    const int64_t e_cols = starts[shape.num_e_blocks];
    const double tolerance = 1e-12 * ScaleOf(b);
    x_f.assign(x.begin() + e_cols, x.end());
    x_e = Near({x.begin(), x.begin() + e_cols}, tolerance);
    const HostCrs s = OracleSchur(shape, values, d, SumPart::kFull);
    product = Near(OracleProduct(s, {x_f}).values, tolerance);
    for (int32_t block = shape.num_e_blocks; block < shape.num_col_blocks();
         ++block) {
      const int64_t first = starts[block] - e_cols;
      const int64_t end = starts[block + 1] - e_cols;
      const size_t start = blocks.values.size();
      blocks.values.resize(start + ((end - first) * (end - first)));
      blocks.tolerances.resize(blocks.values.size());
      for (int64_t i = first; i < end; ++i) {
        for (int64_t k = s.row_offsets[i]; k < s.row_offsets[i + 1]; ++k) {
          if (s.columns[k] < first || s.columns[k] >= end) continue;
          const size_t at =
              start + ((i - first) * (end - first)) + s.columns[k] - first;
          blocks.values[at] = s.values[k];
          blocks.tolerances[at] = s.tolerances[k];
        }
      }
    }
  }

  std::vector<double> d, x, b, x_f;
  HostVector x_e, product, blocks;
};

void ExpectRight(const BlockLayout& layout, const Shape& shape) {
  const std::vector<double> values = RandomValues(shape);
  const Expected expected(shape, values);
  SchurComplement s(layout, shape.num_e_blocks);
  s.Update(values, Damping(shape, 8));
  s.SetDiagonal(expected.d);
  std::vector<double> y(s.num_f_cols());
  s.Multiply(expected.x_f, y);
  ASSERT_TRUE(Matches(y, expected.product));
  std::vector<double> blocks(s.num_block_entries());
  s.WriteDiagonalBlocks(blocks);
  ASSERT_TRUE(Matches(blocks, expected.blocks));
  std::vector<double> reduced(y.size());
  s.ReducedRhs(expected.b, reduced);
  ASSERT_TRUE(Matches(reduced, expected.product));
  std::vector<double> x_e(s.num_e_cols());
  s.BackSubstitute(expected.b, expected.x_f, x_e);
  ASSERT_TRUE(Matches(x_e, expected.x_e));
}

// With floats for the values and x, and with the results that only a step
// needs.
void ExpectRight(internal::SchurOperator& s, const Shape& shape) {
  const Context& context = s.context();
  const std::vector<double> values =
      Cast<double>(Cast<float>(RandomValues(shape)));
  const Expected expected(shape, values);
  const Buffer<float> j = ToBuffer(context, Cast<float>(values));
  const Buffer<float> x_f = ToBuffer(context, Cast<float>(expected.x_f));
  const Buffer<double> d = ToBuffer(context, expected.d);
  const Buffer<double> b = ToBuffer(context, expected.b);
  const Span<const double> d_f =
      d.span().subspan(s.num_e_cols(), s.num_f_cols());
  Buffer<double> all(context, d.size());
  s.SetValues(j, all);
  const HostCrs norms = OracleSum(shape, values, {}, SumPart::kDiagonal);
  ASSERT_TRUE(Matches(ToHost(context, all), {norms.values, norms.tolerances}));
  const std::vector<double> r =
      RandomVector(Starts(shape.row_block_sizes).back(), 3);
  s.Gradient(ToBuffer(context, r), all);
  ASSERT_TRUE(Matches(
      ToHost(context, all),
      OracleProduct(OracleCrs(shape, values, Selection().Transposed()), {r})));

  s.Eliminate(d);
  Buffer<double> y(context, s.num_f_cols());
  s.Multiply(x_f, y, d_f, nullptr);
  ASSERT_TRUE(Matches(ToHost(context, y), expected.product));
  Buffer<double> lower(context, s.f_blocks().num_entries());
  Buffer<double> blocks(context, lower.size());
  s.DiagonalBlocks(lower);
  internal::WriteWholeBlocks(s.f_blocks(), lower.data(), d_f, blocks);
  ASSERT_TRUE(Matches(ToHost(context, blocks), expected.blocks));
  Buffer<double> reduced(context, y.size());
  s.ReducedRhs(b, reduced);
  ASSERT_TRUE(Matches(ToHost(context, reduced), expected.product));
  Buffer<double> x_e(context, s.num_e_cols());
  s.BackSubstitute(b, x_f, x_e);
  ASSERT_TRUE(Matches(ToHost(context, x_e), expected.x_e));
}

// One band of large tiles; several of small ones; and many, with most tiles too
// large for a team's memory.
std::vector<internal::BandRules> EveryBandRule(const Context& context) {
  return {{internal::BandRules::For(context).tile_bytes, 1, 1},
          {4096, 3, 1},
          {512, 50, 1}};
}

using ComplementShapeTest = ShapeTest;
BLOCKCRS_INSTANTIATE_SHAPES(ComplementShapeTest);

TEST_P(ComplementShapeTest, EqualsEigen) {
  ForEachShape([&](const Shape& whole) {
    const Shape shape = Trimmed(Narrowed(whole, kModestWidth, kModestWidth),
                                /*one_e_cell=*/true);
    ExpectRight(LayoutOf(shape), shape);
  });
}

TEST_P(ComplementShapeTest, EqualsEigenInBandsAndFromSums) {
  size_t turn = 0;
  const std::vector<internal::BandRules> rules = EveryBandRule(context());
  ForEachShape([&](const Shape& whole) {
    const Shape shape =
        Trimmed(Narrowed(whole, internal::kWidestTrack, internal::kWidestStrip),
                /*one_e_cell=*/true);
    const BlockLayout layout = LayoutOf(shape);
    const auto banded = internal::SchurInBands(
        layout.impl(), shape.num_e_blocks, rules[turn++ % rules.size()]);
    ASSERT_NE(banded, nullptr);
    ExpectRight(*banded, shape);
    if (turn % 2 == 0)
      ExpectRight(*internal::SchurFromSums(layout.impl(), shape.num_e_blocks),
                  shape);
  });
}

using ComplementTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(ComplementTest);

// Every observation has the lens. Tracks have 1 to 40 of them, and their rows
// are dealt out in turn.
Shape SharedLens() {
  std::vector<int32_t> widths(40, 3);
  widths.insert(widths.end(), {6, 6, 6, 6, 6, 4});
  Shape shape(widths, 40);
  for (int32_t turn = 0; turn < 40; ++turn) {
    for (int32_t point = turn; point < 40; ++point)
      shape.Rows(2, {point, 40 + ((point + turn) % 5), 45});
    shape.Rows(5, {40 + (turn % 5), 45});
  }
  return shape;
}

// On average, but never in fact, each slice is a point and a camera of 9.
Shape AlmostRegular() {
  return Shape({3, 3, 8, 10, 9, 9}, 2)
      .Rows(2, {0, 2})
      .Rows(2, {0, 3})
      .Rows(2, {1})
      .Rows(2, {1, 4, 5});
}

TEST_P(ComplementTest, TakesWhatRealProblemsHaveUnderEachRule) {
  for (const Shape& shape :
       {Rig(), SharedLens(), ColumnMajor(Shuffled(3, SharedLens())),
        EFirst(BundleShape(700, 9)), Narrowed(BundleShape(100, 9), 3, 6),
        AlmostRegular()}) {
    const BlockLayout layout = LayoutOf(shape);
    ExpectRight(layout, shape);
    for (const internal::BandRules& rules : EveryBandRule(context()))
      ExpectRight(
          *internal::SchurInBands(layout.impl(), shape.num_e_blocks, rules),
          shape);
  }
}

TEST_P(ComplementTest, TakesTracksAndBlocksOnEitherSideOfWhatBandsDo) {
  const auto track = [](int32_t length) {
    return Shape({3, 3, 9, 9}, 2).Rows(2, {0, 2}, 3).Rows(2, {1, 3}, length);
  };
  const auto widths = [](int32_t e, int32_t f) {
    return Shape({e, f}, 1).Rows(40, {0, 1}, 2);
  };
  const std::vector<std::pair<Shape, bool>> cases = {{track(3900), true},
                                                     {track(4200), false},
                                                     {widths(4, 32), true},
                                                     {widths(5, 32), false},
                                                     {widths(4, 33), false}};
  for (const auto& [shape, in_bands] : cases) {
    const BlockLayout layout = LayoutOf(shape);
    EXPECT_EQ(
        internal::SchurInBands(layout.impl(), shape.num_e_blocks,
                               internal::BandRules::For(context())) != nullptr,
        in_bands);
    ExpectRight(layout, shape);
  }
}

TEST_P(ComplementTest, NamesASecondECell) {
  const BlockLayout layout =
      LayoutOf(Shape({1, 1, 1}, 2).Rows(1, {0, 2}).Rows(1, {2, 1, 0}, 2));
  EXPECT_TRUE(
      Throws<InvalidLayout>([&] { const SchurComplement s(layout, 2); },
                            "row block 1, cell 3: it is a second cell in E"));
  for (const int32_t num_e_blocks : {-1, 4})
    EXPECT_THROW(SchurComplement(layout, num_e_blocks), InvalidArgument);
}

TEST_P(ComplementTest, NamesASingularEBlockAndRecovers) {
  // The second point has two rows for its three unknowns.
  const Shape shape = Shape({3, 3, 2, 2}, 2).Rows(4, {0, 2}).Rows(2, {1, 3});
  const Expected expected(shape, RandomValues(shape));
  SchurComplement s(LayoutOf(shape), 2);
  ASSERT_TRUE(Throws<NotPositiveDefinite>(
      [&] { s.Update(RandomValues(shape)); }, "block 1 "));
  std::vector<double> y(4);
  s.Multiply(expected.x_f, y);
  EXPECT_TRUE(std::isfinite(y.front()));
  EXPECT_TRUE(std::isnan(y.back()));
  s.SetDiagonalAsync(expected.d);
  EXPECT_EQ(ToHost(context(), Span(s.failed_block(), 1))[0], -1);
  s.Multiply(expected.x_f, y);
  EXPECT_TRUE(Matches(y, expected.product));
}

TEST_P(ComplementTest, KnowsItsPeakKeepsLittleAndThenAllocatesNothing) {
  const Shape shape = BundleShape(30000, 10);
  const BlockLayout layout = LayoutOf(shape);
  const auto needed =
      static_cast<double>(SchurComplement::BytesNeeded(layout, 30000));
  const size_t live = live_bytes();
  std::optional<SchurComplement> s;
  const auto peak =
      static_cast<double>(PeakBytesOf([&] { s.emplace(layout, 30000); }));
  EXPECT_NEAR(needed, peak, 0.01 * peak);
  EXPECT_LT(live_bytes() - live, 0.8 * 8 * layout.num_nonzeros());

  const Buffer<double> values = ToBuffer(context(), RandomValues(shape));
  const Buffer<double> d = ToBuffer(context(), Damping(shape));
  Buffer<double> x_f(context(), s->num_f_cols());
  Buffer<float> y(context(), x_f.size());
  Buffer<double> x_e(context(), s->num_e_cols());
  Buffer<float> blocks(context(), s->num_block_entries());
  const int64_t before = memory().statistics().allocations;
  s->Update(values, d);
  s->SetDiagonal(d);
  s->WriteDiagonalBlocks(blocks);
  s->ReducedRhs(d, x_f);
  s->Multiply(x_f, y);
  s->BackSubstitute(d, x_f, x_e);
  EXPECT_EQ(memory().statistics().allocations, before);
}

TEST_P(ComplementTest, RefusesWrongArguments) {
  const Shape shape = Rig();
  std::vector<double> d = Damping(shape);
  std::vector<double> x_f(16);
  std::vector<double> x_e(6);
  SchurComplement s(LayoutOf(shape), 3);
  EXPECT_TRUE(Throws<InvalidArgument>([&] { s.SetDiagonal(d); }, "an Update"));
  EXPECT_TRUE(
      Throws<InvalidLayout>([&] { s.Update(x_f, d); }, "only 16 values"));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { s.Update(RandomValues(shape), x_f); }, "needs 22"));
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { s.ReducedRhs(d, x_f); }, "an Update"));
  s.Update(RandomValues(shape), d);
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { s.Multiply(x_f, x_f); }, "overlap"));
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { s.Multiply(x_f, x_e); }, "needs 16"));
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { s.WriteDiagonalBlocks(x_f); }, "needs 88"));
  EXPECT_TRUE(Throws<InvalidArgument>([&] { s.BackSubstitute(x_f, x_f, x_e); },
                                      "needs 22"));
}

TEST_F(SparseGpuTest, TheComplementReplaysFromAGraph) {
  const Shape shape = BundleShape(200, 8);
  const Expected expected(shape, RandomValues(shape, 2));
  SchurComplement s(LayoutOf(shape), 200);
  Buffer<double> values = ToBuffer(context(), RandomValues(shape));
  const Buffer<double> d = ToBuffer(context(), expected.d);
  const Buffer<double> x = ToBuffer(context(), expected.x_f);
  Buffer<double> y(context(), x.size());
  Buffer<double> blocks(context(), s.num_block_entries());
  const Graph graph(context(), [&] {
    s.UpdateAsync(values, d);
    s.Multiply(x, y);
    s.WriteDiagonalBlocks(blocks);
  });
  Copy(context(), RandomValues(shape, 2), values);
  graph.Replay();
  EXPECT_TRUE(Matches(ToHost(context(), y), expected.product));
  EXPECT_TRUE(Matches(ToHost(context(), blocks), expected.blocks));
}

}  // namespace
}  // namespace blockcrs::test
