#ifndef BLOCKCRS_SPARSE_BLOCK_MATRIX_H_
#define BLOCKCRS_SPARSE_BLOCK_MATRIX_H_

#include <cstddef>
#include <cstdint>

#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/state_ptr.h"

namespace blockcrs {

// A selection A of J over the caller's own value array, for products with no
// conversion. Move-only; one thread may use it at a time.
//
// The constructor does all the planning, and blocks. Products are ordered on
// the context's stream. They take arrays of floats or doubles in any memory,
// and neither allocate nor block if all are in the context's. Sums are taken in
// double, in a fixed order, so every run gives the same bits.
class BlockMatrix {
 public:
  explicit BlockMatrix(const BlockLayout& layout, Selection selection = {});
  BlockMatrix(BlockMatrix&&) noexcept;
  BlockMatrix& operator=(BlockMatrix&&) noexcept;
  ~BlockMatrix();

  // The most of the context's memory that the constructor will hold at once.
  // Asking plans the matrix, but makes no room for its partial sums.
  static size_t BytesNeeded(const BlockLayout& layout,
                            Selection selection = {});

  // Takes the layout's whole value array, which must outlive the products. Call
  // it again whenever the values change. It borrows an array in the context's
  // memory, which costs nothing, and copies any other.
  void Update(ValueSpan values);
  // A temporary vector is copied too.
  template <internal::TemporaryOwner Owner>
  void Update(Owner&& values) {
    Take(values, /*copy=*/true);
  }

  // y = αAx + βy. With β = 0, y is not read; with α = 0, A and x are not.
  // Throws InvalidArgument for a wrong size, an overlap, or before any Update.
  void Multiply(ValueSpan x, MutableValueSpan y, double alpha = 1,
                double beta = 0);

  // y = αAᵀx + βy, likewise.
  void MultiplyTransposed(ValueSpan x, MutableValueSpan y, double alpha = 1,
                          double beta = 0);

  // y = (AᵀA + D²)x, in one read of the values. `diagonal`, if given, has an
  // entry for each column of J, or else just for each of A.
  void MultiplyNormal(ValueSpan x, MutableValueSpan y, ValueSpan diagonal = {});

  const Context& context() const;
  int64_t num_rows() const;
  int64_t num_cols() const;

 private:
  struct State;

  void Take(ValueSpan values, bool copy);

  internal::StatePtr<State> state_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_BLOCK_MATRIX_H_
