// Sizes and positions at which a narrow field, a float or a window would fail.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <numeric>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/context/staging.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/output.h"
#include "blockcrs/tests/support/shape.h"
#include "blockcrs/tests/support/shapes.h"

namespace blockcrs::test {
namespace {

constexpr int32_t kMaxInt = std::numeric_limits<int32_t>::max();

class OverflowTest : public SparseTest {
 protected:
  void ExpectOverflow(const char* what, const std::function<void()>& call) {
    const size_t peak = PeakBytesOf(
        [&] { EXPECT_TRUE(Throws<Overflow>(call, "int64_t")) << what; });
    EXPECT_LT(peak, size_t{16} << 20) << what;
  }

  void ExpectEveryTypeOverflows(const Shape& shape) {
    const BlockLayout layout = LayoutOf(shape);
    const Selection transposed = Selection::Whole().Transposed();
    const StructureOutput<int32_t> out(context(), {3, 3, {9}, {}, {}});
    ExpectOverflow("Crs", [&] { const Crs<float> j(layout); });
    ExpectOverflow("transpose",
                   [&] { const Crs<float> j(layout, transposed); });
    ExpectOverflow("E and F",
                   [&] { const PartitionedCrs<float> ef(layout, 0); });
    ExpectOverflow("bytes", [&] { Crs<float>::BytesNeeded(layout); });
    ExpectOverflow("view", [&] { const CrsView<float> view(layout); });
    ExpectOverflow("structure",
                   [&] { WriteStructure(layout, {}, out.arrays()); });
    EXPECT_TRUE(out.Untouched());
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(OverflowTest);

TEST_P(OverflowTest, TooManyNonzeros) {
  for (const int32_t n : {46341, 65536}) {
    SCOPED_TRACE(n);
    const Shape shape = Shape({n}, 0).Rows(n, {0});
    ExpectEveryTypeOverflows(shape);
    const BlockLayout layout = LayoutOf(shape);
    ExpectOverflow("writer", [&] { const CellPlaces<> places(layout); });
    ExpectOverflow("blocks", [&] { const BlockDiagonal<float> sum(layout); });
    EXPECT_EQ(SizesOf(layout).num_nonzeros, int64_t{n} * n);
    using WideCrs = Crs<float, int64_t>;
    EXPECT_GE(WideCrs::BytesNeeded(layout), 12U * layout.num_nonzeros());
  }
}

TEST_P(OverflowTest, TooManyRows) {
  ExpectEveryTypeOverflows(Shape({1}, 0).Rows(1, {0}).Rows(kMaxInt, {}, 2));
}

TEST_P(OverflowTest, TooManyColumns) {
  ExpectEveryTypeOverflows(Shape({kMaxInt, kMaxInt, 1}, 0).Rows(1, {2}));
}

TEST_P(OverflowTest, MoreNonzerosThanSixtyFourBitsCount) {
  for (const int32_t count : {3, 5}) {  // The sum wraps below 0, and above.
    const Shape shape = Shape({kMaxInt}, 0).Rows(kMaxInt, {0}, count);
    EXPECT_TRUE(Throws<Overflow>([&] { LayoutOf(shape); })) << count;
  }
}

TEST_P(OverflowTest, ABlockDiagonalOfOneTallWideCell) {
  const BlockLayout layout = LayoutOf(Shape({70000}, 0).Rows(kMaxInt, {0}));
  ExpectOverflow("blocks", [&] { const BlockDiagonal<float> sum(layout); });
}

TEST_P(OverflowTest, ANormalMatrixOfOneLongRow) {
  constexpr int32_t kCells = 65536;
  std::vector<int32_t> cells(kCells);
  std::iota(cells.begin(), cells.end(), 0);
  const BlockLayout layout =
      LayoutOf(Shape(std::vector<int32_t>(kCells, 1), 0).Rows(1, cells));
  for (const Triangle triangle : {Triangle::kLower, Triangle::kFull}) {
    ExpectOverflow("normal matrix", [&] {
      const NormalMatrix<double> normal(layout, {}, triangle);
    });
  }
}

// For a shape with every cell present, where no oracle is needed: the values
// that make the CRS of the matrix, or of its transpose, count 0, 1, 2, ...
std::vector<double> ValuesThatCount(const Shape& shape, bool transposed) {
  const int64_t down = transposed ? 1 : Starts(shape.col_block_sizes).back();
  const int64_t across = transposed ? Starts(shape.row_block_sizes).back() : 1;
  std::vector<double> values(NumValues(shape));
  for (const PlacedCell& cell : CellsOf(shape)) {
    for (int64_t r = 0; r < cell.rows; ++r) {
      for (int64_t c = 0; c < cell.cols; ++c) {
        values[cell.PositionOf(r, c)] = static_cast<double>(
            ((cell.row + r) * down) + ((cell.col + c) * across));
      }
    }
  }
  return values;
}

// Whether the array is 0, step, 2 step, ..., starting again after `period`.
template <typename T>
::testing::AssertionResult Counts(const Context& context, const T* array,
                                  int64_t size, int64_t step, int64_t period) {
  const std::vector<T> copy =
      context.is_cuda() ? ToHost(context, Span(array, size)) : std::vector<T>();
  const T* host = context.is_cuda() ? copy.data() : array;
  for (int64_t i = 0, n = 0; i < size; ++i, n = n + 1 == period ? 0 : n + 1) {
    if (host[i] != static_cast<T>(n * step)) {
      return ::testing::AssertionFailure()
             << "[" << i << "] is " << host[i] << ", not " << n * step;
    }
  }
  return ::testing::AssertionSuccess();
}

class LargeTest : public SparseTest {
 protected:
  void CheckDense(const Shape& shape, bool transposed) {
    SCOPED_TRACE(shape.name + (transposed ? ", transposed" : ""));
    const BlockLayout layout = LayoutOf(shape);
    Crs<double> matrix(layout, {0, Selection::kToTheEnd, transposed});
    matrix.Update(ToBuffer(context(), ValuesThatCount(shape, transposed)));
    const CrsRef<double> a = matrix.ref();
    ASSERT_EQ(a.num_rows, transposed ? layout.num_cols() : layout.num_rows());
    ASSERT_EQ(a.num_nonzeros, NumValues(shape));
    const int64_t width = a.num_nonzeros / a.num_rows;
    EXPECT_TRUE(Counts(context(), a.row_offsets, a.num_rows + 1, width, -1));
    EXPECT_TRUE(Counts(context(), a.columns, a.num_nonzeros, 1, width));
    EXPECT_TRUE(Counts(context(), a.values, a.num_nonzeros, 1, -1));
  }

  void CheckHugeCell(int32_t rows, int32_t cols) {
    const Shape alone = Named("alone", Shape({cols}, 0).Rows(rows, {0}));
    CheckDense(alone, false);
    CheckDense(alone, true);
    // Out of order, so that no copy will do.
    CheckDense(
        Named("with a neighbour", Shape({cols, 1}, 0).Rows(rows, {1, 0})),
        false);
  }

  template <typename Scalar>
  void CheckStreamed(const ValueMap& map, const std::vector<double>& values,
                     MemoryKind kind) {
    Buffer<Scalar> out(context(), map.sizes().num_nonzeros);
    const Span<double> source = Place(kind, values);
    const size_t peak = PeakBytesOf([&] { map.Update(source, out); });
    // The end is the last to be read.
    std::fill(std::reverse_iterator(source.end()),
              std::reverse_iterator(source.begin()), -1);
    EXPECT_TRUE(Counts(context(), out.data(), out.size(), 1, -1))
        << (kind == MemoryKind::kPinned ? "pinned" : "pageable") << " to f"
        << 8 * sizeof(Scalar);
    EXPECT_LE(peak, kMaxStaging);
    EXPECT_LE(pinned_memory().statistics().peak_bytes, kMaxStaging);
  }

  static constexpr size_t kMaxStaging = size_t{64} << 20;
};
BLOCKCRS_INSTANTIATE_BACKENDS(LargeTest);

TEST_P(LargeTest, ATallCell) { CheckHugeCell(150'000, 100); }

TEST_P(LargeTest, AWideCell) { CheckHugeCell(1, 20'000'000); }

TEST_P(LargeTest, ASmallTransposeWhoseRowsLieNearTwoToThe31InJ) {
  for (const int32_t skipped : {kMaxInt - 100, kMaxInt}) {
    const Crs<float> ft(LayoutOf(Shape({skipped, 10}, 1).Rows(1000, {1})),
                        Selection::F(1).Transposed());
    ASSERT_EQ(ft.ref().num_nonzeros, 10000);
    EXPECT_TRUE(Counts(context(), ft.ref().row_offsets, 11, 1000, -1));
    EXPECT_TRUE(Counts(context(), ft.ref().columns, 10000, 1, 1000));
  }
}

TEST_P(LargeTest, HostValuesOfSeveralStagingWindows) {
  using internal::Staging;
  // Odd sizes, so that cells straddle slots and windows. One is larger than a
  // slot.
  constexpr int32_t kRow = 3 + 101 + 7;
  constexpr int32_t kTall = (Staging::kSlotBytes / sizeof(double) / 101) + 9;
  constexpr int32_t kCount =
      3 * Staging::kWindowBytes / sizeof(double) / (7 * size_t{kRow}) / 2;
  const Shape packed = Named("packed", Shape({3, 101, 7}, 1)
                                           .Rows(7, {0, 1, 2}, kCount)
                                           .Rows(kTall, {0, 1, 2})
                                           .Rows(7, {0, 1, 2}, kCount));
  ASSERT_GT(NumValues(packed) * sizeof(double), 3 * Staging::kWindowBytes);
  for (const Shape& shape : {packed, Named("shuffled", Shuffled(1, packed))}) {
    const BlockLayout layout = LayoutOf(shape);
    for (const bool transposed : {false, true}) {
      SCOPED_TRACE(shape.name + (transposed ? ", transposed" : ""));
      const ValueMap map(layout, {0, Selection::kToTheEnd, transposed});
      const std::vector<double> values = ValuesThatCount(shape, transposed);
      CheckStreamed<float>(map, values, MemoryKind::kPageable);
      if (!context().is_cuda()) continue;
      CheckStreamed<double>(map, values, MemoryKind::kPageable);
      CheckStreamed<double>(map, values, MemoryKind::kPinned);
    }
  }
}

// Small cells in a value array of 17 GB, of which nothing else is
// touched.
class FarPositionTest : public SparseTest {
 protected:
  static constexpr int64_t k2To31 = int64_t{1} << 31;
  static constexpr int64_t k2To32 = int64_t{1} << 32;
  static constexpr int64_t kValues = k2To32 + 10000;
  static constexpr size_t kBytes = kValues * sizeof(float);

  void SetUp() override {
    SparseTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    void* data = nullptr;
    if (context().is_cuda()) {
      size_t free = 0;
      size_t total = 0;
      BLOCKCRS_CUDA(cudaMemGetInfo(&free, &total));
      if (free < kBytes + (kBytes / 4)) GTEST_SKIP() << "needs 22 GB free";
      BLOCKCRS_CUDA(cudaMalloc(&data, kBytes));
      values_.reset(data, cudaFree);
    } else {
      data = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      ASSERT_NE(data, MAP_FAILED);
      values_.reset(data, [](void* mapped) { munmap(mapped, kBytes); });
    }
  }

  // Cells of 6, 4 and 8 values, twice.
  static Shape Six() { return Shape({3, 2, 4}, 1).Rows(2, {0, 1, 2}, 2); }

  // `far` is the packed shape `near` with positions, and gets the same values.
  void Check(const Shape& near, const Shape& far) {
    const std::vector<double> counts = CountingValues(near);
    const std::vector<float> source = Cast<float>(counts);
    const std::vector<PlacedCell> cells = CellsOf(near);
    for (size_t c = 0; c < cells.size(); ++c) {
      Copy(context(), Span(source).subspan(cells[c].position, cells[c].size()),
           values().subspan(far.cell_positions[c], cells[c].size()));
    }

    const BlockLayout layout = LayoutOf(far);
    ASSERT_EQ(layout.num_values(), NumValues(far));
    const int32_t n = near.num_e_blocks;
    const Selection transposed = Selection::Whole().Transposed();
    PartitionedCrs<float, int32_t> ef(layout, n);
    Crs<double, int32_t> jt(layout, transposed, Scaling::kColumns);
    UpdateAll(values(), DestinationsOf(ef, jt));
    EXPECT_TRUE(Matches(context(), ef.e(), OracleCrs(near, Selection::E(n))));
    EXPECT_TRUE(Matches(context(), ef.f(), OracleCrs(near, Selection::F(n))));
    HostCrs expected = OracleCrs(near, transposed);
    EXPECT_TRUE(Matches(context(), jt.ref(), expected));
    jt.Update(values(),
              ToBuffer(context(), std::vector(layout.num_cols(), -1.0)));
    for (double& value : expected.values) value = -value;
    EXPECT_TRUE(Matches(context(), jt.ref(), expected));
    NormalMatrix<double> normal(layout);
    normal.Update(values());
    EXPECT_TRUE(Matches(context(), normal.ref(),
                        OracleSum(near, counts, {}, SumPart::kLower)));

    const std::vector<double> x(layout.num_cols(), 1);
    const std::vector<double> twos(layout.num_cols(), 2);
    std::vector<double> y(x.size());
    Weigher weigher(layout);
    weigher.WeighValues({{}, {}, twos}, values(), values());
    BlockMatrix a(layout);
    a.Update(values());
    a.MultiplyNormal(x, y);
    EXPECT_TRUE(
        Matches(y, OracleProduct(OracleCrs(near, transposed),
                                 OracleProduct(OracleCrs(near), {x}), 4)));
    weigher.WeighValues({{}, {}, std::vector(x.size(), 0.5)}, values(),
                        values());
  }

  // The cells of the last column block must be side by side.
  void CheckSix(const Shape& far) {
    Check(Six(), far);
    const CrsView<float> view(LayoutOf(far), Selection::F(2));
    EXPECT_TRUE(Matches(context(), view.Over(values()),
                        OracleCrs(Six(), Selection::F(2))));
  }

 private:
  Span<float> values() const {
    return {static_cast<float*>(values_.get()), kValues};
  }

  std::shared_ptr<void> values_;
};
BLOCKCRS_INSTANTIATE_BACKENDS(FarPositionTest);

TEST_P(FarPositionTest, ANarrowPositionWhoseCellPassesTwoToThe31) {
  CheckSix(At({0, 6, k2To31 - 11, 20, 30, k2To31 - 3}, Six()));
}

TEST_P(FarPositionTest, PastTwoToThe31) {
  CheckSix(Wide(
      At({k2To31 - 3, 0, k2To31 + 50, k2To31 + 3, k2To31 + 90, k2To31 + 58},
         Six())));
}

// Two cells are 2^32 apart, so that they would overlap in 32 bits.
TEST_P(FarPositionTest, PastTwoToThe32) {
  CheckSix(
      Wide(At({k2To32 + 100, k2To31, k2To32 - 3, 100, 7, k2To32 + 5}, Six())));
}

TEST_P(FarPositionTest, SeveralTilesAcrossTwoToThe32) {
  const Shape near = BundleShape(200, 5);
  Shape far = Wide(Spaced(0, near));
  for (int64_t& position : far.cell_positions) position += k2To32 - 5000;
  Check(near, far);
  far.cell_positions[1] = 0;
  Check(near, far);
}

}  // namespace
}  // namespace blockcrs::test
