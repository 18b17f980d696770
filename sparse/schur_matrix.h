#ifndef BLOCKCRS_SPARSE_SCHUR_MATRIX_H_
#define BLOCKCRS_SPARSE_SCHUR_MATRIX_H_

#include <cstddef>
#include <cstdint>

#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/sums.h"

namespace blockcrs {
namespace internal {

// A SchurMatrix, free of template parameters.
class AnySchurMatrix {
 public:
  AnySchurMatrix(AnySchurMatrix&&) noexcept;
  AnySchurMatrix& operator=(AnySchurMatrix&&) noexcept;
  ~AnySchurMatrix();

  // Forms S from the layout's whole value array, which it does not keep, and
  // from D, if given, which has an entry for each column of J. Waits, and
  // throws NotPositiveDefinite for the first E block that is not so to working
  // precision. All that depends on such a block is NaN until a later call
  // succeeds.
  void Update(ValueSpan values, ValueSpan diagonal = {});

  // Likewise with another D, or none. It keeps the JᵀJ of the last Update.
  void SetDiagonal(ValueSpan diagonal);

  // These leave that block's number, or -1, in *failed_block(), which is in the
  // context's memory, and do not wait.
  void UpdateAsync(ValueSpan values, ValueSpan diagonal = {});
  void SetDiagonalAsync(ValueSpan diagonal);
  const int32_t* failed_block() const;

  // Writes all n × n entries of S. Both triangles are there, so the array is as
  // LAPACK and cuSOLVER take it, with a leading dimension of n.
  void WriteDense(MutableValueSpan dense) const;

  // The right-hand side of S x_F = reduced. `b` has an entry for each column of
  // J.
  void ReducedRhs(ValueSpan b, MutableValueSpan reduced);

  // The rest of x, from the same b and that system's solution.
  void BackSubstitute(ValueSpan b, ValueSpan x_f, MutableValueSpan x_e);

  const Context& context() const;
  int64_t num_e_cols() const;
  int64_t num_f_cols() const;  // The n of S.

 protected:
  AnySchurMatrix(const BlockLayout& layout, int32_t num_e_blocks,
                 Triangle triangle, Widths widths);

  static size_t BytesFor(const BlockLayout& layout, int32_t num_e_blocks,
                         Triangle triangle, Widths widths);
  const CrsStorage& storage() const;

 private:
  struct State;
  StatePtr<State> state_;
};

}  // namespace internal

// What is left of (JᵀJ + D²) x = b once the unknowns of E, the first
// `num_e_blocks` column blocks, are eliminated: the Schur complement
//
//   S = FᵀF + D_F² − FᵀE (EᵀE + D_E²)⁻¹ EᵀF.
//
// Its pattern is that of the blocks, zeros kept, with every diagonal entry
// present. Move-only; one thread may use it at a time.
//
// The constructor does all the planning, and blocks. It throws InvalidLayout if
// a row block has two cells in E. The other calls, which are listed above, are
// ordered on the context's stream. They take arrays of floats or doubles in any
// memory, and allocate nothing if all are in the context's. All is computed in
// double, in a fixed order, so every run gives the same bits.
template <typename Scalar, typename Index = int32_t>
class SchurMatrix : public internal::AnySchurMatrix {
 public:
  SchurMatrix(const BlockLayout& layout, int32_t num_e_blocks,
              Triangle triangle = Triangle::kLower)
      : AnySchurMatrix(layout, num_e_blocks, triangle,
                       internal::WidthsOf<Scalar, Index>()) {}

  // The most of the context's memory that the constructor will hold at once.
  // Asking plans the matrix, but makes no room for its values.
  static size_t BytesNeeded(const BlockLayout& layout, int32_t num_e_blocks,
                            Triangle triangle = Triangle::kLower) {
    return BytesFor(layout, num_e_blocks, triangle,
                    internal::WidthsOf<Scalar, Index>());
  }

  CrsRef<Scalar, Index> ref() const {
    return internal::RefOf<Scalar, Index>(storage());
  }
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_SCHUR_MATRIX_H_
