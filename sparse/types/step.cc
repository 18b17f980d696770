#include "blockcrs/sparse/types/step.h"

namespace blockcrs {

const char* Describe(StepStatus status) {
  switch (status) {
    case StepStatus::kSmallResidual:
      return "the residual is small";
    case StepStatus::kSmallGain:
      return "another iteration would gain little";
    case StepStatus::kIterationLimit:
      return "the limit on iterations was reached";
    case StepStatus::kZeroGradient:
      return "the gradient is zero";
    case StepStatus::kNotPositiveDefinite:
      return "the damped system is not positive definite";
    case StepStatus::kNotFinite:
      break;
  }
  return "the Jacobian, the residuals or the diagonal are not finite";
}

}  // namespace blockcrs
