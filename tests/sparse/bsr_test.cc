// To and from BSR.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/kernels/tuning.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

using internal::kBsrTile;
using internal::kWidestCompiledBsr;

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

// WriteCrs into arrays of just the right length, in the context's memory.
template <typename Scalar, typename Index>
HostCrs Written(const Context& context, const BsrArrays& bsr,
                ValueSpan values) {
  const int64_t rows = (bsr.row_offsets.size() - 1) * bsr.cell.rows;
  Buffer<Index> offsets(context, rows + 1);
  Buffer<Index> columns(context, values.size());
  Buffer<Scalar> entries(context, values.size());
  WriteCrs(context, bsr, values, {offsets, columns}, entries);
  return Download(
      context, CrsRef<Scalar, Index>{rows, bsr.num_col_blocks * bsr.cell.cols,
                                     values.size(), offsets.data(),
                                     columns.data(), entries.data()});
}

Shape Sorted(Shape shape) {
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    std::sort(shape.cell_col_blocks.begin() + shape.first_cell[r],
              shape.cell_col_blocks.begin() + shape.first_cell[r + 1]);
  }
  return shape;
}

BsrArrays ArraysOf(const Shape& shape, CellShape cell) {
  return {cell, shape.num_col_blocks(), shape.first_cell,
          shape.cell_col_blocks};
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
      const BsrArrays bsr = {cell, shape.num_col_blocks(), offsets, blocks,
                             base};
      const std::vector<double> values = CountingValues(shape);
      const HostCrs expected = OracleCrs(shape);
      EXPECT_TRUE(Matches(
          context(), ToCrs<double>(context(), bsr, values).ref(), expected));
      EXPECT_TRUE(
          Matches(Written<double, int32_t>(context(), bsr, values), expected));
    };
    check(kByRows, 0, Counted<int32_t>(0, any.first_cell), any.cell_col_blocks);
    check(kByColumns, 1,
          ToBuffer(context(), Counted<int64_t>(1, any.first_cell)),
          ToBuffer(context(), Counted<int64_t>(1, any.cell_col_blocks)));
  });
}

