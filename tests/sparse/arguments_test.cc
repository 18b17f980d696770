// Bad arguments are refused before anything is written.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/output.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

// A 3 x 5 matrix with E 2 wide.
Shape Dense() { return Shape({2, 3}, 1).Rows(2, {0, 1}).Rows(1, {0, 1}); }

template <typename Array>
auto Short(const Array& array) {
  return Span(array.data(), array.size() - 1);
}

::testing::AssertionResult Refused(const std::function<void()>& call) {
  return Throws<InvalidArgument>(call);
}

class ArgumentTest : public SparseTest {
 protected:
  Buffer<double> Ones(int64_t count) const {
    return ToBuffer(context(), std::vector<double>(count, 1));
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(ArgumentTest);

TEST_P(ArgumentTest, SelectionsOutOfRange) {
  const BlockLayout layout = LayoutOf(Dense());
  const StructureOutput<int32_t> out(context(), OracleCrs(Dense()));
  for (const Selection bad :
       {Selection{-1, 1}, Selection{2, 1}, Selection::E(3), Selection::F(3),
        Selection::E(-1).Transposed()}) {
    SCOPED_TRACE(::testing::Message()
                 << bad.first_col_block << " to " << bad.end_col_block);
    EXPECT_TRUE(Refused([&] { SizesOf(layout, bad); }));
    EXPECT_TRUE(Refused([&] { WriteStructure(layout, bad, out.arrays()); }));
    EXPECT_TRUE(Refused([&] { CanView(layout, bad); }));
    EXPECT_TRUE(Refused([&] { Crs<double>::BytesNeeded(layout, bad); }));
    EXPECT_TRUE(Refused([&] { const ValueMap map(layout, bad); }));
    EXPECT_TRUE(Refused([&] { const Crs<double> a(layout, bad); }));
    EXPECT_TRUE(Refused([&] { const CellPlaces<> places(layout, bad); }));
    EXPECT_TRUE(Refused([&] { const NormalMatrix<double> sum(layout, bad); }));
  }
  for (const int32_t n : {-1, 3}) {
    SCOPED_TRACE(n);
    EXPECT_TRUE(Refused([&] { const PartitionedCrs<double> ef(layout, n); }));
    EXPECT_TRUE(Refused([&] { const CellPlaces<> places(layout, n); }));
  }
  EXPECT_TRUE(out.Untouched());
}

TEST_P(ArgumentTest, StructureArraysShortOrOfTwoTypes) {
  const BlockLayout layout = LayoutOf(Dense());
  const StructureOutput<int32_t> out(context(), OracleCrs(Dense()));
  const StructureOutput<int64_t> wide(context(), OracleCrs(Dense()));
  const Span<int32_t> offsets = out.row_offsets.span();
  const Span<int32_t> columns = out.columns.span();
  for (const StructureArrays bad :
       {StructureArrays{Short(offsets), columns},
        StructureArrays{offsets, Short(columns)},
        StructureArrays{offsets, wide.columns.span()}, StructureArrays{}}) {
    EXPECT_TRUE(Refused([&] { WriteStructure(layout, {}, bad); }));
  }
  const StructureOutput<int32_t> e(context(), OracleCrs(Dense()));
  const StructureArrays short_f = {offsets, columns.subspan(0, 8)};
  EXPECT_TRUE(Refused([&] { WriteStructure(layout, 1, e.arrays(), short_f); }));
  EXPECT_TRUE(out.Untouched());
  EXPECT_TRUE(wide.Untouched());
  EXPECT_TRUE(e.Untouched());
}

TEST_P(ArgumentTest, ValuesOutputOrScaleThatDoNotFit) {
  const BlockLayout layout = LayoutOf(Dense());
  const ValueMap plain(layout);
  const ValueMap scaling(layout, Selection::E(1), Scaling::kColumns);
  const Buffer<double> values = ToBuffer(context(), CountingValues(Dense()));
  const Output<double> out(context(), 15);
  EXPECT_TRUE(Refused([&] { plain.Update(Short(values), out.span()); }));
  EXPECT_TRUE(Refused([&] { plain.Update({}, out.span()); }));
  EXPECT_TRUE(Refused([&] { plain.Update(values, Short(out.span())); }));
  EXPECT_TRUE(Refused([&] { plain.Update(values, out.span(), Ones(5)); }));
  EXPECT_TRUE(Refused([&] { scaling.Update(values, out.span(), Ones(2)); }));
  EXPECT_TRUE(out.Untouched());
  plain.Update(values, out.span());
  EXPECT_TRUE(out.Holds(OracleCrs(Dense()).values));
}

TEST_P(ArgumentTest, OutputThatOverlapsItsSource) {
  const ValueMap map(LayoutOf(Dense()));
  const Output<double> both(context(), 29);
  const Span<double> low = both.span().subspan(0, 15);
  const Span<double> high = both.span().subspan(14, 15);
  Copy(context(), CountingValues(Dense()), low);
  EXPECT_TRUE(Refused([&] { map.Update(low, low); }));
  EXPECT_TRUE(Refused([&] { map.Update(low, high); }));
  EXPECT_TRUE(Refused([&] { map.Update(high, low); }));
  EXPECT_TRUE(both.Holds(CountingValues(Dense())));
}

TEST_P(ArgumentTest, OutputsThatOverlapEachOtherOrTheScale) {
  const BlockLayout layout = LayoutOf(Dense());
  const ValueMap map(layout, {}, Scaling::kColumns);
  const Output<double> out(context(), 15);
  const Destination twice = {&map, out.span()};
  EXPECT_TRUE(Refused([&] { UpdateAll(Ones(15), std::array{twice, twice}); }));
  EXPECT_TRUE(Refused(
      [&] { map.Update(Ones(15), out.span(), out.span().subspan(10, 5)); }));
  EXPECT_TRUE(Refused(
      [&] { CellPlaces<>(layout, 1).WriterTo(out.span(), out.span()); }));
  EXPECT_TRUE(out.Untouched());
  const Output<int32_t> indices(context(), 15);
  EXPECT_TRUE(Refused(
      [&] { WriteStructure(layout, {}, {indices.span(), indices.span()}); }));
  EXPECT_TRUE(indices.Untouched());
}

TEST_P(ArgumentTest, OneBadDestinationStopsThemAll) {
  const BlockLayout layout = LayoutOf(Dense());
  const ValueMap map(layout, {}, Scaling::kColumns);
  const ValueMap unscaled(layout);
  const ValueMap foreign(LayoutOf(Shuffled(0, Dense())));
  const Output<double> first(context(), 15);
  const Output<double> second(context(), 15);
  const auto update = [&](Destination last, ValueSpan scale = {}) {
    UpdateAll(Ones(15), std::array{Destination{&map, first.span()}, last},
              scale);
  };
  EXPECT_TRUE(Refused([&] { update({&map, Short(second.span())}); }));
  EXPECT_TRUE(Refused([&] { update({&foreign, second.span()}); }));
  EXPECT_TRUE(Refused([&] { update({nullptr, second.span()}); }));
  EXPECT_TRUE(Refused([&] { update({&unscaled, second.span()}, Ones(5)); }));
  EXPECT_TRUE(first.Untouched());
  EXPECT_TRUE(second.Untouched());
}

TEST_P(ArgumentTest, ViewAndWriterOverShortArrays) {
  const BlockLayout layout = LayoutOf(EFirst(Dense()));
  const CrsView<double> f(layout, Selection::F(1));
  Buffer<double> values = Ones(15);
  EXPECT_TRUE(Refused([&] { f.Over(Short(values)); }));
  const auto first = [&](int64_t n) { return values.span().subspan(0, n); };
  const CellPlaces<> whole(layout);
  const CellPlaces<> ef(layout, 1);
  EXPECT_TRUE(Refused([&] { whole.WriterTo(first(14)); }));
  EXPECT_TRUE(Refused([&] { ef.WriterTo(first(5), first(9)); }));
  EXPECT_TRUE(Refused([&] { ef.WriterTo(first(6), first(8)); }));
  EXPECT_TRUE(Refused([&] { ef.WriterTo(first(15)); }));
}

TEST_P(ArgumentTest, SumsOfTheWrongInput) {
  const BlockLayout layout = LayoutOf(Dense());
  EXPECT_TRUE(Refused([&] {
    const NormalMatrix<double> sum(layout, Selection::Whole().Transposed());
  }));
  Crs<double> j(layout);
  Crs<double> jt(layout, Selection::Whole().Transposed());
  UpdateAll(Ones(15), DestinationsOf(j, jt));
  const Buffer<double> values = ToBuffer(context(), CountingValues(Dense()));
  NormalMatrix<double> of_cells(layout);
  NormalMatrix<double> of_crs(layout, {}, Triangle::kLower, Reads::kCrs);
  of_cells.Update(values);
  const HostCrs before = Download(context(), of_cells.ref());

  EXPECT_TRUE(Refused([&] { of_cells.Update(Ones(14)); }));
  EXPECT_TRUE(Refused([&] { of_cells.Update(Ones(15), Ones(4)); }));
  EXPECT_TRUE(Refused([&] { of_cells.SetDiagonal(Ones(4)); }));
  EXPECT_TRUE(Refused([&] { of_cells.Update(j.ref()); }));
  EXPECT_TRUE(Refused([&] { of_crs.Update(values); }));
  EXPECT_TRUE(Refused([&] { of_crs.Update(jt.ref()); }));
  EXPECT_TRUE(Matches(context(), of_cells.ref(), before));
}

TEST_P(ArgumentTest, ASumThatWasNeverUpdated) {
  BlockDiagonal<double> blocks(LayoutOf(Dense()));
  EXPECT_TRUE(Throws<InvalidArgument>([&] { blocks.Invert(); }, "an Update"));
  EXPECT_TRUE(Refused([&] { blocks.InvertAsync(); }));
  EXPECT_TRUE(Refused([&] { blocks.SetDiagonal(Ones(5)); }));
}

// A kernel that touched it would end the process's use of CUDA.
TEST_F(SparseGpuTest, DoesNotLendOutPageableMemory) {
  const BlockLayout layout = LayoutOf(EFirst(Dense()));
  std::vector<double> host(15);
  EXPECT_TRUE(
      Refused([&] { CrsView<double>(layout, Selection::E(1)).Over(host); }));
  EXPECT_TRUE(Refused([&] { CellPlaces<>(layout).WriterTo(Span(host)); }));
}

}  // namespace
}  // namespace blockcrs::test
