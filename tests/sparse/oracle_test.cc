// The oracle and the comparisons, against small matrices written out in full.

#include "blockcrs/tests/support/oracle.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <vector>

#include "blockcrs/sparse/types/selection.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double o = kNan;  // NOLINT: no entry, in a dense picture.

HostCrs Dense(const std::vector<std::vector<double>>& rows) {
  HostCrs a = {
      std::ssize(rows), static_cast<int64_t>(rows[0].size()), {0}, {}, {}};
  for (const std::vector<double>& row : rows) {
    for (int64_t j = 0; j < a.num_cols; ++j) {
      if (std::isnan(row[j])) continue;
      a.columns.push_back(j);
      a.values.push_back(row[j]);
    }
    a.row_offsets.push_back(std::ssize(a.columns));
  }
  return a;
}

Shape Small() {
  return Shape({1, 2, 2}, 1).Rows(2, {1, 0}).Rows(0, {0, 2}).Rows(1, {1});
}

TEST(OracleTest, SplitsARowWithTwoFCells) {
  const Shape shape = Shape({1, 1, 1}, 1).Rows(2, {0, 1, 2});
  EXPECT_TRUE(Matches(OracleCrs(shape, Selection::E(1)), Dense({{1}, {2}})));
  EXPECT_TRUE(Matches(OracleCrs(shape, Selection::F(1)),
                      {2, 2, {0, 2, 4}, {0, 1, 0, 1}, {3, 5, 4, 6}}));
}

TEST(OracleTest, SortsSelectsAndTransposes) {
  EXPECT_TRUE(Matches(OracleCrs(Small()), Dense({{5, 1, 2, o, o},  //
                                                 {6, 3, 4, o, o},
                                                 {o, 7, 8, o, o}})));
  EXPECT_TRUE(Matches(OracleCrs(Small(), Selection{1, 2}.Transposed()),
                      Dense({{1, 3, 7}, {2, 4, 8}})));
  EXPECT_TRUE(
      Matches(OracleCrs(Small(), Selection::E(0)), Dense({{}, {}, {}})));
}

TEST(OracleTest, ReadsPositionsAndColumnMajorCellsAndKeepsZeros) {
  const Shape shape = ColumnMajor(At({5, 0, 0, 0, 2}, Small()));
  EXPECT_TRUE(Matches(OracleCrs(shape, {1, 0, 3, 4, kNan, 5, 6, 7, -0.0}),
                      Dense({{1, 5, 7, o, o},  //
                             {0, 6, -0.0, o, o},
                             {o, 3, 4, o, o}})));
}

TEST(OracleTest, SumsEachPartOfTheProduct) {
  const auto sum = [](SumPart part, const std::vector<double>& d = {}) {
    return OracleSum(Small(), CountingValues(Small()), {}, part, d);
  };
  EXPECT_TRUE(Matches(sum(SumPart::kFull), Dense({{61, 23, 34, o, o},
                                                  {23, 59, 70, o, o},
                                                  {34, 70, 84, o, o},
                                                  {o, o, o, 0, o},
                                                  {o, o, o, o, 0}})));
  EXPECT_TRUE(Matches(sum(SumPart::kLower, {1, 0, -2, 3, 0}),
                      Dense({{62, o, o, o, o},
                             {23, 59, o, o, o},
                             {34, 70, 88, o, o},
                             {o, o, o, 9, o},
                             {o, o, o, o, 0}})));
  EXPECT_TRUE(Matches(sum(SumPart::kBlockDiagonal), Dense({{61, o, o, o, o},
                                                           {o, 59, 70, o, o},
                                                           {o, 70, 84, o, o},
                                                           {o, o, o, 0, 0},
                                                           {o, o, o, 0, 0}})));
  EXPECT_TRUE(SameBits(sum(SumPart::kDiagonal).values, {61, 59, 84, 0, 0}));
}

TEST(OracleTest, KeepsAProductThatCancels) {
  EXPECT_TRUE(Matches(
      OracleSum(Shape({2}, 0).Rows(2, {0}), {1, 1, 1, -1}, {}, SumPart::kLower),
      Dense({{2, o}, {0, 2}})));
}

TEST(OracleTest, InvertsThePositiveDefiniteBlocks) {
  const HostCrs inverse = OracleInverse(
      Dense({{2, 1, o, o}, {1, 1, o, o}, {o, o, -1, o}, {o, o, o, 4}}));
  HostCrs expected =
      Dense({{1, -1, o, o}, {-1, 2, o, o}, {o, o, 0, o}, {o, o, o, 0.25}});
  EXPECT_TRUE(Matches(expected, inverse));
  expected.values[0] += 1e-12;
  EXPECT_FALSE(Matches(expected, inverse));
}

TEST(CompareTest, SeesEveryKindOfDifference) {
  const HostCrs a = Dense({{0, o}, {o, 2}});
  EXPECT_TRUE(Matches(a, a));
  EXPECT_FALSE(Matches(Dense({{0, o, o}, {o, 2, o}}), a));
  EXPECT_FALSE(Matches(Dense({{0, 2}, {o, o}}), a));
  EXPECT_FALSE(Matches(Dense({{0, o}, {2, o}}), a));
  EXPECT_FALSE(Matches(Dense({{-0.0, o}, {o, 2}}), a));
  EXPECT_STREQ(Matches(Dense({{0, o}, {o, 3}}), a).message(),
               "values[1] is 3, not 2; 1 of 2 differ");
}

TEST(CompareTest, ASumsToleranceAdmitsOnlyRounding) {
  const HostCrs sum =
      OracleSum(Small(), CountingValues(Small()), {}, SumPart::kLower);
  const auto admits = [&sum](double first) {
    HostCrs other = sum;
    other.values[0] = first;
    return Matches(other, sum);
  };
  EXPECT_TRUE(admits(61 + 1e-14));
  EXPECT_FALSE(admits(61 + 1e-12));
  EXPECT_FALSE(admits(kNan));
}

}  // namespace
}  // namespace blockcrs::test
