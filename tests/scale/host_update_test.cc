// Scattered values from the host, too many to pass through the staging windows.

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "blockcrs/bench/workloads/formula_bundle.h"
#include "blockcrs/blockcrs.h"
#include "blockcrs/kernels/tuning.h"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs::bench {
namespace {

using HostUpdateTest = GpuTest;

TEST_F(HostUpdateTest, BorrowsRoomForACopyOrDoesWithout) {
  constexpr int64_t kObservations =
      (internal::kMostWindowedValues / FormulaBundle::kValuesPerObservation) +
      1;
  const FormulaBundle bundle = {2000, kObservations / 5, kObservations,
                                /*e_first=*/true};
  const size_t bytes = bundle.num_values() * sizeof(float);
  const auto limit =
      std::make_shared<LimitResource>(MakeDeviceResource(), SIZE_MAX);
  const auto memory = std::make_shared<StatisticsResource>(limit);
  ContextOptions options;
  options.device_resource = memory;
  const Context context = Context::Cuda(options);

  Crs<float> j(MakeLayout(context, bundle));
  FillValues(context, j.mutable_values());
  const std::vector<float> values = ToHost(context, j.mutable_values());
  const size_t held = memory->statistics().live_bytes;
  const auto borrowed = [&] {
    FillValues(context, j.mutable_values());  // In the wrong order.
    memory->ResetPeak();
    j.Update(values);
    const size_t peak = memory->statistics().peak_bytes;
    Check(context, bundle, Selection::Whole(), j.ref());
    return peak - held;
  };
  EXPECT_EQ(borrowed(), bytes);
  EXPECT_EQ(memory->statistics().live_bytes, held);
  limit->set_limit(held + (bytes / 2));
  EXPECT_LT(borrowed(), bytes / 2);
}

}  // namespace
}  // namespace blockcrs::bench
