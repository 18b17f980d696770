// Every way of describing a layout, and every way of describing it wrongly.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/layouts.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

constexpr int64_t kNone = InvalidLayout::kNone;
constexpr int32_t kMaxInt = std::numeric_limits<int32_t>::max();

using LayoutTest = ShapeTest;
BLOCKCRS_INSTANTIATE_SHAPES(LayoutTest);

TEST_P(LayoutTest, EveryWayInGivesTheSameMatrix) {
  ForEachShape([&](const Shape& shape) {
    const HostCrs expected = OracleCrs(shape);
    const std::vector<double> values = CountingValues(shape);
    for (const Via via : kEveryWay) {
      SCOPED_TRACE(via);
      const BlockLayout layout = MakeLayout(context(), shape, via);
      ASSERT_TRUE(SameBits<int64_t>(
          {layout.num_row_blocks(), layout.num_col_blocks(), layout.num_cells(),
           layout.num_rows(), layout.num_cols(), layout.num_nonzeros(),
           layout.num_values()},
          {shape.num_row_blocks(), shape.num_col_blocks(),
           shape.first_cell.back(), expected.num_rows, expected.num_cols,
           NumNonzeros(expected), NumValues(shape)},
          "counts"));
      Crs<double> j(layout);
      j.Update(values);
      ASSERT_TRUE(Matches(context(), j.ref(), expected));
    }
  });
}

// A row block and a cell.
using Culprit = std::pair<int64_t, int64_t>;

// Cells 0 1 | 2 3 4 | 5, whose packed positions are 0 4 | 10 12 15 | 16.
Shape Valid() {
  return Shape({2, 3, 1}, 1).Rows(2, {0, 1}).Rows(1, {0, 1, 2}).Rows(2, {2});
}

class InvalidLayoutTest : public SparseTest {
 protected:
  // Where two cells are at fault, either may be named.
  void ExpectRefused(const Shape& shape, const std::vector<Culprit>& culprits,
                     Via via) {
    SCOPED_TRACE(via);
    try {
      MakeLayout(context(), shape, via);
      ADD_FAILURE() << "accepted";
    } catch (const InvalidLayout& error) {
      const Culprit named(error.row_block(), error.cell());
      EXPECT_EQ(std::ranges::count(culprits, named), 1) << error.what();
      std::string start;
      if (named.first != kNone)
        start = "row block " + std::to_string(named.first);
      if (named.second != kNone)
        start += ", cell " + std::to_string(named.second);
      EXPECT_EQ(std::string(error.what()).substr(0, start.size()), start);
    }
  }

  void ExpectRefused(const Shape& shape, const std::vector<Culprit>& culprits) {
    for (const Via via : kEveryWay) {
      ExpectRefused(shape, culprits, via);
      ExpectRefused(Wide(shape), culprits, via);
    }
  }

