#ifndef BLOCKCRS_BENCH_WORKLOADS_STEP_CHECK_H_
#define BLOCKCRS_BENCH_WORKLOADS_STEP_CHECK_H_

#include <cmath>
#include <cstddef>
#include <vector>

#include "blockcrs/context/copy.h"
#include "blockcrs/sparse/block_matrix.h"
#include "blockcrs/sparse/types/step.h"

namespace blockcrs::bench {

// Whether a step lowers the linear model by what its solver predicted. That
// holds only if S·x, the right-hand side and back-substitution are all right.
inline bool FallsAsPredicted(const BlockLayout& layout, ValueSpan values,
                             Span<const double> residuals,
                             Span<const double> step,
                             const StepResult& result) {
  const std::vector<double> before = ToHost(layout.context(), residuals);
  std::vector<double> after = before;
  BlockMatrix j(layout);
  j.Update(values);
  j.Multiply(step, after, 1, 1);
  long double decrease = 0;
  for (size_t i = 0; i < after.size(); ++i)
    decrease += (before[i] - after[i]) * (before[i] + after[i]) / 2;
  return std::abs(decrease - result.predicted_decrease) < 1e-9 * decrease;
}

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_WORKLOADS_STEP_CHECK_H_
