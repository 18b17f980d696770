#ifndef BLOCKCRS_EXAMPLES_SOLVER_CERES_MODEL_H_
#define BLOCKCRS_EXAMPLES_SOLVER_CERES_MODEL_H_

#include <ceres/problem.h>

#include <vector>

#include "blockcrs/examples/solver/trust_region.h"

namespace solver {

// Moves the problem's parameters to a minimum, eliminating `e_blocks`. Its cost
// functions run on the context's host threads, and the steps in the context.
// Throws std::invalid_argument if a parameter has bounds, which this loop does
// not handle.
Summary Solve(const blockcrs::Context& context, const Options& options,
              ceres::Problem& problem,
              const std::vector<double*>& e_blocks = {});

}  // namespace solver

#endif  // BLOCKCRS_EXAMPLES_SOLVER_CERES_MODEL_H_
