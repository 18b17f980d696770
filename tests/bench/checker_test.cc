#include "blockcrs/bench/workloads/checker.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/bench/workloads/digest.h"
#include "blockcrs/bench/workloads/scene.h"
#include "blockcrs/bench/workloads/shape.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs::bench {
namespace {

struct Matrix {
  int64_t num_cols;
  std::vector<int32_t> row_offsets;
  std::vector<int32_t> columns;
  std::vector<double> values;
};

// The matrix with each of its numbers changed in turn.
std::vector<Matrix> Spoilt(const Matrix& right) {
  std::vector<Matrix> all;
  const auto copy = [&]() -> Matrix& { return all.emplace_back(right); };
  ++copy().num_cols;
  for (const int32_t change : {-1, 1, 1 << 30}) {
    for (size_t i = 0; i < right.row_offsets.size(); ++i) {
      copy().row_offsets[i] += change;
    }
    for (size_t i = 0; i < right.columns.size(); ++i) {
      copy().columns[i] += change;
    }
  }
  for (size_t i = 0; i < right.values.size(); ++i) {
    copy().values[i] *= 1 + 1e-6;
    copy().values[i] = std::numeric_limits<double>::quiet_NaN();
  }
  return all;
}

// With the values 1 to 8 packed row block by row block, J is
//   1 | 3 4
//   2 | 5 6
//   . | 7 8
class CheckerTest : public BackendTest {
 protected:
  Checker checker() { return {context(), scene_, values_}; }

  CrsArrays Upload(const Matrix& m) {
    return {{std::ssize(m.row_offsets) - 1, m.num_cols, std::ssize(m.columns)},
            indices_.emplace_back(ToBuffer(context(), m.row_offsets)),
            indices_.emplace_back(ToBuffer(context(), m.columns)),
            scalars_.emplace_back(ToBuffer(context(), m.values))};
  }

  template <typename Check>
  void ExpectTakesOnly(const Matrix& right, const Check& check) {
    EXPECT_NO_THROW(check(Upload(right)));
    for (const Matrix& wrong : Spoilt(right)) {
      EXPECT_THROW(check(Upload(wrong)), WrongOutput);
    }
  }

 private:
  Scene scene_{Shape{{2, 1}, {1, 2}, {0, 2, 3}, {0, 1, 1}, 1}, 0};
  std::vector<double> values_ = {1, 2, 3, 4, 5, 6, 7, 8};
  std::deque<Buffer<int32_t>> indices_;
  std::deque<Buffer<double>> scalars_;
};
BLOCKCRS_INSTANTIATE_BACKENDS(CheckerTest);

TEST_P(CheckerTest, Whole) {
  Matrix j = {
      3, {0, 3, 6, 8}, {0, 1, 2, 0, 1, 2, 1, 2}, {1, 3, 4, 2, 5, 6, 7, 8}};
  const auto check = [&](const CrsArrays& m) {
    checker().Whole(m, Content::kValues);
  };
  ExpectTakesOnly(j, check);

  // The right entries, in the wrong order.
  std::swap(j.columns[0], j.columns[1]);
  std::swap(j.values[0], j.values[1]);
  EXPECT_THROW(check(Upload(j)), WrongOutput);
}

TEST_P(CheckerTest, Split) {
  const Matrix e = {1, {0, 1, 2, 2}, {0, 0}, {1, 2}};
  const Matrix f = {2, {0, 2, 4, 6}, {0, 1, 0, 1, 0, 1}, {3, 4, 5, 6, 7, 8}};
  ExpectTakesOnly(e, [&](const CrsArrays& m) {
    checker().Split(m, Upload(f), Content::kValues);
  });
  ExpectTakesOnly(f, [&](const CrsArrays& m) {
    checker().Split(Upload(e), m, Content::kValues);
  });
}

TEST_P(CheckerTest, Transposed) {
  ExpectTakesOnly(
      {3, {0, 2, 5, 8}, {0, 1, 0, 1, 2, 0, 1, 2}, {1, 2, 3, 5, 7, 4, 6, 8}},
      [&](const CrsArrays& m) { checker().Transposed(m, Content::kValues); });
}

TEST_P(CheckerTest, Sums) {
  ExpectTakesOnly(
      {3, {0, 1, 3, 6}, {0, 0, 1, 0, 1, 2}, {5, 13, 83, 16, 98, 116}},
      [&](const CrsArrays& m) {
        checker().Normal(m, Storage::kLowerTriangle);
      });
  ExpectTakesOnly({3, {0, 1, 3, 5}, {0, 1, 2, 1, 2}, {5, 83, 98, 98, 116}},
                  [&](const CrsArrays& m) { checker().BlockDiagonal(m); });

  const auto norms = [&](const std::vector<double>& squared) {
    checker().Norms(ToBuffer(context(), squared));
  };
  EXPECT_NO_THROW(norms({5, 83, 116}));
  EXPECT_THROW(norms({5, 116, 83}), WrongOutput);
}

TEST(WorkloadsTest, HaveTheDocumentedSizes) {
  const std::map<std::string, double> nonzeros = {
      {"bal-49", 0.77e6}, {"bal-1723", 16.3e6}, {"pose", 108e6},
      {"ragged", 103e6},  {"skewed", 21e6},     {"rows-200", 2400}};
  size_t seen = 0;
  for (const Workload& workload : GeneratedWorkloads(1, 1)) {
    const auto expected = nonzeros.find(workload.name);
    if (expected == nonzeros.end()) continue;
    ++seen;
    const Scene scene(workload.make(), 1);
    EXPECT_NEAR(scene.sizes().num_nonzeros / expected->second, 1, 0.03)
        << workload.name;
  }
  EXPECT_EQ(seen, nonzeros.size());
}

TEST(WorkloadsTest, FollowTheSeed) {
  const auto cells = [](uint64_t seed) {
    return GeneratedWorkloads(seed, 0.1).front().make().cell_col_blocks;
  };
  EXPECT_EQ(cells(1), cells(1));
  EXPECT_NE(cells(1), cells(2));
}

}  // namespace
}  // namespace blockcrs::bench
