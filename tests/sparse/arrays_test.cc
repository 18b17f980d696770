// Arrays as callers hold them: in any memory, and in other libraries' types.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/context/runtime.h"
#include "blockcrs/tests/sparse/thrust_vectors.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

using ::testing::ElementsAre;

template <typename Array>
constexpr bool kTakesOnlyLastingVectors =
    std::is_assignable_v<Array&, std::vector<int32_t>&> &&
    std::is_assignable_v<Array&, Span<int32_t>> &&
    !std::is_assignable_v<Array&, std::vector<int32_t>> &&
    !std::is_assignable_v<Array&, std::array<int32_t, 2>> &&
    !std::is_assignable_v<Array&, Eigen::VectorXi> &&
    !std::is_assignable_v<Array&, Buffer<int32_t>> &&
    std::is_convertible_v<std::vector<int32_t>, Array>;
static_assert(
    kTakesOnlyLastingVectors<decltype(LayoutArrays::row_block_sizes)>);
static_assert(kTakesOnlyLastingVectors<decltype(LayoutArrays::first_cell)>);
static_assert(!std::is_convertible_v<std::vector<double>, MutableValueSpan>);

// [1 3; 2 4], from the values 1 2 3 4.
Shape Square() { return Shape({1, 1}, 1).Rows(2, {0, 1}); }

using ArrayTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(ArrayTest);

TEST_P(ArrayTest, EigensStridedExpressionsAreRefused) {
  Crs<double> j(LayoutOf(Square()));
  Eigen::MatrixXd m = Eigen::MatrixXd::Ones(4, 4);
  const std::vector<double> four(4);
  for (const std::function<void()>& call : std::vector<std::function<void()>>{
           [&] { j.Update(m.row(0)); },
           [&] { j.Update(m.diagonal()); },
           [&] { j.Update(m.topLeftCorner(2, 2)); },
           [&] { Copy(context(), four, m.row(0)); },
           [&] { ToBuffer(context(), m.row(0)); },
       }) {
    EXPECT_TRUE(Throws<InvalidArgument>(call, "side by side"));
  }
  EXPECT_TRUE(m.isOnes());
}

TEST_P(ArrayTest, EigensContiguousExpressionsAreAccepted) {
  const ValueMap map(LayoutOf(Square()));
  Eigen::MatrixXd m = Eigen::MatrixXd::Zero(2, 3);
  m.rightCols(2) << 1, 3, 2, 4;
  Eigen::VectorXd y = Eigen::VectorXd::Zero(5);
  map.Update(m.rightCols(2), y.tail(4));
  EXPECT_THAT(ToHost(context(), y), ElementsAre(0, 1, 3, 2, 4));
  const Span<double> tail = y.tail(3);
  EXPECT_EQ(tail.data(), y.data() + 2);
}

TEST_P(ArrayTest, ABufferServesAsAWritersArray) {
  Buffer<double> values(context(), 4);
  const CellPlaces<> places(LayoutOf(Square()), {});
  // Empty braces are the whole matrix, so there is no F to ask an array for.
  EXPECT_NO_THROW(places.WriterTo(values));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { places.WriterTo(values.span().subspan(0, 3)); },
      "the CRS value array has 3 entries, but needs 4"));
}

TEST_P(ArrayTest, DestinationsOutliveAMoveOfTheirMatrix) {
  Crs<double> j(LayoutOf(Square()));
  const auto destinations = DestinationsOf(j);
  Crs<double> moved = std::move(j);
  UpdateAll(CountingValues(Square()), destinations);
  EXPECT_THAT(ToHost(context(), moved.mutable_values()),
              ElementsAre(1, 3, 2, 4));
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_TRUE(Throws<InvalidArgument>([&] { j.ref(); }, "moved from"));
}

