// Layouts and values from block coordinates.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/kernels/tuning.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

using internal::kAssemblyTerms;

using AssemblerShapeTest = ShapeTest;
BLOCKCRS_INSTANTIATE_SHAPES(AssemblerShapeTest);

// Every third cell comes as a quarter and three quarters, whose sum is exact.
TEST_P(AssemblerShapeTest, SumsShuffledCellsIntoTheSameMatrix) {
  ForEachShape([&](const Shape& shape) {
    struct Share {
      int64_t row_block;
      PlacedCell cell;
      double factor;
    };
    const std::vector<PlacedCell> cells = CellsOf(shape);
    std::vector<Share> shares;
    for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
      for (int64_t c = shape.first_cell[r]; c < shape.first_cell[r + 1]; ++c) {
        shares.push_back({r, cells[c], c % 3 == 0 ? 0.25 : 1});
        if (c % 3 == 0) shares.push_back({r, cells[c], 0.75});
      }
    }
    std::ranges::shuffle(shares, std::mt19937(shares.size()));
    std::vector<int64_t> rows;
    std::vector<int32_t> cols;
    std::vector<double> values;
    for (const auto& [row_block, cell, factor] : shares) {
      rows.push_back(row_block);
      cols.push_back(cell.col_block);
      for (int64_t k = 1; k <= cell.size(); ++k)
        values.push_back(factor * static_cast<double>(cell.position + k));
    }

    Assembler assembler(
        context(),
        {shape.row_block_sizes, shape.col_block_sizes,
         ToBuffer(context(), rows), cols,
         shape.column_major ? CellOrder::kColumnMajor : CellOrder::kRowMajor});
    ASSERT_EQ(assembler.layout().num_cells(), shape.first_cell.back());
    Buffer<double> sums(context(), assembler.layout().num_values());
    assembler.Sum(values, sums);
    Crs<double> j(assembler.layout());
    j.Update(sums);
    ASSERT_TRUE(Matches(context(), j.ref(), OracleCrs(shape)));
  });
}

using AssemblerTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(AssemblerTest);

TEST_P(AssemblerTest, SumsAnyNumberOfRepeats) {
  for (const int count : {kAssemblyTerms, kAssemblyTerms + 1,
                          (kAssemblyTerms * kAssemblyTerms) + 1}) {
    // The cell in column block 0 comes once, after the others.
    std::vector<int32_t> cols(count, 1);
    cols.push_back(0);
    std::vector<float> values;
    for (int i = 1; i <= count; ++i)
      values.insert(values.end(), {static_cast<float>(i), -2});
    values.push_back(-0.F);
    Assembler assembler(context(), {std::vector{1}, std::vector{1, 2},
                                    std::vector<int32_t>(cols.size()), cols});
    std::vector<double> sums(3);
    assembler.Sum(values, sums);
    EXPECT_TRUE(SameBits(sums, {-0., count * (count + 1.) / 2, -2. * count}));
  }
}

TEST_P(AssemblerTest, NamesTheCallersCellAtFault) {
  const auto make = [&](const std::vector<int64_t>& rows,
                        const std::vector<int64_t>& cols, int width = 3) {
    return Assembler(context(),
                     {std::vector{2, 1}, std::vector{1, width}, rows, cols});
  };
  EXPECT_TRUE(Throws<InvalidLayout>([&] { make({1, 2, 7}, {0, 0, 0}); },
                                    "cell 1: row block 2 is out of range"));
  EXPECT_TRUE(Throws<InvalidLayout>([&] { make({-1}, {0}); }, "row block -1"));
  EXPECT_TRUE(
      Throws<InvalidLayout>([&] { make({1, 1, 0}, {1, 1, int64_t{1} << 32}); },
                            "row block 0, cell 2: column block 4294967296"));
  EXPECT_TRUE(Throws<InvalidLayout>([&] { make({0, 1}, {0}); }, "1 entries"));
  EXPECT_TRUE(Throws<InvalidLayout>([&] { make({0}, {1}, -3); }, "size -3"));

  Assembler assembler = make({0, 0}, {0, 0});
  std::vector<double> sums(2);
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { assembler.Sum(std::vector<double>(2), sums); }, "needs 4"));
}

}  // namespace
}  // namespace blockcrs::test
