#ifndef BLOCKCRS_KERNELS_STEP_STEPPER_H_
#define BLOCKCRS_KERNELS_STEP_STEPPER_H_

#include <cstdint>
#include <memory>

#include "blockcrs/kernels/step/schur_operator.h"
#include "blockcrs/sparse/types/ranks.h"
#include "blockcrs/sparse/types/step.h"

namespace blockcrs::internal {

class ConjugateGradients;

// Solves (JᵀJ + D²)x = Jᵀr, whose −x is the step. With no E blocks S is that
// matrix itself. Over ranks, each has the shares of its own rows, and adds them
// up; all then run the same conjugate gradients, and get the whole step.
//
// Arguments are in the context's memory and have been checked. Only making it
// allocates.
class Stepper {
 public:
  // It borrows `ranks`, which may be null.
  Stepper(const Layout& layout, int32_t num_e_blocks, Ranks* ranks = nullptr,
          const BandRules* rules = nullptr);
  ~Stepper();

  void Update(ValueSpan values, ValueSpan residuals);
  Span<const double> squared_norms() const {
    return totals_.span().subspan(0, size_);
  }
  Span<const double> gradient() const {
    return totals_.span().subspan(size_, size_);
  }
  void WriteDamping(double lambda, MutableValueSpan diagonal) const;

  // Blocks.
  StepResult Solve(ValueSpan diagonal, MutableValueSpan step,
                   const StepOptions& options);

 private:
  ValueSpan OwnDiagonal(ValueSpan diagonal);
  void Add(Span<double> shares) const;

  int64_t size_;
  int32_t num_e_blocks_;
  Ranks* ranks_;
  std::unique_ptr<SchurOperator> schur_;
  BlockInverter inverter_;
  std::unique_ptr<ConjugateGradients> cg_;
  Buffer<double> totals_;
  // The right-hand side, and then S's diagonal blocks.
  Buffer<double> reduced_;
  Buffer<double> preconditioner_;
  Buffer<double> x_e_;
  // Over ranks: this one's share of the gradient; whether another has the rows
  // of each of E's columns; and the first E block that failed on any.
  Buffer<double> own_gradient_;
  Buffer<bool> foreign_;
  Buffer<int32_t> failed_e_block_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_STEPPER_H_
