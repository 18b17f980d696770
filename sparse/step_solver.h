#ifndef BLOCKCRS_SPARSE_STEP_SOLVER_H_
#define BLOCKCRS_SPARSE_STEP_SOLVER_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/types/ranks.h"
#include "blockcrs/sparse/types/step.h"

namespace blockcrs {

// Finds the step p that minimises ‖Jp + r‖² + ‖Dp‖². It eliminates the first
// `num_e_blocks` column blocks, and runs conjugate gradients on the Schur
// complement, preconditioned by its diagonal blocks. With no E blocks that is
// JᵀJ + D² itself. Move-only; one thread may use it at a time.
//
// The constructor does all the planning, and blocks. It throws InvalidLayout if
// a row block has two cells in E. The other calls are ordered on the context's
// stream. They take arrays of floats or doubles in any memory, and allocate
// nothing if all are in the context's. Every run gives the same bits.
class StepSolver {
 public:
  explicit StepSolver(const BlockLayout& layout, int32_t num_e_blocks = 0)
      : StepSolver(layout, num_e_blocks, nullptr) {}
  // For MakeRankStepSolver.
  StepSolver(const BlockLayout& layout, int32_t num_e_blocks,
             std::shared_ptr<internal::Ranks> ranks);
  StepSolver(StepSolver&&) noexcept;
  StepSolver& operator=(StepSolver&&) noexcept;
  ~StepSolver();

  // The most of the context's memory that the constructor will hold at once.
  static size_t BytesNeeded(const BlockLayout& layout,
                            int32_t num_e_blocks = 0);

  // Takes the layout's whole value array as BlockMatrix::Update does, so it
  // must stay as it is for the solves. The residuals are not kept. Does not
  // wait.
  template <typename Values = ValueSpan>
  void Update(Values&& values, ValueSpan residuals) {
    Take(values, internal::TemporaryOwner<Values>, residuals);
  }

  // Writes Marquardt's D = √(λ·diag JᵀJ), with 1 for a column of zeros, which
  // holds its parameter still. Does not wait.
  void WriteDamping(double lambda, MutableValueSpan diagonal) const;

  // Jᵀr, in the context's memory, as of the last Update.
  Span<const double> gradient() const;

  // `diagonal` may be empty for no D. After a rejected step, call it again with
  // another. It waits for a GPU only now and then, and at its end. A system
  // that cannot be solved gives a step of 0, and a result that says why.
  StepResult Solve(ValueSpan diagonal, MutableValueSpan step,
                   const StepOptions& options = {});

  const Context& context() const;

 private:
  struct State;

  void Take(ValueSpan values, bool copy, ValueSpan residuals);

  internal::StatePtr<State> state_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_STEP_SOLVER_H_
