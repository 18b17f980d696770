// Levenberg-Marquardt. Each iteration finds a damped step for the linearised
// problem, takes it if the cost falls, and damps less or more next time as the
// fall was close to or far from the one predicted.

#include "blockcrs/examples/solver/trust_region.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>

namespace solver {
namespace {

// Nielsen's rule for the radius, which is the inverse of the damping.
class TrustRegion {
 public:
  double radius() const { return radius_; }

  // `quality` is the fall in cost over the one predicted. Returns whether to
  // take the step.
  bool Judge(double quality) {
    const bool accepted = quality > 1e-3;
    if (accepted) {
      radius_ /= std::max(1.0 / 3, 1 - std::pow(2 * quality - 1, 3));
      radius_ = std::min(radius_, 1e16);
      shrinkage_ = 2;
    } else {
      radius_ = std::max(radius_ / shrinkage_, 1e-32);
      shrinkage_ *= 2;
    }
    return accepted;
  }

 private:
  double radius_ = 1e4;
  double shrinkage_ = 2;
};

class Stopwatch {
 public:
  // Waits for the context, and returns the seconds since the last lap.
  double Lap(const blockcrs::Context& context) {
    context.Synchronize();
    const double before = elapsed_;
    elapsed_ = std::chrono::duration<double>(Clock::now() - start_).count();
    return elapsed_ - before;
  }

  // As of the last lap.
  double elapsed() const { return elapsed_; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  double elapsed_ = 0;
};

}  // namespace

Summary Minimize(const std::function<Model&()>& make, const Options& options) {
  Summary summary;
  Stopwatch watch;

  // Structure, once.
  Model& model = make();
  const blockcrs::BlockLayout& layout = model.layout();
  const blockcrs::Context& context = layout.context();
  blockcrs::StepSolver solver(
      layout,
      options.linear_solver == LinearSolver::kSchur ? model.num_e_blocks() : 0);
  blockcrs::Buffer<double> damping(context, layout.num_cols());
  blockcrs::Buffer<double> step(context, layout.num_cols());
  summary.set_up = watch.Lap(context);

  // Values, at every point that the solve moves to.
  double& cost = summary.final_cost;
  const auto linearize = [&] {
    cost = model.Linearize();
    summary.evaluation += watch.Lap(context);
    solver.Update(model.jacobian(), model.residuals());
    summary.updates += watch.Lap(context);
  };
  linearize();
  if (!std::isfinite(cost)) {
    throw std::domain_error(
        "the initial cost is not finite; is a point in a camera's own plane?");
  }

  TrustRegion region;
  Iteration iteration{0, cost, true, region.radius(), 0, watch.elapsed()};
  while (options.on_iteration(iteration) && !summary.converged &&
         iteration.number < options.max_iterations) {
    solver.WriteDamping(1 / region.radius(), damping);
    const blockcrs::StepResult result =
        solver.Solve(damping, step, options.step);
    summary.steps += watch.Lap(context);
    iteration = {iteration.number + 1, cost, false, region.radius(),
                 result.iterations};

    // A solve fails if the damping is lost in rounding. A rejection raises it.
    double quality = 0;
    if (!result.failed()) {
      const double decrease = cost - model.Try(step);
      summary.evaluation += watch.Lap(context);
      summary.converged = std::abs(decrease) <= options.cost_tolerance * cost;
      if (result.predicted_decrease > 0)
        quality = decrease / result.predicted_decrease;
    }
    iteration.accepted = region.Judge(quality);
    if (iteration.accepted) {
      model.Accept();
      linearize();
    }
    iteration.cost = cost;
    iteration.seconds = watch.elapsed();
  }
  return summary;
}

}  // namespace solver
