// A move-only object that has been moved from throws until it is assigned to.

#include <gtest/gtest.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

template <typename T, typename Use>
::testing::AssertionResult GuardsItsMove(T object, const Use& use) {
  T taken = std::move(object);
  use(taken);
  ::testing::AssertionResult result =
      // NOLINTNEXTLINE(bugprone-use-after-move)
      Throws<InvalidArgument>([&] { use(object); }, "moved from");
  object = std::move(taken);
  use(object);
  return result;
}

using MovedFromTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(MovedFromTest);

TEST_P(MovedFromTest, EveryOwnerThrows) {
  // Two rows of one cell, so that the values lie in CRS order.
  const BlockLayout layout = LayoutOf(Shape({1, 1}, 1).Rows(2, {0}));
  Buffer<double> values = ToBuffer(context(), std::vector{1., 2.});
  Buffer<double> out(context(), 2);

  const auto update = [&](auto& a) { a.Update(values); };
  EXPECT_TRUE(GuardsItsMove(Crs<double>(layout), update));
  EXPECT_TRUE(GuardsItsMove(PartitionedCrs<double>(layout, 1), update));
  EXPECT_TRUE(GuardsItsMove(BlockMatrix(layout), update));
  EXPECT_TRUE(GuardsItsMove(ColumnNorms<double>(layout), update));
  EXPECT_TRUE(GuardsItsMove(NormalMatrix<double>(layout), update));
  EXPECT_TRUE(GuardsItsMove(BlockDiagonal<double>(layout), update));
  EXPECT_TRUE(GuardsItsMove(SchurMatrix<double>(layout, 1), update));
  EXPECT_TRUE(GuardsItsMove(SchurComplement(layout, 1), update));
  EXPECT_TRUE(GuardsItsMove(StepSolver(layout, 1),
                            [&](auto& s) { s.Update(values, values); }));
  EXPECT_TRUE(GuardsItsMove(Weigher(layout), [&](Weigher& weigher) {
    weigher.WeighValues({}, values, out);
  }));
  EXPECT_TRUE(GuardsItsMove(CrsView<double>(layout),
                            [&](auto& view) { view.Over(values); }));
  EXPECT_TRUE(GuardsItsMove(CellPlaces<>(layout),
                            [&](auto& places) { places.WriterTo(out); }));

  Crs<double> j(layout);
  j.Update(values);
  EXPECT_TRUE(GuardsItsMove(Bsr<double>(context(), j.ref(), {1, 1}),
                            [&](auto& bsr) { bsr.Update(j.ref()); }));

  const std::vector<int32_t> sizes = {1};
  const std::vector<int32_t> blocks = {0, 0};
  EXPECT_TRUE(
      GuardsItsMove(Assembler(context(), {sizes, sizes, blocks, blocks}),
                    [&](Assembler& assembler) { assembler.Sum(values, out); }));
}

}  // namespace
}  // namespace blockcrs::test
