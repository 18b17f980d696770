#ifndef BLOCKCRS_SPARSE_SCHUR_COMPLEMENT_H_
#define BLOCKCRS_SPARSE_SCHUR_COMPLEMENT_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/state_ptr.h"

namespace blockcrs {

// The Schur complement of the first `num_e_blocks` column blocks, as an
// operator over the caller's own value array. S, which SchurMatrix forms, is
// never stored:
//
//   S = FᵀF + D_F² − FᵀE (EᵀE + D_E²)⁻¹ EᵀF.
//
// Move-only; one thread may use it at a time.
//
// The constructor does all the planning, and blocks. It throws InvalidLayout if
// a row block has two cells in E. The other calls are ordered on the context's
// stream. They take arrays of floats or doubles in any memory, and allocate
// nothing if all are in the context's. All is computed in double, in a fixed
// order, so every run gives the same bits.
class SchurComplement {
 public:
  SchurComplement(const BlockLayout& layout, int32_t num_e_blocks);
  SchurComplement(SchurComplement&&) noexcept;
  SchurComplement& operator=(SchurComplement&&) noexcept;
  ~SchurComplement();

  // The most of the context's memory that the constructor will hold at once.
  static size_t BytesNeeded(const BlockLayout& layout, int32_t num_e_blocks);

  // Takes the layout's whole value array as BlockMatrix::Update does, and D, if
  // given, which has an entry for each column of J and is not kept. Waits, and
  // throws NotPositiveDefinite for the first E block that is not so to working
  // precision. All that depends on such a block is NaN until a later call
  // succeeds.
  template <typename Values = ValueSpan>
  void Update(Values&& values, ValueSpan diagonal = {}) {
    context().RefuseCapture("Update: use UpdateAsync");
    UpdateAsync(std::forward<Values>(values), diagonal);
    Check();
  }

  // Likewise with another D, or none, and without reading J.
  void SetDiagonal(ValueSpan diagonal);

  // These leave that block's number, or -1, in *failed_block(), which is in the
  // context's memory, and do not wait.
  template <typename Values = ValueSpan>
  void UpdateAsync(Values&& values, ValueSpan diagonal = {}) {
    Take(values, internal::TemporaryOwner<Values>, diagonal);
  }
  void SetDiagonalAsync(ValueSpan diagonal);
  const int32_t* failed_block() const;

  // y = S·x.
  void Multiply(ValueSpan x, MutableValueSpan y);

  // The diagonal blocks of S, one for each column block of F: row-major, one
  // after another, num_block_entries() in all.
  void WriteDiagonalBlocks(MutableValueSpan blocks);

  // The right-hand side of S x_F = reduced. `b` has an entry for each column of
  // J.
  void ReducedRhs(ValueSpan b, MutableValueSpan reduced);

  // The rest of x, from the same b and that system's solution.
  void BackSubstitute(ValueSpan b, ValueSpan x_f, MutableValueSpan x_e);

  const Context& context() const;
  int64_t num_e_cols() const;
  int64_t num_f_cols() const;
  int64_t num_block_entries() const;

 private:
  struct State;

  void Take(ValueSpan values, bool copy, ValueSpan diagonal);
  void Check() const;

  internal::StatePtr<State> state_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_SCHUR_COMPLEMENT_H_
