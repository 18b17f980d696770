// What a solver's loop relies on: no allocation, no blocking, and lifetimes.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/layouts.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/output.h"
#include "blockcrs/tests/support/shape.h"
#include "blockcrs/tests/support/shapes.h"

namespace blockcrs::test {
namespace {

template <typename... T>
constexpr bool kMoveOnly = ((std::is_nothrow_move_constructible_v<T> &&
                             std::is_nothrow_move_assignable_v<T> &&
                             !std::is_copy_constructible_v<T>) &&
                            ...);
static_assert(kMoveOnly<Crs<double>, PartitionedCrs<double>, CrsView<double>,
                        ColumnNorms<double>, BlockDiagonal<double>,
                        NormalMatrix<double>>);

// Everything that one iteration of a solver refreshes.
class Iteration {
 public:
  explicit Iteration(const Context& context)
      : layout_(MakeLayout(context, shape_)),
        values_(context, layout_.num_values()),
        twos_(ToBuffer(context, std::vector<double>(layout_.num_cols(), 2))) {}

  void SetValues(uint32_t seed) {
    host_values_ = RandomValues(shape_, seed);
    Copy(layout_.context(), host_values_, values_);
  }

  void Run() {
    UpdateAll(values_, DestinationsOf(j_, ef_));
    scaled_.Update(values_, twos_);
    normal_.Update(j_.ref());
    blocks_.Update(values_);
    blocks_.SetDiagonal(twos_);
    blocks_.InvertAsync();
  }

  // Through the refs that were taken before the first Run.
  void Check() const {
    const Context& context = layout_.context();
    const auto converted = [&](Selection selection) {
      return OracleCrs(shape_, host_values_, selection);
    };
    EXPECT_TRUE(Matches(context, j_ref_, converted({})));
    EXPECT_TRUE(Matches(context, e_ref_, converted(Selection::E(kPoints))));
    EXPECT_TRUE(Matches(context, f_ref_, converted(Selection::F(kPoints))));
    HostCrs doubled = converted(Selection::Whole().Transposed());
    for (double& value : doubled.values) value = static_cast<float>(2 * value);
    EXPECT_TRUE(Matches(context, scaled_ref_, doubled));
    EXPECT_TRUE(Matches(context, normal_ref_,
                        OracleSum(shape_, host_values_, {}, SumPart::kLower)));
    const HostCrs blocks = Download(context, blocks_.ref());
    EXPECT_TRUE(Matches(
        blocks, OracleSum(shape_, host_values_, {}, SumPart::kBlockDiagonal,
                          ToHost(context, twos_))));
    EXPECT_TRUE(Matches(context, inverse_ref_, OracleInverse(blocks)));
  }

 private:
  static constexpr int32_t kPoints = 300;

  Shape shape_ = EFirst(BundleShape(kPoints, 5));
  BlockLayout layout_;
  std::vector<double> host_values_;
  Buffer<double> values_;
  Buffer<double> twos_;

  Crs<double> j_{layout_};
  PartitionedCrs<double> ef_{layout_, kPoints};
  Crs<float> scaled_{layout_, Selection::Whole().Transposed(),
                     Scaling::kColumns};
  NormalMatrix<double> normal_{layout_, {}, Triangle::kLower, Reads::kCrs};
  BlockDiagonal<double> blocks_{layout_};

