// Conversions among a host program's threads, errors and lifetimes.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/context/allocator.h"
#include "blockcrs/context/runtime.h"
#include "blockcrs/tests/context/helpers.h"
#include "blockcrs/tests/faults/problem.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/support/layouts.h"

namespace blockcrs::test {
namespace {

using GuestTest = BackendTest;
BLOCKCRS_INSTANTIATE_BACKENDS(GuestTest);

TEST_P(GuestTest, EightThreadsConvertAtOnce) {
  OnThreads(8, [&](int thread) {
    const Problem problem(100 + thread);
    ContextOptions two_threads;
    two_threads.num_threads = 2;
    const Context own = MakeContext(two_threads);
    for (int round = 0; round < 3; ++round) {
      EXPECT_TRUE(problem.IsIn(problem.Convert(own)));
    }
  });
}

TEST_P(GuestTest, AMatrixGoesFromThreadToThreadAndOutlivesItsHandles) {
  const Problem problem;
  std::unique_ptr<Crs<double>> j;
  OnThreads(1, [&](int /*thread*/) {
    j = std::make_unique<Crs<double>>(
        MakeLayout(MakeContext({}), problem.shape));
  });
  OnThreads(1, [&](int /*thread*/) { j->Update(problem.values); });
  OnThreads(1, [&](int /*thread*/) { EXPECT_TRUE(problem.IsIn(*j)); });
  OnThreads(1, [&](int /*thread*/) { j.reset(); });
}

TEST_P(GuestTest, MoveAssignmentAndSelfMoveLeakNothing) {
  const Problem problem;
  ContextOptions counted = options();
  const auto counter =
      std::make_shared<StatisticsResource>(counted.device_resource);
  counted.device_resource = counter;
  {
    Crs<double> from = problem.Convert(MakeContext(counted));
    Crs<double> to = Problem(7).Convert(MakeContext(counted));
    MoveAssign(to, from);
    MoveAssign(to, to);
    to.Update(problem.values);
    EXPECT_TRUE(problem.IsIn(to));
  }
  EXPECT_GT(counter->statistics().allocations, 0);
  EXPECT_EQ(counter->statistics().live_bytes, 0);
}

// Holds a stream until it is opened, or for 20 s if a blocked caller never
// does.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) {
    BLOCKCRS_CUDA(cudaLaunchHostFunc(
        stream,
        [](void* gate) {
          auto& self = *static_cast<Gate*>(gate);
          self.opened_.get_future().wait_for(std::chrono::seconds(20));
          self.passed_ = true;
        },
        this));
  }

  // True if the stream was still held.
  bool Open() {
    const bool held = !passed_;
    opened_.set_value();
    return held;
  }

 private:
  std::promise<void> opened_;
  std::atomic<bool> passed_ = false;
};

bool FirstUpdatesReturnWhileTheStreamIsHeld(const Context& context) {
  const Problem problem;
  const BlockLayout layout = MakeLayout(context, problem.shape);
  const Buffer<double> values = ToBuffer(context, problem.values);
  Crs<double> j(layout);
  NormalMatrix<double> normal(layout);
  BlockDiagonal<double> blocks(layout);
  BlockMatrix a(layout);
  Weigher weigher(layout);
  Buffer<double> weighted(context, values.size());
  Buffer<double> x = ToBuffer(context, std::vector(layout.num_cols(), 1.0));
  Buffer<double> y(context, layout.num_rows());
  Buffer<double> z(context, layout.num_cols());
  Gate gate(context.stream());
  weigher.WeighValues({{}, {}, x}, values, weighted);
  a.Update(weighted);
  a.Multiply(x, y);
  weigher.WeighResiduals({}, y, y);
  a.MultiplyTransposed(y, z);
  a.MultiplyNormal(x, z);
  a.Multiply(x, y, 0, 2);
  j.Update(values);
  normal.Update(values);
  blocks.Update(values);
  blocks.SetDiagonal(x);
  blocks.InvertAsync();
  const bool held = gate.Open();
  context.Synchronize();
  return held && problem.IsIn(j);
}

using GpuGuestDeathTest = GpuTest;

// In a process of its own, where no earlier test has loaded the kernels.
TEST_F(GpuGuestDeathTest, NotEvenTheFirstUpdateFromTheDeviceBlocks) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      std::exit(FirstUpdatesReturnWhileTheStreamIsHeld(context()) ? 0 : 1),
      ::testing::ExitedWithCode(0), "");
}

