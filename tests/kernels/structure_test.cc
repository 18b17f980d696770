// The public tests take the best way to a structure. These take the other one
// on the same shapes, and check where repeats are found.

#include <gtest/gtest.h>

#include <cstdint>

#include "blockcrs/kernels/structure/plan.h"
#include "blockcrs/kernels/structure/repeats.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/output.h"

namespace blockcrs::test {
namespace {

using internal::RepeatedStructure;
using internal::Select;
using internal::StructurePlan;
using internal::Submatrices;

class OtherWayTest : public ShapeTest {
 protected:
  template <typename Index>
  void Check(const Selected& s) const {
    const Submatrices matrices = Select(s.layout.impl(), {s.selection});
    const StructureOutput<Index> out(context(), s.expected, 1);
    StructurePlan(matrices, sizeof(Index) == 8, StructurePlan::Way::kOther)
        .Write({out.arrays()});
    EXPECT_TRUE(out.Holds(s.expected));
  }
};
BLOCKCRS_INSTANTIATE_SHAPES(OtherWayTest);

TEST_P(OtherWayTest, ASelection) {
  ForEachSelection([&](const Selected& s) {
    if (s.selection.transposed) return;  // It has no other way.
    Check<int32_t>(s);
    Check<int64_t>(s);
  });
}

TEST_P(OtherWayTest, EAndF) {
  ForEachSplit([&](const Split& s) {
    if (s.orientation == Orientation::kTransposed) return;
    const int32_t n = s.shape.num_e_blocks;
    const Submatrices matrices =
        Select(s.layout.impl(), {Selection::E(n), Selection::F(n)});
    const StructureOutput<int32_t> e(context(), s.e);
    const StructureOutput<int32_t> f(context(), s.f);
    StructurePlan(matrices, false, StructurePlan::Way::kOther)
        .Write({e.arrays(), f.arrays()});
    EXPECT_TRUE(e.Holds(s.e));
    EXPECT_TRUE(f.Holds(s.f));
  });
}

class RepeatTest : public SparseTest {
 protected:
  bool IsRepeated(const Shape& shape, Selection selection = {}) const {
    const BlockLayout layout = LayoutOf(shape);
    return !RepeatedStructure::Of(Select(layout.impl(), {selection})).empty();
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(RepeatTest);

TEST_P(RepeatTest, ABundleNeedsNoCountWhereverItsCellsLie) {
  const Shape shape = Shuffled(1, Unsorted(BundleShape(30, 5)));
  EXPECT_TRUE(IsRepeated(shape));
  EXPECT_TRUE(IsRepeated(shape, Selection::E(30)));
  EXPECT_TRUE(IsRepeated(shape, Selection::F(30)));
  EXPECT_FALSE(IsRepeated(shape, Selection::E(29)));
  EXPECT_FALSE(IsRepeated(shape, Selection::F(31)));
}

}  // namespace
}  // namespace blockcrs::test
