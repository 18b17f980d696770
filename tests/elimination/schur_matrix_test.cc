#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/kernels/schur/elimination.h"
#include "blockcrs/tests/elimination/support.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

std::vector<double> Dense(const HostCrs& lower) {
  const int64_t n = lower.num_rows;
  std::vector<double> dense(n * n);
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t k = lower.row_offsets[i]; k < lower.row_offsets[i + 1]; ++k)
      dense[(i * n) + lower.columns[k]] = dense[(lower.columns[k] * n) + i] =
          lower.values[k];
  }
  return dense;
}

// The values of S, of the right-hand side for b, and of x_E for x_F = 1.
std::vector<double> Results(SchurMatrix<double>& s, ValueSpan b) {
  std::vector<double> all = Download(s.context(), s.ref()).values;
  std::vector<double> reduced(s.num_f_cols());
  std::vector<double> x_e(s.num_e_cols());
  s.ReducedRhs(b, reduced);
  s.BackSubstitute(b, std::vector<double>(reduced.size(), 1), x_e);
  all.insert(all.end(), reduced.begin(), reduced.end());
  all.insert(all.end(), x_e.begin(), x_e.end());
  return all;
}

using SchurShapeTest = ShapeTest;
BLOCKCRS_INSTANTIATE_SHAPES(SchurShapeTest);

TEST_P(SchurShapeTest, EqualsEigenAndSolvesTheWholeSystem) {
  ForEachShape([&](const Shape& whole) {
    const Shape shape = Trimmed(whole, /*one_e_cell=*/true);
    const std::vector<double> values = RandomValues(shape);
    const std::vector<double> d = Damping(shape);
    SchurMatrix<double> s(LayoutOf(shape), shape.num_e_blocks);
    s.Update(values, Damping(shape, 8));
    s.SetDiagonal(d);
    ASSERT_TRUE(Matches(context(), s.ref(),
                        OracleSchur(shape, values, d, SumPart::kLower)));

    const std::vector<double> x = RandomVector(std::ssize(d), 2);
    const std::vector<double> x_f(x.begin() + s.num_e_cols(), x.end());
    const std::vector<double> b =
        OracleProduct(OracleSum(shape, values, {}, SumPart::kFull, d), {x})
            .values;
    const double scale = ScaleOf(b);
    std::vector<double> x_e(s.num_e_cols());
    s.BackSubstitute(b, x_f, x_e);
    ASSERT_TRUE(Matches(
        x_e, Near({x.begin(), x.begin() + s.num_e_cols()}, 1e-12 * scale)));
    std::vector<double> reduced(s.num_f_cols());
    s.ReducedRhs(b, reduced);
    ASSERT_TRUE(Matches(
        reduced,
        Near(OracleProduct(OracleSchur(shape, values, d, SumPart::kFull), {x_f})
                 .values,
             1e-12 * scale)));
    if (s.num_f_cols() > 500) return;  // The other shapes check the dense form.
    std::vector<double> dense(reduced.size() * reduced.size());
    s.WriteDense(dense);
    ASSERT_TRUE(SameBits(dense, Dense(Download(context(), s.ref()))));
  });
}

TEST_P(SchurShapeTest, BothTrianglesInFloatEqualEigenUnderEachRule) {
  size_t turn = 0;
  const std::vector<internal::TermRules> rules = EveryTermRule(context());
  ForEachShape([&](const Shape& whole) {
    const Shape shape = Trimmed(whole, /*one_e_cell=*/true);
    const std::vector<float> values = Cast<float>(RandomValues(shape));
    const std::vector<double> d = Damping(shape);
    internal::Elimination elimination(
        LayoutOf(shape).impl(), shape.num_e_blocks, internal::SumShape::kFull,
        internal::WidthsOf<float, int64_t>(), rules[turn++ % rules.size()]);
    const Buffer<float> device_values = ToBuffer(context(), values);
    const Buffer<float> device_d = ToBuffer(context(), Cast<float>(d));
    elimination.SetValues(device_values);
    elimination.Eliminate(device_d);
    ASSERT_TRUE(
        Matches(context(), internal::RefOf<float, int64_t>(elimination.s()),
                OracleSchur(shape, Cast<double>(values), d, SumPart::kFull,
                            std::numeric_limits<float>::epsilon())));
  });
}

using SchurTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(SchurTest);

