#ifndef BLOCKCRS_EXAMPLES_SOLVER_TRUST_REGION_H_
#define BLOCKCRS_EXAMPLES_SOLVER_TRUST_REGION_H_

#include <cstdint>
#include <functional>

#include "blockcrs/blockcrs.h"

namespace solver {

using blockcrs::Span;

// A least-squares problem at its parameters x. The cost is ½|r|².
class Model {
 public:
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  virtual const blockcrs::BlockLayout& layout() const = 0;
  virtual int32_t num_e_blocks() const = 0;

  // Evaluates the residuals r and the Jacobian at x, and returns the cost.
  virtual double Linearize() = 0;
  virtual Span<const double> jacobian() const = 0;
  virtual Span<const double> residuals() const = 0;

  // The cost a step away from x. The step is in the layout's context.
  virtual double Try(Span<const double> step) = 0;

  // Moves x to the point last tried.
  virtual void Accept() = 0;
};

enum class LinearSolver : uint8_t { kSchur, kCgnr };

// Iteration 0 is the starting point.
struct Iteration {
  int number = 0;
  double cost = 0;  // The lowest so far.
  bool accepted = true;
  double radius = 0;  // Of the trust region in which the step was found.
  int cg_iterations = 0;
  double seconds = 0;  // Since the solve began.
};

struct Options {
  LinearSolver linear_solver = LinearSolver::kSchur;
  int max_iterations = 100;
  // The solve has converged when a step changes the cost by less than this
  // share of it.
  double cost_tolerance = 1e-6;
  blockcrs::StepOptions step = {/*tolerance=*/1e-10, /*min_gain=*/0.1};
  // Returns whether to go on.
  std::function<bool(const Iteration&)> on_iteration = [](const Iteration&) {
    return true;
  };
};

struct Summary {
  double final_cost = 0;
  bool converged = false;

  // Where the time went, in seconds.
  double set_up = 0;      // Making the model, and planning.
  double evaluation = 0;  // Residuals and Jacobians.
  double updates = 0;     // Handing them to the solver.
  double steps = 0;       // Preconditioners and conjugate gradients.
};

// Moves the model that make() returns to a minimum. Throws std::domain_error if
// the cost is not finite to begin with.
Summary Minimize(const std::function<Model&()>& make, const Options& options);

}  // namespace solver

#endif  // BLOCKCRS_EXAMPLES_SOLVER_TRUST_REGION_H_
