// To and from BSR.

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

// The same cells, packed, each of that shape.
Shape Uniform(Shape shape, CellShape cell) {
  shape.row_block_sizes.assign(shape.row_block_sizes.size(), cell.rows);
  shape.col_block_sizes.assign(shape.col_block_sizes.size(), cell.cols);
  shape.cell_positions.clear();
  shape.column_major = cell.order == CellOrder::kColumnMajor;
  return shape;
}

template <typename Index, typename From>
std::vector<Index> Counted(int base, const std::vector<From>& numbers) {
  std::vector<Index> counted = Cast<Index>(numbers);
  for (Index& number : counted) number += base;
  return counted;
}

template <typename Scalar, typename Index>
HostCrs Expand(const Context& context, const BsrRef<Scalar, Index>& a) {
  const BsrArrays arrays = {a.cell, a.num_col_blocks,
                            Span(a.row_offsets, a.num_row_blocks + 1),
                            Span(a.col_blocks, a.num_cells)};
  const Span values(a.values, a.num_cells * a.cell.rows * a.cell.cols);
  return Download(context, ToCrs<double>(context, arrays, values).ref());
}

constexpr CellShape kByRows = {2, 3};
constexpr CellShape kByColumns = {3, 2, CellOrder::kColumnMajor};

using BsrShapeTest = ShapeTest;
BLOCKCRS_INSTANTIATE_SHAPES(BsrShapeTest);

TEST_P(BsrShapeTest, ConvertsEitherBaseOrderAndIndexType) {
  ForEachShape([&](const Shape& any) {
    const auto check = [&](CellShape cell, int base, IndexSpan offsets,
                           IndexSpan blocks) {
      const Shape shape = Uniform(any, cell);
      const auto crs = ToCrs<double>(
          context(), {cell, shape.num_col_blocks(), offsets, blocks, base},
          CountingValues(shape));
      EXPECT_TRUE(Matches(context(), crs.ref(), OracleCrs(shape)));
    };
    check(kByRows, 0, Counted<int32_t>(0, any.first_cell), any.cell_col_blocks);
    check(kByColumns, 1,
          ToBuffer(context(), Counted<int64_t>(1, any.first_cell)),
          ToBuffer(context(), Counted<int64_t>(1, any.cell_col_blocks)));
  });
}

TEST_P(BsrShapeTest, WritesAMatrixAndItsTranspose) {
  ForEachShape([&](const Shape& any) {
    const Shape shape = Uniform(any, kByRows);
    const BlockLayout layout = LayoutOf(shape);
    Crs<double> j(layout);
    Crs<float, int64_t> jt(layout, Selection().Transposed());
    UpdateAll(RandomValues(shape), DestinationsOf(j, jt));
    Bsr bsr(context(), j.ref(), kByRows);
    const Bsr transpose(context(), jt.ref(), kByColumns);
    ASSERT_TRUE(
        Matches(context(), jt.ref(), Expand(context(), transpose.ref())));

    j.Update(CountingValues(shape));
    bsr.Update(j.ref());
    ASSERT_TRUE(Matches(Expand(context(), bsr.ref()), OracleCrs(shape)));
  });
}

using BsrTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(BsrTest);

TEST_P(BsrTest, MakesALowerTrianglesDiagonalCellsWhole) {
  // One row, 1 2 | 3 4 |, and a column block that is not used.
  NormalMatrix<double> normal(LayoutOf(Shape({2, 2, 2}, 0).Rows(1, {0, 1})));
  normal.Update(std::vector{1., 2., 3., 4.},
                std::vector{0., 0., 0., 0., 5., 6.});
  const Bsr bsr(context(), normal.ref(), {2, 2});
  const BsrRef<double> a = bsr.ref();
  EXPECT_TRUE(
      SameBits(ToHost(context(), Span(a.row_offsets, 4)), {0, 1, 3, 4}));
  EXPECT_TRUE(SameBits(ToHost(context(), Span(a.col_blocks, a.num_cells)),
                       {0, 0, 1, 2}));
  EXPECT_TRUE(SameBits(ToHost(context(), Span(a.values, 4 * a.num_cells)),
                       {1, 2, 2, 4, 3, 6, 4, 8, 9, 12, 12, 16, 25, 0, 0, 36}));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { Bsr(context(), normal.ref(), {2, 3}); }, "square"));
}

TEST_P(BsrTest, RefusesAMatrixOfOtherCells) {
  const BlockLayout layout =
      LayoutOf(Shape({2, 2}, 0).Rows(1, {0}).Rows(1, {1}));
  Crs<double> j(layout);
  j.Update(std::vector{1., 2., 3., 4.});
  const auto refused = [&](CellShape cell, const std::string& words) {
    return Throws<InvalidArgument>([&] { Bsr(context(), j.ref(), cell); },
                                   words);
  };
  EXPECT_TRUE(refused({2, 2}, "row 0"));
  EXPECT_TRUE(refused({1, 3}, "do not tile"));
  EXPECT_TRUE(refused({0, 2}, "do not tile"));

  Bsr bsr(context(), j.ref(), {1, 2});
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { bsr.Update(Crs<double>(layout).ref()); }, "not the one"));
}

TEST_P(BsrTest, NamesFaultsInTheCallersNumbers) {
  const auto refused = [&](const std::vector<int>& offsets,
                           const std::vector<int>& blocks, int base,
                           const std::string& words, CellShape cell = kByRows) {
    return Throws<InvalidArgument>(
        [&] {
          BlockLayout::FromBsr(context(), {cell, 2, offsets, blocks, base});
        },
        words);
  };
  EXPECT_TRUE(refused({0, 1, 2}, {1, 1}, 1, "starts at 0, not 1"));
  EXPECT_TRUE(refused({1, 2, 3}, {1, 1}, 0, "starts at 1, not 0"));
  EXPECT_TRUE(refused({1, 2, 3}, {2, 0}, 1, "cell 1: column block 0 is out"));
  EXPECT_TRUE(refused({0, 1, 2}, {2, 0}, 0, "cell 0: column block 2 is out"));
  EXPECT_TRUE(refused({1, 3}, {2, 2}, 1, "column block 2 appears twice"));
  EXPECT_TRUE(refused({0, 2, 1}, {0}, 0, "decreases"));
  EXPECT_TRUE(refused({0, 1}, {0, 1}, 0, "2 cells"));
  EXPECT_TRUE(refused({0}, {0}, 0, "col_blocks has 1"));
  EXPECT_TRUE(refused({2, 3}, {2}, 2, "the base is 2"));
  EXPECT_TRUE(refused({0, 1}, {0}, 0, "negative size -1", {-1, 1}));
}

}  // namespace
}  // namespace blockcrs::test
