#ifndef BLOCKCRS_SPARSE_INTEROP_CERES_H_
#define BLOCKCRS_SPARSE_INTEROP_CERES_H_

#include <ceres/problem.h>
#include <ceres/version.h>

#include <cstdint>
#include <vector>

#include "blockcrs/context/context.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/state_ptr.h"

#define BLOCKCRS_JOIN_VERSION(major, minor) for_ceres_##major##_##minor##_
#define BLOCKCRS_FOR_CERES(major, minor) BLOCKCRS_JOIN_VERSION(major, minor)
#define BLOCKCRS_THIS_CERES \
  BLOCKCRS_FOR_CERES(CERES_VERSION_MAJOR, CERES_VERSION_MINOR)

namespace blockcrs {

// A cost function or a manifold returned false, or a number that is not finite.
class EvaluationFailed : public Error {
 public:
  explicit EvaluationFailed(int64_t row_block);

  // The first residual block that failed, as an index into
  // CeresJacobian::options().residual_blocks.
  int64_t row_block() const { return row_block_; }

 private:
  int64_t row_block_;
};

// Ceres's structs differ between versions, so code compiled for one must not
// link with another. The CMake package looks for this name too.
inline namespace BLOCKCRS_THIS_CERES {

// The Jacobian of a ceres::Problem as a layout and its values: a row block for
// each residual block, and a column block of the tangent size for each
// parameter block. A constant block keeps its columns and has no cells.
//
// It borrows the problem, in which only the parameters' values may change:
// after any other change, Evaluate throws InvalidArgument. Move-only.
class CeresJacobian {
 public:
  // `options` means what it does to Problem::Evaluate, and `e_blocks` are moved
  // to the front of its parameter blocks. Ceres does not reveal the order in
  // which those were added, so an empty list stands for the order in which the
  // residual blocks first use them, and then any unused ones by address.
  //
  // Throws InvalidArgument for a block that is not the problem's, a parameter
  // block listed twice, or an E block that `options` leaves out.
  CeresJacobian(const Context& context, const ceres::Problem& problem,
                const std::vector<double*>& e_blocks = {},
                const ceres::Problem::EvaluateOptions& options = {});
  CeresJacobian(CeresJacobian&&) noexcept;
  CeresJacobian& operator=(CeresJacobian&&) noexcept;
  ~CeresJacobian();

  const BlockLayout& layout() const;
  int32_t num_e_blocks() const;

  // The blocks in row and in column order. Given these options,
  // Problem::Evaluate returns the same matrix.
  const ceres::Problem::EvaluateOptions& options() const;

  // Fills values() and residuals() at the current parameters, on
  // options().num_threads threads, and returns the cost. Throws
  // EvaluationFailed, or what a cost function throws; both arrays are then
  // unspecified until an evaluation succeeds.
  double Evaluate();

  // The cost alone, as of a trial step. It leaves both arrays as they are.
  double EvaluateCost();

  // In host memory that never moves, from the context's pinned resource. They
  // are unspecified before an evaluation. E's cells come before F's.
  Span<const double> values() const;
  Span<const double> residuals() const;

 private:
  struct State;
  internal::StatePtr<State> state_;
};

}  // namespace BLOCKCRS_THIS_CERES
}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_INTEROP_CERES_H_
