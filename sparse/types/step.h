#ifndef BLOCKCRS_SPARSE_TYPES_STEP_H_
#define BLOCKCRS_SPARSE_TYPES_STEP_H_

#include <cstdint>

namespace blockcrs {

// When conjugate gradients stop: at whichever of these comes first.
struct StepOptions {
  // The norm of the residual is at most this share of the right-hand side's.
  double tolerance = 1e-8;
  // The kth iteration lowered the quadratic model by less than this share of
  // the mean of all k. That is Nash and Sofer's rule, for which trust regions
  // take 0.1. With 0 it never holds.
  double min_gain = 0;
  int max_iterations = 500;
};

enum class StepStatus : uint8_t {
  kSmallResidual,
  kSmallGain,
  kIterationLimit,
  // With the rest, the step is 0.
  kZeroGradient,         // Jᵀr is 0, so that is the solution.
  kNotPositiveDefinite,  // JᵀJ + D², to working precision. A larger D helps.
  kNotFinite,            // J, r or D, or a sum of their squares.
};

// In words, such as "the residual is small".
const char* Describe(StepStatus status);

struct StepResult {
  // Whether a rule was met, rather than the limit or a failure.
  bool converged() const {
    return !failed() && status != StepStatus::kIterationLimit;
  }
  bool failed() const { return status > StepStatus::kZeroGradient; }

  StepStatus status = StepStatus::kSmallResidual;
  int iterations = 0;
  // ½‖r‖² − ½‖Jp + r‖², for the step p.
  double predicted_decrease = 0;
  // What `tolerance` bounds.
  double relative_residual = 0;
  // A column block of J whose diagonal block was not positive definite, or -1.
  int32_t failed_block = -1;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_TYPES_STEP_H_
