#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

#include "blockcrs/context/for_each.cuh"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs {
namespace {

// The example in docs/context.md.
double SumOfSquares(const Context& context, int64_t n) {
  Buffer<double> buffer(context, n);
  const Span<double> x = buffer;
  ForEach(context, "Count", n,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) { x[i] = i + 1; });
  Reduce<double> sum(context);
  return sum("Squares", n,
             [=] BLOCKCRS_HOST_DEVICE(int64_t i) { return x[i] * x[i]; });
}

double SumOfSines(const Context& context) {
  return Reduce<double>(context)(
      "Sines", 300'001,
      [] BLOCKCRS_HOST_DEVICE(int64_t i) { return std::sin(0.1 * i); });
}

using LoopTest = BackendTest;
BLOCKCRS_INSTANTIATE_BACKENDS(LoopTest);

TEST_P(LoopTest, ReachesEveryItemOnce) {
  for (const int64_t n : {0, 1, 255, 256, 257, 270'000}) {
    const int64_t expected = n * (n + 1) * (2 * n + 1) / 6;
    EXPECT_EQ(SumOfSquares(context(), n), expected) << n;
  }
}

TEST_P(LoopTest, AddsInOneOrderOnAnyThreads) {
  const double first = SumOfSines(context());
  for (const int threads : {1, 2, 7}) {
    ContextOptions other;
    other.num_threads = threads;
    EXPECT_EQ(SumOfSines(MakeContext(other)), first);
  }
}

}  // namespace
}  // namespace blockcrs
