// Conversions when memory runs out. The failures come from resources of the
// tests' own: nothing fills the card.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/context/arena.h"
#include "blockcrs/tests/faults/problem.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/layouts.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

class FailingResource final : public internal::ResourceAdaptor {
 public:
  explicit FailingResource(std::shared_ptr<MemoryResource> upstream)
      : ResourceAdaptor(std::move(upstream)) {}

  // Lets `n` allocations through, fails one, and lets the rest through.
  void FailAfter(int64_t n) {
    countdown_ = n;
    refused_bytes_ = 0;
  }
  // The size of the one that failed, or 0 if none has.
  size_t refused_bytes() const { return refused_bytes_; }

  void* Allocate(size_t bytes, cudaStream_t stream) override {
    if (countdown_-- != 0) return upstream().Allocate(bytes, stream);
    refused_bytes_ = bytes;
    throw OutOfMemory(bytes);
  }
  void Deallocate(void* pointer, size_t bytes,
                  cudaStream_t stream) noexcept override {
    upstream().Deallocate(pointer, bytes, stream);
  }

 private:
  int64_t countdown_ = -1;
  size_t refused_bytes_ = 0;
};

// Puts itself in the place of one of a context's resources.
struct Saboteur {
  explicit Saboteur(std::shared_ptr<MemoryResource>& resource)
      : counter(std::make_shared<StatisticsResource>(resource)),
        failing(std::make_shared<FailingResource>(counter)) {
    resource = failing;
  }

  size_t live_bytes() const { return counter->statistics().live_bytes; }

  // Runs `step` with allocation `n` failing. False if it makes fewer than that.
  bool Interrupts(int64_t n, const std::function<void()>& step) const {
    failing->FailAfter(n);
    try {
      step();
    } catch (const OutOfMemory& error) {
      EXPECT_EQ(error.bytes(), failing->refused_bytes());
    }
    const bool interrupted = failing->refused_bytes() != 0;
    failing->FailAfter(-1);
    return interrupted;
  }

  std::shared_ptr<StatisticsResource> counter;
  std::shared_ptr<FailingResource> failing;
};

class OutOfMemoryTest : public BackendTest {
 protected:
  using Step = std::function<void(const BlockLayout&, Span<const double>)>;

  // Fails each allocation of `step` in turn. It makes something from the layout
  // and the values, which are in the context's memory, and checks it.
  void Sweep(const Step& step) const {
    ContextOptions sabotaged = options();
    const Saboteur saboteur(sabotaged.device_resource);
    const Context context = MakeContext(sabotaged);
    const Crs<double> bystander = problem().Convert(context);
    const BlockLayout layout = MakeLayout(context, shape());
    const Buffer<double> values = ToBuffer(context, problem().values);
    const auto run = [&] { step(layout, values); };
    run();  // The context now has whatever it keeps.

    const size_t live_bytes = saboteur.live_bytes();
    int64_t n = 0;
    for (; saboteur.Interrupts(n, run) && !HasFailure(); ++n) {
      SCOPED_TRACE(n);
      EXPECT_EQ(saboteur.live_bytes(), live_bytes);
      run();
    }
    EXPECT_GT(n, 0);
    EXPECT_TRUE(problem().IsIn(bystander));
  }

  const Problem& problem() const { return problem_; }
  const Shape& shape() const { return problem_.shape; }
  HostCrs Expected(Selection selection) const {
    return OracleCrs(shape(), problem_.values, selection);
  }

  template <typename Sum>
  void SweepSum(SumPart part) const {
    const HostCrs expected = OracleSum(shape(), problem_.values, {}, part);
    Sweep([&](const BlockLayout& layout, Span<const double> values) {
      Sum sum(layout);
      sum.Update(values);
      EXPECT_TRUE(Matches(layout.context(), sum.ref(), expected));
    });
  }

 private:
  Problem problem_{30};
};
BLOCKCRS_INSTANTIATE_BACKENDS(OutOfMemoryTest);

TEST_P(OutOfMemoryTest, InALayout) {
  for (const Via via : {Via::kHostArrays, Via::kNestedRows}) {
    Sweep([&](const BlockLayout& layout, Span<const double> /*values*/) {
      EXPECT_EQ(MakeLayout(layout.context(), shape(), via).num_nonzeros(),
                problem().expected.row_offsets.back());
    });
  }
}

TEST_P(OutOfMemoryTest, InAMatrixOrItsTranspose) {
  for (const Selection selection : {Selection(), Selection().Transposed()}) {
    const HostCrs expected = Expected(selection);
    Sweep([&](const BlockLayout& layout, Span<const double> values) {
      Crs<double> j(layout, selection);
      j.Update(values);
      EXPECT_TRUE(Matches(layout.context(), j.ref(), expected));
    });
  }
}

TEST_P(OutOfMemoryTest, InEAndF) {
  const HostCrs e = Expected(Selection::E(shape().num_e_blocks));
  const HostCrs f = Expected(Selection::F(shape().num_e_blocks));
  Sweep([&](const BlockLayout& layout, Span<const double> values) {
    PartitionedCrs<double> ef(layout, shape().num_e_blocks);
    ef.Update(values);
    EXPECT_TRUE(Matches(layout.context(), ef.e(), e));
    EXPECT_TRUE(Matches(layout.context(), ef.f(), f));
  });
}

TEST_P(OutOfMemoryTest, InABlockDiagonal) {
  SweepSum<BlockDiagonal<double>>(SumPart::kBlockDiagonal);
}

