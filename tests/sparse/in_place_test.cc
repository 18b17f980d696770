// The two ways to have no conversion: a view, and a writer of cells.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/sparse/write_cells.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/output.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

static_assert(std::is_trivially_copyable_v<CellWriter<double>>);
static_assert(std::is_trivially_copyable_v<CrsRef<double>>);

bool Consecutive(const std::vector<double>& counts) {
  return std::ranges::adjacent_find(counts, [](double a, double b) {
           return b != a + 1;
         }) == counts.end();
}

class InPlaceTest : public ShapeTest {
 protected:
  template <typename Scalar, typename Index>
  void CheckView(const Selected& s) {
    const Buffer<Scalar> values =
        ToBuffer(context(), Cast<Scalar>(CountingValues(s.shape)));
    const CrsView<Scalar, Index> view(s.layout, s.selection);
    const CrsRef<Scalar, Index> a = view.Over(values);
    ASSERT_TRUE(Matches(context(), a, s.expected));
    if (a.num_nonzeros > 0) {
      ASSERT_EQ(a.values - values.data() + 1, s.expected.values[0]);
    }
  }

  template <typename Scalar, typename Index>
  void CheckWriter(const Selected& s) {
    const Output<Scalar> out(context(), NumNonzeros(s.expected), 1);
    const CellPlaces<Index> places(s.layout, s.selection);
    WriteCells(context(), s.shape, places.WriterTo(out.span()));
    ASSERT_TRUE(out.Holds(Cast<Scalar>(s.expected.values)))
        << sizeof(Index) << "-byte indices";
  }

  template <typename Scalar, typename Index>
  void CheckWriter(const Split& s) {
    const Output<Scalar> e(context(), NumNonzeros(s.e));
    const Output<Scalar> f(context(), NumNonzeros(s.f));
    const CellPlaces<Index> places(s.layout, s.shape.num_e_blocks,
                                   s.orientation);
    WriteCells(context(), s.shape, places.WriterTo(e.span(), f.span()));
    ASSERT_TRUE(e.Holds(Cast<Scalar>(s.e.values), "E"));
    ASSERT_TRUE(f.Holds(Cast<Scalar>(s.f.values), "F"));
  }
};
BLOCKCRS_INSTANTIATE_SHAPES(InPlaceTest);

TEST_P(InPlaceTest, ViewsExactlyWhatLiesInCrsOrder) {
  ForEachSelection([&](const Selected& s) {
    const bool in_order = Consecutive(s.expected.values);
    ASSERT_EQ(CanView(s.layout, s.selection), in_order);
    ASSERT_EQ(ValueMap(s.layout, s.selection).is_copy(), in_order);
    if (in_order) {
      CheckView<double, int32_t>(s);
      CheckView<float, int64_t>(s);
    } else {
      ASSERT_TRUE(Throws<InvalidArgument>(
          [&] { const CrsView<double> view(s.layout, s.selection); }));
    }
  });
}

TEST_P(InPlaceTest, WriterPutsEachCellInItsPlace) {
  ForEachSelection([&](const Selected& s) {
    CheckWriter<double, int32_t>(s);
    CheckWriter<float, int64_t>(s);
  });
}

TEST_P(InPlaceTest, WriterFillsEAndFTogether) {
  ForEachSplit([&](const Split& s) {
    CheckWriter<double, int32_t>(s);
    CheckWriter<float, int64_t>(s);
  });
}

}  // namespace
}  // namespace blockcrs::test