TEST_P(SchurTest, TakesWhatRealProblemsHave) {
  Shape long_track(std::vector<int32_t>(301, 2), 1);
  for (int32_t camera = 300; camera > 0; --camera)
    long_track.Rows(2, {0, camera});
  const Shape wide = Shape({20, 50, 130, 410, 3}, 4)
                         .Rows(9, {0, 4})
                         .Rows(9, {1, 4})
                         .Rows(9, {2, 4})
                         .Rows(9, {3, 4});
  for (const Shape& shape :
       {Rig(), ColumnMajor(Shuffled(3, Rig())), long_track, wide}) {
    const std::vector<double> values = RandomValues(shape);
    SchurMatrix<double> s(LayoutOf(shape), shape.num_e_blocks, Triangle::kFull);
    s.Update(values, Damping(shape));
    EXPECT_TRUE(
        Matches(context(), s.ref(),
                OracleSchur(shape, values, Damping(shape), SumPart::kFull)));
  }
}

TEST_P(SchurTest, SubtractsInDouble) {
  // FᵀF is 4096² + 1, which a float cannot tell from 4096².
  SchurMatrix<float> s(LayoutOf(Shape({1, 1}, 1).Rows(2, {0, 1})), 1);
  s.Update(std::vector<float>{1, 0, 4096, 1});
  EXPECT_TRUE(Matches(context(), s.ref(), {1, 1, {0, 1}, {0}, {1}}));
}

TEST_P(SchurTest, NamesASecondECell) {
  const BlockLayout layout =
      LayoutOf(Shape({1, 1, 1}, 2).Rows(1, {0, 2}).Rows(1, {2, 1, 0}, 2));
  EXPECT_TRUE(
      Throws<InvalidLayout>([&] { const SchurMatrix<double> s(layout, 2); },
                            "row block 1, cell 3: it is a second cell in E"));
  for (const int32_t num_e_blocks : {-1, 4})
    EXPECT_THROW(SchurMatrix<double>(layout, num_e_blocks), InvalidArgument);
}

TEST_P(SchurTest, NamesASingularEBlockAndRecovers) {
  // The second point has two rows for its three unknowns, and the third none.
  const Shape shape = Shape({3, 3, 3, 2, 2}, 3).Rows(4, {0, 3}).Rows(2, {1, 4});
  const std::vector<double> d = Damping(shape);
  SchurMatrix<double> s(LayoutOf(shape), 3);
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const std::vector<double> values = RandomValues(shape, seed);
    ASSERT_TRUE(
        Throws<NotPositiveDefinite>([&] { s.Update(values); }, "block 1 "));
    const std::vector<double> spoilt = Download(context(), s.ref()).values;
    EXPECT_TRUE(std::isfinite(spoilt.front()));
    EXPECT_TRUE(std::isnan(spoilt.back()));
    s.SetDiagonalAsync(d);
    EXPECT_EQ(ToHost(context(), Span(s.failed_block(), 1))[0], -1);
    ASSERT_TRUE(Matches(context(), s.ref(),
                        OracleSchur(shape, values, d, SumPart::kLower)));
  }
  std::vector<double> partial = d;
  partial[7] = 0;
  s.SetDiagonalAsync(partial);
  EXPECT_EQ(ToHost(context(), Span(s.failed_block(), 1))[0], 2);
}

TEST_P(SchurTest, ANanInOneCallLeavesNoTraceInTheNext) {
  const Shape shape = Rig();
  const std::vector<double> values = RandomValues(shape);
  const std::vector<double> d = Damping(shape);
  SchurMatrix<double> s(LayoutOf(shape), 3);
  s.Update(values, d);
  const std::vector<double> first = Results(s, d);
  const double nan = std::numeric_limits<double>::quiet_NaN();
  s.UpdateAsync(std::vector(values.size(), nan), d);
  Results(s, std::vector(d.size(), nan));
  s.Update(values, d);
  EXPECT_TRUE(SameBits(Results(s, d), first));
}

TEST_P(SchurTest, GivesTheSameBitsOnAnyThreads) {
  const Shape shape = BundleShape(3000, 6);
  const std::vector<double> d = Damping(shape);
  std::optional<std::vector<double>> first;
  for (const int threads : {1, 2, 7}) {
    ContextOptions options;
    options.num_threads = threads;
    SchurMatrix<double> s(MakeLayout(MakeContext(options), shape), 3000);
    for (int run = 0; run < 5; ++run) {
      s.Update(RandomValues(shape), d);
      if (!first) first = Results(s, d);
      ASSERT_TRUE(SameBits(Results(s, d), *first)) << threads << " threads";
    }
  }
}