TEST_P(OutOfMemoryTest, InANormalMatrix) {
  SweepSum<NormalMatrix<double>>(SumPart::kLower);
}

TEST_P(OutOfMemoryTest, InASchurMatrix) {
  const std::vector<double> d(problem().expected.num_cols, 1);
  const HostCrs expected =
      OracleSchur(shape(), problem().values, d, SumPart::kLower);
  Sweep([&](const BlockLayout& layout, Span<const double> values) {
    SchurMatrix<double> s(layout, shape().num_e_blocks);
    s.Update(values, d);
    EXPECT_TRUE(Matches(layout.context(), s.ref(), expected));
  });
}

TEST_P(OutOfMemoryTest, InAStep) {
  const std::vector<double> d(problem().expected.num_cols, 1);
  const std::vector<double> r(problem().expected.num_rows, 1);
  const HostCrs normal =
      OracleSum(shape(), problem().values, {}, SumPart::kFull, d);
  const HostVector b =
      OracleProduct(Expected(Selection().Transposed()), {r}, -1);
  Sweep([&](const BlockLayout& layout, Span<const double> values) {
    StepSolver solver(layout, shape().num_e_blocks);
    solver.Update(values, r);
    std::vector<double> step(d.size());
    solver.Solve(d, step, {1e-12});
    const std::vector<double> product = OracleProduct(normal, {step}).values;
    EXPECT_NEAR(product.back(), b.values.back(),
                1e-6 * std::abs(b.values.back()));
  });
}

TEST_P(OutOfMemoryTest, InWeightsAndProducts) {
  const Selection f = Selection::F(shape().num_e_blocks);
  const std::vector<double> x(Expected(f).num_cols, 1);
  const std::vector<double> twos(shape().row_block_sizes.size(), 2);
  const auto expected = OracleProduct(Expected(f), {x}, 2);
  Sweep([&](const BlockLayout& layout, Span<const double> values) {
    std::vector<double> weighted(values.size());
    Weigher(layout, RowMatrices::kYes).WeighValues({twos}, values, weighted);
    BlockMatrix a(layout, f);
    a.Update(weighted);
    std::vector<double> y(a.num_rows());
    a.Multiply(x, y);
    EXPECT_TRUE(Matches(y, expected));
  });
}

TEST_P(OutOfMemoryTest, AProvokedFailureIsNotBlamedOnTheNextCall) {
  EXPECT_THROW(Buffer<char>(context(), int64_t{1} << 60), OutOfMemory);
  LayoutBuilder builder;
  builder.AddRowBlock(1, {builder.AddColBlock(1)});
  Crs<double> j(builder.Build(context()));
  j.Update(std::vector{7.0});
  EXPECT_EQ(ToHost(context(), j.mutable_values()), std::vector{7.0});
}

TEST_P(OutOfMemoryTest, AnArenaIsEnoughToConvertIn) {
  Buffer<char> memory(context(), 16 << 20);
  context().Synchronize();
  const auto arena = std::make_shared<ArenaResource>(memory.data(), 16 << 20);
  ContextOptions in_arena;
  in_arena.device_resource = arena;
  const Context context = MakeContext(in_arena);
  Crs<double> j(MakeLayout(context, shape()));
  j.Update(ToBuffer(context, problem().values));
  EXPECT_TRUE(problem().IsIn(j));
  EXPECT_GT(arena->arena().used(), j.mutable_values().size_bytes());
}

using GpuOutOfMemoryTest = GpuTest;

// Staging is allocated once, so each failure needs a new context.
TEST_F(GpuOutOfMemoryTest, InTheFirstUpdateFromTheHost) {
  const Problem& problem = LargeProblem();
  for (const auto resource :
       {&ContextOptions::device_resource, &ContextOptions::pinned_resource}) {
    bool interrupted = true;
    for (int64_t n = 0; interrupted && !HasFailure(); ++n) {
      SCOPED_TRACE(n);
      ContextOptions sabotaged = options();
      const Saboteur saboteur(sabotaged.*resource);
      {
        Crs<double> j(MakeLayout(MakeContext(sabotaged), problem.shape));
        interrupted = saboteur.Interrupts(n, [&] { j.Update(problem.values); });
        j.Update(problem.values);
        EXPECT_TRUE(problem.IsIn(j));
      }
      EXPECT_EQ(saboteur.live_bytes(), 0);
    }
  }
}

TEST_F(GpuOutOfMemoryTest, NoPinnedMemoryIsOnlySlower) {
  ContextOptions unpinned = options();
  unpinned.pinned_resource =
      std::make_shared<LimitResource>(unpinned.pinned_resource, 0);
  const Context context = MakeContext(unpinned);
  const Problem& problem = LargeProblem();
  EXPECT_TRUE(problem.IsIn(problem.Convert(context)));
  EXPECT_TRUE(SameBits(ToHost(context, ToBuffer(context, problem.values)),
                       problem.values));
}

TEST_F(GpuOutOfMemoryTest, AConversionThroughTheSpillIsExact) {
  const Problem problem;
  for (const size_t limit : {0, 16 << 10}) {
    ContextOptions spilling = options();
    const auto spill = std::make_shared<SpillResource>(
        std::make_shared<LimitResource>(spilling.device_resource, limit));
    spilling.device_resource = spill;
    EXPECT_TRUE(problem.IsIn(problem.Convert(MakeContext(spilling))));
    EXPECT_GT(spill->spills().allocations, 0);
    EXPECT_EQ(spill->spills().live_bytes, 0);
  }
}

}  // namespace
}  // namespace blockcrs::test