// Older than anything in CUDA, so destroyed after all of it.
std::optional<Crs<double>> static_matrix;

using GuestDeathTest = BackendTest;
BLOCKCRS_INSTANTIATE_BACKENDS(GuestDeathTest);

TEST_P(GuestDeathTest, StaticObjectsExitCleanly) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        const Problem problem(5000);
        static const Context local_static = MakeContext({});
        static_matrix = problem.Convert(MakeContext({}));
        std::exit(problem.IsIn(problem.Convert(local_static)) ? 0 : 1);
      },
      ::testing::ExitedWithCode(0), "");
}

using GpuGuestTest = GpuTest;

TEST_F(GpuGuestTest, AProvokedErrorPendingOnEntryIsNotReportedAsOurs) {
  const Problem problem;
  const Buffer<double> values = ToBuffer(context(), problem.values);
  const auto careless = [] { EXPECT_NE(LeaveErrorPending(), cudaSuccess); };
  careless();
  const BlockLayout layout = MakeLayout(context(), problem.shape);
  careless();
  Crs<double> j(layout);
  careless();
  const Crs<double> transposed(layout, Selection().Transposed());
  careless();
  NormalMatrix<double> normal(layout);
  careless();
  normal.Update(values);
  careless();
  j.Update(problem.values);
  careless();
  j.Update(values);
  EXPECT_TRUE(problem.IsIn(j));
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

// Adds an imaginary second device, to be the caller's current one.
class CallerElsewhere final : public internal::Runtime {
 public:
  static constexpr int kElsewhere = 99;

  CallerElsewhere() { Replace(this); }
  ~CallerElsewhere() override { Replace(nullptr); }

  cudaError_t GetDevice(int* device) override {
    *device = current;
    return cudaSuccess;
  }
  cudaError_t SetDevice(int device) override {
    current = device;
    return cudaSuccess;
  }

  static inline thread_local int current = kElsewhere;
};

TEST_F(GpuGuestTest, TheCallersDeviceIsUnchanged) {
  ContextOptions on_the_card;
  on_the_card.device = context().device();
  const CallerElsewhere machine;
  {
    const Crs<double> j = LargeProblem().Convert(Context::Cuda(on_the_card));
    EXPECT_EQ(CurrentDevice(), CallerElsewhere::kElsewhere);
    EXPECT_TRUE(LargeProblem().IsIn(j));
  }
  EXPECT_EQ(CurrentDevice(), CallerElsewhere::kElsewhere);
}

TEST_F(GpuGuestTest, ThePoolKeepsItsMemoryUntilTrimmed) {
  const Problem problem;
  PoolResource* pool = context().pool();
  ASSERT_NE(pool, nullptr);
  const BlockLayout layout = MakeLayout(context(), problem.shape);
  const Buffer<double> values = ToBuffer(context(), problem.values);
  // The pool grows in large steps, so a matrix alone might not show.
  const auto reserved_after_round = [&] {
    {
      Crs<double> j(layout);
      j.Update(values);
      const Buffer<char> workspace(context(), 128 << 20);
    }
    context().Synchronize();
    return pool->reserved_bytes();
  };
  reserved_after_round();
  const size_t reserved = reserved_after_round();
  EXPECT_GE(reserved, size_t{128} << 20);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(reserved_after_round(), reserved);
  pool->Trim();
  EXPECT_LT(pool->reserved_bytes(), reserved);
}

TEST_F(GpuGuestTest, AHostSourceMayBeOverwrittenAtOnce) {
  const std::vector<std::shared_ptr<MemoryResource>> resources = {
      std::make_shared<PinnedResource>(), std::make_shared<HostResource>()};
  const Problem small;
  for (const Problem* problem : {&small, &LargeProblem()}) {
    for (const auto& resource : resources) {
      std::vector<double, Allocator<double>> source(
          problem->values.size(), Allocator<double>(resource));
      Crs<double> j(MakeLayout(context(), problem->shape));
      j.Update(source);  // Zeros; staging is not allocated behind the delay.
      std::copy(problem->values.begin(), problem->values.end(), source.begin());
      Delay(context().stream());
      j.Update(source);
      std::ranges::fill(source, -1.0);
      EXPECT_TRUE(problem->IsIn(j));
    }
  }
}

}  // namespace
}  // namespace blockcrs::test