  // For faults that only flat arrays can have.
  void ExpectArraysRefused(const Shape& shape, const std::string& words = "") {
    for (const Via via : {Via::kHostArrays, Via::kContextArrays}) {
      EXPECT_TRUE(Throws<InvalidLayout>(
          [&] { MakeLayout(context(), shape, via); }, words))
          << via << ", " << ::testing::PrintToString(shape.first_cell);
    }
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(InvalidLayoutTest);

TEST_P(InvalidLayoutTest, ColumnBlockOutOfRange) {
  for (const int32_t block : {3, -1, kMaxInt, -kMaxInt - 1}) {
    SCOPED_TRACE(block);
    Shape shape = Valid();
    shape.cell_col_blocks[3] = block;
    ExpectRefused(shape, {{1, 3}});
  }
  ExpectRefused(Shape().Rows(1, {}).Rows(0, {0}), {{1, 0}});
}

TEST_P(InvalidLayoutTest, NegativeRowBlockSize) {
  ExpectRefused(Valid().Rows(-1, {0}).Rows(1, {0}), {{3, kNone}});
  ExpectRefused(Valid().Rows(-1, {}), {{3, kNone}});
}

TEST_P(InvalidLayoutTest, NegativeColumnBlockSize) {
  for (const int32_t block : {1, 3}) {  // Used, and unused.
    Shape shape = Valid();
    shape.col_block_sizes.push_back(1);
    shape.col_block_sizes[block] = -2;
    ExpectRefused(shape, {{kNone, kNone}});
    ExpectArraysRefused(shape, "column block " + std::to_string(block));
  }
}

TEST_P(InvalidLayoutTest, WideNumbersThatWouldWrap) {
  constexpr int64_t kWraps = int64_t{1} << 32;
  const auto make = [&](int64_t height, int64_t width, int64_t block) {
    BlockLayout(context(), {std::vector{height}, std::vector{width},
                            std::vector{0, 1}, std::vector{block}});
  };
  EXPECT_TRUE(Throws<InvalidLayout>([&] { make(kWraps + 1, 1, 0); },
                                    "row block 0: size 4294967297"));
  EXPECT_TRUE(Throws<InvalidLayout>([&] { make(kMaxInt, INT64_MAX, 0); },
                                    "column block 0: size"));
  EXPECT_TRUE(Throws<InvalidLayout>([&] { make(1, 1, kWraps); },
                                    "column block 4294967296 is out"));
}

TEST_P(InvalidLayoutTest, OffsetsThatDecrease) {
  Shape shape = Valid();
  shape.first_cell = {0, 2, 1, 6};
  ExpectArraysRefused(shape, "row block 1");
}

TEST_P(InvalidLayoutTest, OffsetsThatDoNotSpanTheCells) {
  constexpr int64_t kWraps = int64_t{1} << 32;
  const std::vector<std::vector<int64_t>> offsets = {
      {1, 2, 5, 6},          {-1, 2, 5, 6},
      {0, 2, 5, 5},          {0, 2, 5, 7},
      {0, 2, kMaxInt, 6},    {0, 2, 5},
      {0, -9, 5, 6},         {0, 2 + kWraps, 5, 6},
      {0, 2, 5, 6 + kWraps}, {},
      {0, 2, 5, 6, 6}};
  for (const std::vector<int64_t>& first_cell : offsets) {
    Shape shape = Wide(Valid());
    shape.first_cell = first_cell;
    ExpectArraysRefused(shape);
  }
}

TEST_P(InvalidLayoutTest, PositionsForOnlySomeCells) {
  ExpectArraysRefused(At({0, 4, 10, 12, 15}, Valid()));
  ExpectArraysRefused(At({0, 4, 10, 12, 15, 16, 18}, Valid()));
}

TEST_P(InvalidLayoutTest, ColumnBlockTwiceInARow) {
  ExpectRefused(Shape({1}, 0).Rows(1, {0, 0}), {{0, 0}, {0, 1}});
  ExpectRefused(Valid().Rows(2, {2, 0, 1, 2}), {{3, 6}, {3, 9}});
  ExpectRefused(Shuffled(1, Valid().Rows(2, {1, 1})), {{3, 6}, {3, 7}});
}

TEST_P(InvalidLayoutTest, ColumnBlockTwiceInCellsWithNoElements) {
  ExpectRefused(Valid().Rows(0, {1, 1}), {{3, 6}, {3, 7}});
  ExpectRefused(Shape({0, 1}, 0).Rows(1, {0, 1, 0}), {{0, 0}, {0, 2}});
}

TEST_P(InvalidLayoutTest, OverlappingCells) {
  ExpectRefused(At({0, 3, 10, 12, 15, 16}, Valid()), {{0, 0}, {0, 1}});
  ExpectRefused(At({0, 4, 10, 12, 15, 15}, Valid()), {{1, 4}, {2, 5}});
  ExpectRefused(At({0, 4, 10, 12, 6, 16}, Valid()), {{0, 1}, {1, 4}});
  // As many values as non-zeros, so that only their order shows the fault.
  ExpectRefused(At({14, 4, 10, 0, 3, 13}, Valid()), {{0, 0}, {2, 5}});
}

TEST_P(InvalidLayoutTest, OverlapAcrossACellWithNoElements) {
  ExpectRefused(At({0, 1, 2}, Shape({4, 0, 1}, 0).Rows(1, {0, 1, 2})),
                {{0, 0}, {0, 2}});
  ExpectRefused(At({0, 9, 2}, Shape({4, 0, 1}, 0).Rows(1, {0, 1, 2})),
                {{0, 0}, {0, 2}});
}

TEST_P(InvalidLayoutTest, NegativePosition) {
  ExpectRefused(At({0, 4, -2, 12, 15, 16}, Valid()), {{1, 2}});
  ExpectRefused(At({0, -1}, Shape({1, 0}, 0).Rows(1, {0, 1})), {{0, 1}});
}

TEST_P(InvalidLayoutTest, CellThatEndsPastTheLargestPosition) {
  const Shape shape = Wide(
      At({0, 4, 10, 12, 15, std::numeric_limits<int64_t>::max()}, Valid()));
  EXPECT_TRUE(Throws<Error>([&] { LayoutOf(shape); }, "row block 2, cell 5"));
}

TEST_P(InvalidLayoutTest, OneFaultAmongManyRows) {
  const Shape shape = Shape({1, 2}, 1).Rows(1, {0, 1}, 20000);
  Shape repeated = shape;
  repeated.cell_col_blocks[30001] = 0;
  ExpectRefused(repeated, {{15000, 30000}, {15000, 30001}});
  Shape overlapping = Shuffled(0, shape);
  overlapping.cell_positions[39998] = overlapping.cell_positions[1] + 1;
  ExpectRefused(overlapping, {{0, 1}, {19999, 39998}});
}

TEST_P(InvalidLayoutTest, ValuesTooFew) {
  Crs<double> packed(LayoutOf(Valid()));
  EXPECT_TRUE(Throws<InvalidLayout>(
      [&] { packed.Update(std::vector<double>(17)); }, "row block 2, cell 5"));
  Crs<double> placed(LayoutOf(At({20, 4, 10, 12, 15, 16}, Valid())));
  EXPECT_TRUE(Throws<InvalidLayout>(
      [&] { placed.Update(std::vector<double>(23)); }, "row block 0, cell 0"));
}

TEST_P(InvalidLayoutTest, NestedRowsWithImpossibleCounts) {
  const auto from_rows = [&](int64_t num_row_blocks, int32_t num_cells) {
    BlockLayout::FromRows(
        context(), std::vector{1}, num_row_blocks,
        [=](int32_t r) { return RowBlock{1, r == 0 ? 1 : num_cells}; },
        [](int32_t /*r*/, int32_t /*k*/) { return 0; });
  };
  EXPECT_TRUE(Throws<InvalidArgument>([&] { from_rows(-1, 1); }));
  EXPECT_TRUE(Throws<InvalidLayout>([&] { from_rows(2, -1); }, "row block 1"));
  EXPECT_TRUE(Throws<Overflow>([&] { from_rows(int64_t{1} << 31, 1); }));
  EXPECT_TRUE(Throws<Overflow>([&] { from_rows(3, kMaxInt); }));
}

TEST_P(InvalidLayoutTest, ACallbacksExceptionReachesTheCaller) {
  constexpr int32_t kRowBlocks = 100000;
  const auto from_rows = [&](int32_t bad_row, int32_t bad_cell) {
    return BlockLayout::FromRows(
        context(), std::vector{2}, kRowBlocks,
        [=](int32_t r) {
          if (r == bad_row) throw std::domain_error("no such row");
          return RowBlock{1, 1};
        },
        [=](int32_t r, int32_t /*k*/) {
          if (r == bad_cell) throw std::domain_error("no such cell");
          return 0;
        });
  };
  for (const int32_t r : {0, kRowBlocks - 1}) {
    EXPECT_TRUE(Throws<std::domain_error>([&] { from_rows(r, -1); }, "row"));
    EXPECT_TRUE(Throws<std::domain_error>([&] { from_rows(-1, r); }, "cell"));
  }
  EXPECT_EQ(from_rows(-1, -1).num_nonzeros(), 2 * kRowBlocks);
}

TEST_P(InvalidLayoutTest, BuilderWithPositionsForOnlySomeCells) {
  const auto build = [&](const std::vector<int64_t>& first,
                         const std::vector<int64_t>& second) {
    LayoutBuilder builder;
    EXPECT_EQ(builder.AddColBlock(1), 0);
    EXPECT_EQ(builder.AddColBlock(1), 1);
    EXPECT_EQ(builder.AddRowBlock(1, {0, 1}, first), 0);
    EXPECT_EQ(builder.AddRowBlock(1, {0}, second), 1);
    return builder.Build(context());
  };
  EXPECT_EQ(build({0, 1}, {7}).num_values(), 8);
  EXPECT_TRUE(Throws<InvalidLayout>([&] { build({0, 1}, {}); }));
  EXPECT_TRUE(Throws<InvalidLayout>([&] { build({}, {0}); }));
  EXPECT_TRUE(Throws<InvalidLayout>([&] { build({0}, {1, 2}); }));
}

}  // namespace
}  // namespace blockcrs::test
