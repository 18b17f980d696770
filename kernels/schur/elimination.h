#ifndef BLOCKCRS_KERNELS_SCHUR_ELIMINATION_H_
#define BLOCKCRS_KERNELS_SCHUR_ELIMINATION_H_

#include <cstdint>
#include <optional>

#include "blockcrs/kernels/normal/block_inverse.h"
#include "blockcrs/kernels/normal/sum.h"
#include "blockcrs/kernels/products/multiply.h"
#include "blockcrs/kernels/products/weigh.h"
#include "blockcrs/kernels/schur/coupling.h"

namespace blockcrs::internal {

// Eliminates E from (JᵀJ + D²) x = b. With R the block-diagonal root,
//
//   RᵀR = (EᵀE + D_E²)⁻¹   and   W = R EᵀF,
//
// that leaves
//
//   S = FᵀF + D_F² − WᵀW,   S x_F = b_F − WᵀR b_E,   x_E = Rᵀ(R b_E − W x_F).
//
// So S is two sums: the cells of JᵀJ, which do not depend on D, and the normal
// matrix of W. All but S is kept in double.
//
// Arguments are in the context's memory and have been checked. Only making it
// allocates or blocks.
class Elimination {
 public:
  Elimination(const Layout& layout, int32_t num_e_blocks, SumShape shape,
              Widths widths, TermRules rules = {});

  // Eliminate must follow.
  void SetValues(ValueSpan values) { jtj_->Update(values, {}); }
  void Eliminate(ValueSpan diagonal) {
    FindW(diagonal);
    FormS(diagonal);
  }
  // Its two halves. Only s() needs the second.
  void FindW(ValueSpan diagonal);
  void FormS(ValueSpan diagonal);

  void SubtractCoupled(ValueSpan x, Span<double> y);  // y −= WᵀWx.
  void ReducedRhs(ValueSpan b, MutableValueSpan reduced);
  void BackSubstitute(ValueSpan b, ValueSpan x_f, MutableValueSpan x_e);

  const Context& context() const { return context_; }
  int64_t num_e_cols() const { return num_e_cols_; }
  const CrsStorage& s() const { return s_->storage(); }
  const BlockInverter& inverter() const { return *inverter_; }

 private:
  // The parts of `roots_` and `rows_` that are not for the rows of zeros.
  Span<double> e_roots();
  Span<double> e_rows();
  void MultiplyByRoots(bool transposed, ValueSpan in, MutableValueSpan out);

  Context context_;
  int64_t num_e_cols_ = 0;
  std::optional<Coupling> coupling_;
  std::optional<Sum> jtj_;
  std::optional<BlockInverter> inverter_;
  std::optional<SquareBlocks> e_blocks_;
  std::optional<WeightPlan> weigher_;
  std::optional<Multiplier> multiplier_;
  std::optional<Sum> s_;
  Buffer<int64_t> ftf_start_;  // For each block of S, as in Minuend.
  Buffer<double> roots_;       // For each row block of W.
  Buffer<double> w_;
  Buffer<double> rows_;     // A vector over W's rows...
  Buffer<double> columns_;  // ...and one over its columns.
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_SCHUR_ELIMINATION_H_