// Runs each kind of call on `context`, with every array made by place(vector).
template <typename Place>
void ExpectEveryCallWorks(const Context& context, const Context& owner,
                          const Place& place) {
  const auto ints = [&](std::vector<int32_t> numbers) {
    return place(numbers);
  };
  const auto reals = [&](std::vector<double> numbers) {
    return place(numbers);
  };
  const BlockLayout layout(
      context, {ints({2}), ints({1, 1}), ints({0, 2}), ints({0, 1})});
  auto offsets = ints({9, 9, 9});
  auto columns = ints({9, 9, 9, 9, 9});
  WriteStructure(layout, {}, {offsets, columns});
  EXPECT_THAT(ToHost(owner, offsets), ElementsAre(0, 2, 4));
  EXPECT_THAT(ToHost(owner, columns), ElementsAre(0, 1, 0, 1, 9));

  auto out = reals({0, 0, 0, 0});
  ValueMap(layout, {}, Scaling::kColumns)
      .Update(reals({1, 2, 3, 4}), out, reals({1, 10}));
  EXPECT_THAT(ToHost(context, out), ElementsAre(1, 30, 2, 40));

  NormalMatrix<double> normal(layout);
  const Span sums(normal.ref().values, 3);
  normal.Update(reals({1, 2, 3, 4}), reals({1, 2}));
  EXPECT_THAT(ToHost(context, sums), ElementsAre(6, 11, 29));
  normal.SetDiagonal(reals({2, 0}));
  EXPECT_THAT(ToHost(context, sums), ElementsAre(9, 11, 25));
}

TEST_P(ArrayTest, EveryCallTakesHostVectors) {
  ExpectEveryCallWorks(context(), context(),
                       [](auto& vector) { return vector; });
}

TEST_F(SparseGpuTest, ACpuContextTakesDeviceArrays) {
  ExpectEveryCallWorks(Context::Cpu(), context(), [&](auto& vector) {
    return ToBuffer(context(), vector);
  });
}

TEST_F(SparseGpuTest, TakesThrustsVectors) {
  EXPECT_THAT(ConvertInThrustVectors(LayoutOf(Square()), {1, 2, 3, 4}),
              ElementsAre(1, 3, 2, 4));
}

TEST(CpuArrayTest, MemoryThatNobodyCanReadIsRefused) {
  void* page =
      mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Crs<double> j(MakeLayout(Context::Cpu(), Square()));
  EXPECT_TRUE(Throws<InvalidArgument>(
      [&] { j.Update(Span(static_cast<double*>(page), 4)); },
      "neither host nor device memory"));
  munmap(page, 4096);
}

// Stands for a device that sees registered memory at another address.
class UnmappedPins final : public internal::Runtime {
 public:
  UnmappedPins() { Replace(this); }
  ~UnmappedPins() override { Replace(nullptr); }

  cudaError_t PointerGetAttributes(cudaPointerAttributes* result,
                                   const void* pointer) override {
    const cudaError_t status = Runtime::PointerGetAttributes(result, pointer);
    if (result->type == cudaMemoryTypeHost) result->devicePointer = nullptr;
    return status;
  }
};

TEST_F(SparseGpuTest, PinnedMemoryIsCopiedOnlyIfKernelsCannotUseIt) {
  ColumnNorms<double> norms(LayoutOf(Square()));
  const Span<double> values =
      Place(MemoryKind::kPinned, CountingValues(Square()));
  EXPECT_EQ(PeakBytesOf([&] { norms.Update(values); }), 0);
  values[0] = 2;
  const UnmappedPins machine;
  EXPECT_EQ(PeakBytesOf([&] { norms.Update(values); }), values.size_bytes());
  EXPECT_THAT(ToHost(context(), norms.squared()), ElementsAre(8, 25));
}

TEST_F(SparseGpuTest, ACaptureReadsPinnedMemoryAndSurvivesWhatItRefuses) {
  const BlockLayout layout = LayoutOf(Square());
  BlockDiagonal<double> blocks(layout);
  std::vector<double> pageable = CountingValues(Square());
  const Span<double> pinned = Place(MemoryKind::kPinned, pageable);
  const Graph graph(context(), [&] {
    blocks.Update(pinned);
    for (const std::function<void()>& call : std::vector<std::function<void()>>{
             [&] { blocks.Update(pageable); },
             [&] { blocks.Invert(); },
             [&] { Copy(context(), pinned, pageable); },
             [&] { context().Synchronize(); },
             [&] { LayoutOf(Square()); },
             [&] { const Crs<double> j(layout); },
         }) {
      EXPECT_TRUE(Throws<InvalidArgument>(call, "a graph cannot capture"));
    }
  });
  pinned[0] = 2;
  graph.Replay();
  EXPECT_THAT(ToHost(context(), Span(blocks.ref().values, 2)),
              ElementsAre(8, 25));
}

}  // namespace
}  // namespace blockcrs::test