TEST_P(BsrShapeTest, WritesSortedFloatsWithWideIndices) {
  ForEachShape([&](const Shape& any) {
    const Shape shape = Sorted(Uniform(any, kByRows));
    EXPECT_TRUE(
        Matches(Written<float, int64_t>(context(), ArraysOf(shape, kByRows),
                                        Cast<float>(CountingValues(shape))),
                OracleCrs(shape)));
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

TEST_P(BsrTest, WritesCellsOfEverySizeAndType) {
  const Shape any = Shape({1, 1, 1, 1}, 0)
                        .Rows(1, {}, 3)
                        .Rows(1, {0, 1, 3}, 5)
                        .Rows(1, {}, 9)
                        .Rows(1, {2})
                        .Rows(1, {}, 2);
  std::vector<CellShape> cells = {
      {0, 2},  {2, 0}, {1, kBsrTile}, {kBsrTile, 1}, {1, kBsrTile + 1},
      {45, 45}};
  for (int cols = 1; cols <= kWidestCompiledBsr + 1; ++cols)
    cells.push_back({1 + (cols / 2), cols});
  for (CellShape cell : cells) {
    for (const CellOrder order :
         {CellOrder::kRowMajor, CellOrder::kColumnMajor}) {
      SCOPED_TRACE(std::to_string(cell.rows) + " x " +
                   std::to_string(cell.cols));
      cell.order = order;
      const Shape shape = Uniform(any, cell);
      const BsrArrays bsr = ArraysOf(shape, cell);
      const std::vector<double> values = CountingValues(shape);
      EXPECT_TRUE(Matches(Written<double, int64_t>(context(), bsr, values),
                          OracleCrs(shape)));
      EXPECT_TRUE(Matches(Written<float, int32_t>(context(), bsr, values),
                          OracleCrs(shape)));
    }
  }
}

TEST_P(BsrTest, WritesSortedCellsWithNoTables) {
  constexpr int kRowBlocks = 50'000;
  const Shape shape =
      Uniform(Shape({1, 1, 1}, 0).Rows(1, {0, 2}, kRowBlocks), {1, 1});
  const auto offsets = ToBuffer(context(), shape.first_cell);
  const auto blocks = ToBuffer(context(), shape.cell_col_blocks);
  const auto values = ToBuffer(context(), CountingValues(shape));
  Buffer<int32_t> row_offsets(context(), kRowBlocks + 1);
  Buffer<int32_t> columns(context(), values.size());
  Buffer<double> entries(context(), values.size());
  EXPECT_LT(PeakBytesOf([&] {
              WriteCrs(context(), {{1, 1}, 3, offsets, blocks}, values,
                       {row_offsets, columns}, entries);
            }),
            size_t{kRowBlocks});
  EXPECT_TRUE(SameBits(ToHost(context(), entries), CountingValues(shape)));
}

TEST_P(BsrTest, RefusesOutputsThatCannotHoldTheMatrix) {
  const Shape shape = Shape({2}, 0).Rows(1, {0});
  std::vector<double> values = {1, 2};
  std::vector<double> entries(2);
  std::vector<int32_t> offsets(2);
  std::vector<int32_t> columns(2);
  std::vector<int64_t> wide(2);
  BsrArrays bsr = ArraysOf(shape, {1, 2});
  const auto refused = [&](StructureArrays structure, MutableValueSpan out,
                           const std::string& words) {
    return Throws<Error>(
        [&] { WriteCrs(context(), bsr, values, structure, out); }, words);
  };
  EXPECT_TRUE(refused({offsets, {columns.data(), 1}}, entries, "columns"));
  EXPECT_TRUE(
      refused({offsets, columns}, {entries.data(), 1}, "CRS value array"));
  EXPECT_TRUE(refused({offsets, wide}, entries, "one index type"));
  EXPECT_TRUE(refused({offsets, columns}, values, "overlap"));
  bsr.num_col_blocks = 1 << 30;
  EXPECT_TRUE(refused({offsets, columns}, entries, "columns do not fit"));
}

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
    const BsrArrays bsr = {cell, 2, offsets, blocks, base};
    const std::vector<int32_t> before(24, -7);
    auto row_offsets = ToBuffer(context(), before);
    auto columns = ToBuffer(context(), before);
    const std::vector<double> values(24);
    Buffer<double> entries(context(), 24);
    EXPECT_TRUE(Throws<InvalidArgument>(
        [&] {
          WriteCrs(context(), bsr, values, {row_offsets, columns}, entries);
        },
        words));
    EXPECT_EQ(ToHost(context(), row_offsets), before);
    EXPECT_EQ(ToHost(context(), columns), before);
    return Throws<InvalidArgument>(
        [&] { BlockLayout::FromBsr(context(), bsr); }, words);
  };
  EXPECT_TRUE(refused({0, 1, 2}, {1, 1}, 1, "starts at 0, not 1"));
  EXPECT_TRUE(refused({1, 2, 3}, {1, 1}, 0, "starts at 1, not 0"));
  EXPECT_TRUE(refused({1, 2, 3}, {2, 0}, 1, "cell 1: column block 0 is out"));
  EXPECT_TRUE(refused({0, 1, 2}, {2, 0}, 0, "cell 0: column block 2 is out"));
  EXPECT_TRUE(refused({1, 3}, {2, 2}, 1, "column block 2 appears twice"));
  EXPECT_TRUE(refused({0, 2, 1}, {0}, 0, "decreases"));
  EXPECT_TRUE(refused({0, 1}, {0, 1}, 0, "2 cells"));
  EXPECT_TRUE(refused({0, 1, 3}, {1, 0, 0}, 0, "column block 0 appears twice"));
  EXPECT_TRUE(refused({0, 9, 2}, {0, 1}, 0, "decreases"));
  EXPECT_TRUE(refused({0, -9, 2}, {0, 1}, 0, "decreases"));
  EXPECT_TRUE(refused({0}, {0}, 0, "col_blocks has 1"));
  EXPECT_TRUE(refused({2, 3}, {2}, 2, "the base is 2"));
  EXPECT_TRUE(refused({0, 1}, {0}, 0, "negative size -1", {-1, 1}));
}

}  // namespace
}  // namespace blockcrs::test
