#ifndef BLOCKCRS_EXAMPLES_SOLVER_BAL_MODEL_H_
#define BLOCKCRS_EXAMPLES_SOLVER_BAL_MODEL_H_

#include "blockcrs/examples/solver/trust_region.h"
#include "blockcrs/tools/problems/bal.h"

namespace solver {

// Moves the problem's cameras and points to a minimum of ½|r|², where r is the
// predicted minus the observed pixels. All the work is done in the context.
Summary Solve(const blockcrs::Context& context, const Options& options,
              blockcrs::tools::BalProblem& problem);

}  // namespace solver

#endif  // BLOCKCRS_EXAMPLES_SOLVER_BAL_MODEL_H_
