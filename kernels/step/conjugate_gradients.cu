#include <algorithm>
#include <cmath>
#include <limits>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/primitives/unroll.h"
#include "blockcrs/kernels/step/conjugate_gradients.cuh"

namespace blockcrs::internal {
namespace {

// A GPU is given so many iterations between looks, or a quarter of those done.
constexpr int kLeastBatch = 4;

// Below this the recurrence says nothing about the true residual.
constexpr double kLeastTolerance = std::numeric_limits<double>::epsilon();

constexpr double kLeastSquare = std::numeric_limits<double>::denorm_min();

struct Arrays {
  Progress* progress;
  Squares squares;
  ValueSpan diagonal;
  const double* preconditioner;
  const double* rhs;
  int64_t size;
  double* x;
  double* p;
  double* q;
  double* z;
  double* residuals;
};

// Adds D²v to q = Av, and finds the length of the step along p.
struct Curvature {
  BLOCKCRS_HOST_DEVICE TwoSums operator()(int64_t i) const {
    const double v = (of_x ? a.x : a.p)[i];
    if (!a.diagonal.empty()) a.q[i] += a.diagonal[i] * (a.diagonal[i] * v);
    return {v * a.q[i], 0};
  }

  BLOCKCRS_HOST_DEVICE void operator()(TwoSums sums) const {
    Progress& now = *a.progress;
    if (now.done) return;
    if (!std::isfinite(sums.first)) return now.Stop(StepStatus::kNotFinite);
    if (sums.first <= 0) return now.Stop(StepStatus::kNotPositiveDefinite);
    now.alpha = now.rz / sums.first;
  }

  Arrays a;
  bool of_x;
};

enum class Move : uint8_t {
  kStart,    // x = 0 and r = b.
  kAlongP,   // x += αp and r −= αq.
  kRestart,  // r = b − q, after a stop that the recurrence claimed.
};

// Moves, preconditions the residual, and decides whether to go on.
struct Advance {
  BLOCKCRS_HOST_DEVICE TwoSums operator()(int64_t i) const {
    const Progress& now = *a.progress;
    if (now.done && move != Move::kRestart) return {};
    const bool along = move == Move::kAlongP;
    const int parity = now.result.iterations % 2;
    const double* old = along ? a.residuals + parity * a.size : a.rhs;
    const double alpha = along ? now.alpha : 1;
    const auto residual = [&](int64_t j) {
      return move == Move::kStart ? old[j] : old[j] - alpha * a.q[j];
    };
    const auto [first, n, start] = a.squares.Of(i);
    const double* column = a.preconditioner + start + (i - first);
    double z = 0;
    BLOCKCRS_UNROLL_BY(3)
    for (int64_t j = 0; j < n; ++j) z += column[j * n] * residual(first + j);
    const double r = residual(i);
    a.z[i] = z;
    a.residuals[(parity ^ along) * a.size + i] = r;
    if (move != Move::kRestart) a.x[i] = along ? a.x[i] + alpha * a.p[i] : 0;
    // An underflow must not pass for convergence.
    return {r * z, r == 0 ? 0 : std::fmax(r * r, kLeastSquare)};
  }

  BLOCKCRS_HOST_DEVICE void operator()(TwoSums sums) const {
    Progress& now = *a.progress;
    if (now.done && move != Move::kRestart) return;
    const auto [rz, rr] = sums;
    const bool along = move == Move::kAlongP;
    const double gain = along ? now.alpha * now.rz / 2 : 0;
    const int k = now.result.iterations += along;
    if (move == Move::kStart) now.rhs_squared = rr;
    now.done = false;
    now.residual_is_true = !along;
    now.beta = along ? rz / now.rz : 0;
    now.rz = rz;
    now.total_gain += gain;
    now.result.relative_residual =
        rr == 0 ? 0 : std::sqrt(rr / now.rhs_squared);

    if (!std::isfinite(rz + rr)) return now.Stop(StepStatus::kNotFinite);
    if (now.result.relative_residual <=
        std::max(options.tolerance, along ? kLeastTolerance : 0))
      return now.Stop(StepStatus::kSmallResidual);
    if (along && k * gain < options.min_gain * now.total_gain)
      return now.Stop(StepStatus::kSmallGain);
    if (k >= options.max_iterations) now.Stop(StepStatus::kIterationLimit);
  }

  Arrays a;
  StepOptions options;
  Move move;
};

void Turn(const Context& context, Arrays a) {
  ForEach(
      context, "Turn", a.size,
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const double beta = a.progress->beta;
        if (!a.progress->done)
          a.p[i] = beta == 0 ? a.z[i] : a.z[i] + beta * a.p[i];
      },
      1);
}

}  // namespace

ConjugateGradients::ConjugateGradients(const SquareBlocks& blocks)
    : context_(blocks.context()),
      squares_(blocks.squares()),
      size_(blocks.num_cols()),
      row_cost_(4 + static_cast<double>(blocks.num_entries()) / (size_ + 1)),
      vectors_(
          KeptArray<ValueBuffer>(context_, kNumVectors * size_, /*wide=*/true)),
      progress_(context_, 1),
      reduce_(context_) {}

Progress ConjugateGradients::Solve(const System& system,
                                   const StepOptions& options) {
  const Arrays a = {progress(),        squares_,
                    system.diagonal,   system.preconditioner,
                    system.rhs,        size_,
                    vector(kX).data(), vector(kP).data(),
                    vector(kQ).data(), vector(kZ).data(),
                    vector(kR).data()};
  const auto multiply = [&](bool of_x) {
    system.multiply(vector(of_x ? kX : kP), vector(kQ),
                    of_x ? nullptr : &a.progress->done);
    const Curvature stage = {a, of_x};
    reduce_.AndThen("Curvature", size_, stage, stage, 1);
  };
  const auto advance = [&](Move move) {
    const Advance stage = {a, options, move};
    reduce_.AndThen("Advance", size_, stage, stage, row_cost_);
    Turn(context_, a);
  };

  const bool ahead = context_.is_cuda() && !system.multiply_waits;
  advance(Move::kStart);
  Progress seen = ahead ? Progress{} : Read(context_, progress());
  while (!seen.done || (seen.result.status == StepStatus::kSmallResidual &&
                        !seen.residual_is_true)) {
    if (seen.done) {
      multiply(/*of_x=*/true);
      advance(Move::kRestart);
    } else {
      const int k = seen.result.iterations;
      const int batch = ahead ? std::max(kLeastBatch, k / 4) : 1;
      for (int i = 0; i < std::min(batch, options.max_iterations - k); ++i) {
        multiply(/*of_x=*/false);
        advance(Move::kAlongP);
      }
    }
    seen = Read(context_, progress());
  }
  return seen;
}

}  // namespace blockcrs::internal