TEST_P(SchurTest, KnowsItsPeakAndThenAllocatesNothing) {
  const Shape shape = BundleShape(5000, 30);
  const BlockLayout layout = LayoutOf(shape);
  const auto needed =
      static_cast<double>(SchurMatrix<double>::BytesNeeded(layout, 5000));
  std::optional<SchurMatrix<double>> s;
  const auto peak =
      static_cast<double>(PeakBytesOf([&] { s.emplace(layout, 5000); }));
  EXPECT_NEAR(needed, peak, 0.01 * peak);
  const int64_t result = 12 * s->ref().num_nonzeros;
  EXPECT_LT(peak - result, 4 * ((8 * layout.num_nonzeros()) + result));

  const Buffer<double> values = ToBuffer(context(), RandomValues(shape));
  const Buffer<double> d = ToBuffer(context(), Damping(shape));
  Buffer<double> x_f(context(), s->num_f_cols());
  Buffer<double> x_e(context(), s->num_e_cols());
  Buffer<float> dense(context(), x_f.size() * x_f.size());
  const int64_t before = memory().statistics().allocations;
  s->Update(values, d);
  s->SetDiagonal(d);
  s->WriteDense(dense);
  s->ReducedRhs(d, x_f);
  s->BackSubstitute(d, x_f, x_e);
  EXPECT_EQ(memory().statistics().allocations, before);
}

TEST_P(SchurTest, RefusesWrongArgumentsBeforeWriting) {
  const Shape shape = Rig();
  const std::vector<double> values = RandomValues(shape);
  std::vector<double> d = Damping(shape);
  std::vector<double> x_f(16);
  std::vector<double> x_e(6);
  SchurMatrix<double> s(LayoutOf(shape), 3);
  EXPECT_TRUE(Throws<InvalidArgument>([&] { s.SetDiagonal(d); }, "an Update"));
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { s.ReducedRhs(d, x_f); }, "an Update"));
  s.Update(values, d);
  const std::vector<double> before = Results(s, d);
  EXPECT_TRUE(
      Throws<InvalidLayout>([&] { s.Update(x_f, d); }, "only 16 values"));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { s.Update(RandomValues(shape, 2), x_f); }, "needs 22"));
  EXPECT_TRUE(Throws<InvalidArgument>([&] { s.WriteDense(x_f); }, "needs 256"));
  EXPECT_TRUE(
      Throws<InvalidArgument>([&] { s.ReducedRhs(d, x_e); }, "needs 16"));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { s.BackSubstitute(d, x_f, Span(d.data(), 6)); }, "overlap"));
  EXPECT_TRUE(SameBits(Results(s, d), before));
}

TEST_P(SchurTest, RefusesAResultTooLargeForItsIndicesAtOnce) {
  constexpr int32_t kCameras = 65536;
  std::vector<int32_t> cells(kCameras);
  std::iota(cells.begin(), cells.end(), 1);
  const Shape columns(std::vector<int32_t>(kCameras + 1, 1), 1);
  Shape track = columns;
  for (const int32_t camera : cells) track.Rows(1, {0, camera});
  for (const Shape& shape : {track, Shape(columns).Rows(1, cells)}) {
    EXPECT_TRUE(Throws<Overflow>(
        [&] { const SchurMatrix<float> s(LayoutOf(shape), 1); },
        "use int64_t"));
  }
}

TEST_F(SparseGpuTest, EliminationReplaysFromAGraph) {
  const Shape shape = BundleShape(200, 8);
  SchurMatrix<double> s(LayoutOf(shape), 200);
  Buffer<double> values = ToBuffer(context(), RandomValues(shape));
  const Buffer<double> d = ToBuffer(context(), Damping(shape));
  Buffer<double> x(context(), d.size());
  const Span<double> x_e = x.span().subspan(0, s.num_e_cols());
  const Span<double> x_f = x.span().subspan(x_e.size(), s.num_f_cols());
  Buffer<double> dense(context(), x_f.size() * x_f.size());
  const auto calls = [&] {
    s.UpdateAsync(values, d);
    s.WriteDense(dense);
    s.ReducedRhs(d, x_f);
    s.BackSubstitute(d, x_f, x_e);
  };
  const Graph graph(context(), calls);
  Copy(context(), RandomValues(shape, 2), values);
  graph.Replay();
  const std::vector<double> replayed = ToHost(context(), x);
  EXPECT_TRUE(Matches(context(), s.ref(),
                      OracleSchur(shape, RandomValues(shape, 2), Damping(shape),
                                  SumPart::kLower)));
  calls();
  EXPECT_TRUE(SameBits(replayed, ToHost(context(), x)));
}

}  // namespace
}  // namespace blockcrs::test
