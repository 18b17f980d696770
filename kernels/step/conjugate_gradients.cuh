#ifndef BLOCKCRS_KERNELS_STEP_CONJUGATE_GRADIENTS_CUH_
#define BLOCKCRS_KERNELS_STEP_CONJUGATE_GRADIENTS_CUH_

#include <cstdint>
#include <functional>

#include "blockcrs/context/for_each.cuh"
#include "blockcrs/kernels/normal/square_blocks.h"
#include "blockcrs/sparse/types/step.h"

namespace blockcrs::internal {

struct TwoSums {
  BLOCKCRS_HOST_DEVICE void operator+=(TwoSums other) {
    first += other.first;
    second += other.second;
  }

  double first;
  double second;
};

// Where a solve stands. It lives in the context's memory and steers the
// kernels, so the host can queue iterations without knowing how many will be
// needed: once `done` is set, they change nothing.
struct Progress {
  BLOCKCRS_HOST_DEVICE void Stop(StepStatus status) {
    result.status = status;
    done = true;
  }

  StepResult result;
  bool done;
  bool residual_is_true;  // Computed from x, rather than by the recurrence.
  double rhs_squared;
  double rz;
  double alpha;
  double beta;
  double total_gain;
};

// Solves (A + D²)x = b, with a block-diagonal preconditioner.
class ConjugateGradients {
 public:
  // All arrays are in the context's memory.
  struct System {
    // y = Ax, which may be skipped if *needless holds by then.
    std::function<void(Span<const double> x, Span<double> y,
                       const bool* needless)>
        multiply;
    bool multiply_waits;  // If so, no iteration is queued in vain.
    ValueSpan diagonal;   // Or empty.
    const double* preconditioner;
    const double* rhs;
  };

  // It borrows the preconditioner's shape.
  explicit ConjugateGradients(const SquareBlocks& blocks);

  // The caller clears it before a solve, or stops it there and then.
  Progress* progress() { return progress_.data(); }
  Reduce<TwoSums>& reduce() { return reduce_; }

  // Blocks, and returns the last of *progress().
  Progress Solve(const System& system, const StepOptions& options);

  // Unless the solve failed: x, and b − (A + D²)x after so many iterations.
  Span<const double> solution() const { return vector(kX); }
  const double* residual(int iterations) const {
    return vector(kR + iterations % 2).data();
  }

 private:
  // There are two residuals, since a block's threads all read the old one.
  enum Vector : uint8_t { kX, kP, kQ, kZ, kR, kNumVectors = kR + 2 };

  Span<double> vector(int which) const {
    return vectors_.as<double>().subspan(which * size_, size_);
  }

  Context context_;
  Squares squares_;
  int64_t size_;
  double row_cost_;
  ValueBuffer vectors_;
  Buffer<Progress> progress_;
  Reduce<TwoSums> reduce_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_CONJUGATE_GRADIENTS_CUH_