  CrsRef<double> j_ref_ = j_.ref();
  CrsRef<double> e_ref_ = ef_.e();
  CrsRef<double> f_ref_ = ef_.f();
  CrsRef<float> scaled_ref_ = scaled_.ref();
  CrsRef<double> normal_ref_ = normal_.ref();
  CrsRef<double> inverse_ref_ = blocks_.inverse();
};

class UpdateTest : public SparseTest {
 protected:
  int64_t allocations() const {
    return memory().statistics().allocations +
           pinned_memory().statistics().allocations;
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(UpdateTest);

TEST_P(UpdateTest, AllocatesNothingAndKeepsItsPointers) {
  Iteration iteration(context());
  for (const uint32_t seed : {1, 2}) {
    iteration.SetValues(seed);
    const int64_t before = allocations();
    iteration.Run();
    EXPECT_EQ(allocations(), before);
    iteration.Check();
  }
}

TEST_P(UpdateTest, HostValuesAllocateOnlyOnce) {
  const Shape shape = BundleShape(300, 5);
  Crs<double> j(LayoutOf(shape));
  const auto update = [&] {
    j.Update(Place(MemoryKind::kPageable, CountingValues(shape)));
    j.Update(Place(MemoryKind::kPinned, CountingValues(shape)));
  };
  update();
  const int64_t before = allocations();
  update();
  EXPECT_EQ(allocations(), before);
}

TEST_F(SparseGpuTest, FirstUpdatesReplayFromAGraph) {
  Iteration iteration(context());
  const Graph graph(context(), [&] { iteration.Run(); });
  for (const uint32_t seed : {1, 2}) {
    iteration.SetValues(seed);
    graph.Replay();
    iteration.Check();
  }
}

TEST_F(SparseGpuTest, AGraphCannotCaptureHostValues) {
  const Shape shape = PoseShape(9);
  Crs<double> j(LayoutOf(shape));
  const Graph graph(context(), [&] {
    EXPECT_TRUE(
        Throws<InvalidArgument>([&] { j.Update(CountingValues(shape)); }));
  });
}

TEST_P(UpdateTest, KeepsZeros) {
  const Shape shape = PoseShape(50);
  Crs<double> j(LayoutOf(shape));
  const std::vector<double> zeros(NumValues(shape));
  j.Update(CountingValues(shape));
  j.Update(zeros);
  EXPECT_TRUE(Matches(context(), j.ref(), OracleCrs(shape, zeros)));
}

TEST_P(UpdateTest, ASmallMatrixOverwritesOnlyItsPartOfALargeOne) {
  const Shape large = PoseShape(50);
  const Shape small = Shape({1, 2}, 1).Rows(2, {1, 0}).Rows(1, {});
  HostCrs expected = OracleCrs(large);
  const StructureOutput<int32_t> structure(context(), expected);
  const Output<double> values(context(), NumNonzeros(expected));
  for (const Shape& shape : {large, small}) {
    const BlockLayout layout = LayoutOf(shape);
    WriteStructure(layout, {}, structure.arrays());
    ValueMap(layout).Update(CountingValues(shape), values.span());
  }
  const HostCrs start = OracleCrs(small);
  const auto overwrite = [](const auto& from, auto& to) {
    std::ranges::copy(from, to.begin());
  };
  overwrite(start.row_offsets, expected.row_offsets);
  overwrite(start.columns, expected.columns);
  overwrite(start.values, expected.values);
  EXPECT_TRUE(structure.Holds(expected));
  EXPECT_TRUE(values.Holds(expected.values));
}

TEST_P(UpdateTest, MutableValuesAreTheMatrixsOwn) {
  const BlockLayout layout = LayoutOf(BundleShape(3, 4));
  Crs<float> j(layout);
  PartitionedCrs<double> ef(layout, 3);
  const auto same = [](auto values, const auto& ref) {
    return values.data() == ref.values && values.size() == ref.num_nonzeros;
  };
  EXPECT_TRUE(same(j.mutable_values(), j.ref()));
  EXPECT_TRUE(same(ef.mutable_e_values(), ef.e()));
  EXPECT_TRUE(same(ef.mutable_f_values(), ef.f()));
}

class LifetimeTest : public SparseTest {
 protected:
  // Moves make(layout) about, until nothing else is left of its context.
  template <typename Make>
  auto Moved(const Shape& shape, const Make& make) {
    auto original = make(MakeLayout(MakeContext(options()), shape));
    auto constructed = std::move(original);
    original = make(LayoutOf(BundleShape(3, 4)));
    original = std::move(constructed);
    auto& same = original;
    original = std::move(same);
    return original;
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(LifetimeTest);

TEST_P(LifetimeTest, CrsSurvivesMovesAndItsMakers) {
  const Shape shape = Shuffled(1, PoseShape(9));
  auto j = Moved(shape, [](const BlockLayout& l) { return Crs<double>(l); });
  j.Update(CountingValues(shape));
  EXPECT_TRUE(Matches(j.context(), j.ref(), OracleCrs(shape)));
}

TEST_P(LifetimeTest, PartitionedCrsSurvivesMovesAndItsMakers) {
  const Shape shape = Shuffled(1, PoseShape(9));
  auto ef = Moved(
      shape, [](const BlockLayout& l) { return PartitionedCrs<double>(l, 2); });
  ef.Update(CountingValues(shape));
  EXPECT_TRUE(Matches(ef.context(), ef.e(), OracleCrs(shape, Selection::E(2))));
  EXPECT_TRUE(Matches(ef.context(), ef.f(), OracleCrs(shape, Selection::F(2))));
}

TEST_P(LifetimeTest, ASumSurvivesMovesAndItsMakers) {
  const Shape shape = Shuffled(1, PoseShape(9));
  const std::vector<double> values = RandomValues(shape);
  auto normal = Moved(
      shape, [](const BlockLayout& l) { return NormalMatrix<double>(l); });
  normal.Update(ToBuffer(normal.context(), values));
  EXPECT_TRUE(Matches(normal.context(), normal.ref(),
                      OracleSum(shape, values, {}, SumPart::kLower)));
}

TEST_P(LifetimeTest, AMoveKeepsTheArraysWhereTheyAre) {
  Crs<double> j(LayoutOf(PoseShape(9)));
  const CrsRef<double> before = j.ref();
  const Crs<double> moved = std::move(j);
  EXPECT_EQ(moved.ref().row_offsets, before.row_offsets);
  EXPECT_EQ(moved.ref().columns, before.columns);
  EXPECT_EQ(moved.ref().values, before.values);
}

}  // namespace
}  // namespace blockcrs::test
