#ifndef BLOCKCRS_SPARSE_SUMS_H_
#define BLOCKCRS_SPARSE_SUMS_H_

#include <cstddef>
#include <cstdint>

#include "blockcrs/context/context.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/types/crs_arrays.h"
#include "blockcrs/sparse/types/crs_storage.h"

// Conversions of AᵀA, where A is a selection of J that is not transposed.
//
// Constructors plan and block. Updates are ordered on the context's stream.
// They take arrays in any memory, and neither allocate nor block if all are in
// the context's. Results are unspecified before the first Update. Sums are
// taken in double, in an order fixed by the layout, so every run gives the same
// bits.
//
// Where a `diagonal` D is given, it has an entry for each column of A, and the
// result is the product plus D².
//
// BytesNeeded is the most of the context's memory that a constructor with the
// same arguments will hold at once. Asking plans the sum, but makes no room for
// its result.
namespace blockcrs {

enum class Triangle : uint8_t { kLower, kFull };

namespace internal {

constexpr SumShape ShapeOf(Triangle triangle) {
  return triangle == Triangle::kLower ? SumShape::kLower : SumShape::kFull;
}

// One part of AᵀA with its plan, free of template parameters.
class AnySum {
 public:
  AnySum(const BlockLayout& layout, Selection selection, SumShape shape,
         Reads reads, Widths widths);
  AnySum(AnySum&&) noexcept;
  AnySum& operator=(AnySum&&) noexcept;
  ~AnySum();

  static size_t BytesNeeded(const BlockLayout& layout, Selection selection,
                            SumShape shape, Reads reads, Widths widths);

  void UpdateFromCells(ValueSpan values, ValueSpan diagonal);
  void UpdateFromCrs(const AnyCrs& a, ValueSpan diagonal);
  void SetDiagonal(ValueSpan diagonal);
  const Context& context() const;
  const CrsStorage& storage() const;

  // For SumShape::kBlockDiagonal only.
  void SetProduct(ValueSpan product, ValueSpan diagonal);
  void Invert();
  void InvertAsync();
  const void* inverse_values() const;
  const int32_t* failed_block() const;

 private:
  struct State;
  StatePtr<State> state_;
};

// The public face of the sums that are matrices.
template <typename Scalar, typename Index>
class SumMatrix {
 public:
  // If made with Reads::kCells: the layout's whole value array.
  void Update(ValueSpan values, ValueSpan diagonal = {}) {
    sum_.UpdateFromCells(values, diagonal);
  }

  // If made with Reads::kCrs: A, converted. Unless it was made from the same
  // layout or has the last call's structure arrays, this blocks to check them.
  template <typename S, typename I>
  void Update(const CrsRef<S, I>& a, ValueSpan diagonal = {}) {
    sum_.UpdateFromCrs(a, diagonal);
  }

  // Replaces D, or removes it, and keeps the product of the last Update.
  void SetDiagonal(ValueSpan diagonal) { sum_.SetDiagonal(diagonal); }

  const Context& context() const { return sum_.context(); }
  CrsRef<Scalar, Index> ref() const {
    return RefOf<Scalar, Index>(sum_.storage());
  }

 protected:
  SumMatrix(const BlockLayout& layout, Selection selection, SumShape shape,
            Reads reads)
      : sum_(layout, selection, shape, reads, WidthsOf<Scalar, Index>()) {}

  static size_t BytesFor(const BlockLayout& layout, Selection selection,
                         SumShape shape, Reads reads) {
    return AnySum::BytesNeeded(layout, selection, shape, reads,
                               WidthsOf<Scalar, Index>());
  }

  AnySum& sum() { return sum_; }
  const AnySum& sum() const { return sum_; }

 private:
  AnySum sum_;
};

}  // namespace internal

// The squared norm of each column of A.
template <typename Scalar>
class ColumnNorms : private internal::SumMatrix<Scalar, int64_t> {
  using Base = internal::SumMatrix<Scalar, int64_t>;

 public:
  explicit ColumnNorms(const BlockLayout& layout, Selection selection = {},
                       Reads reads = Reads::kCells)
      : Base(layout, selection, internal::SumShape::kDiagonal, reads) {}

  static size_t BytesNeeded(const BlockLayout& layout, Selection selection = {},
                            Reads reads = Reads::kCells) {
    return Base::BytesFor(layout, selection, internal::SumShape::kDiagonal,
                          reads);
  }

  using Base::context;
  using Base::Update;

  Span<const Scalar> squared() const {
    return {Base::ref().values, Base::ref().num_nonzeros};
  }
};

// AᵀA + D² in its block pattern, zeros kept, with every diagonal entry present.
template <typename Scalar, typename Index = int32_t>
class NormalMatrix : public internal::SumMatrix<Scalar, Index> {
 public:
  explicit NormalMatrix(const BlockLayout& layout, Selection selection = {},
                        Triangle triangle = Triangle::kLower,
                        Reads reads = Reads::kCells)
      : internal::SumMatrix<Scalar, Index>(
            layout, selection, internal::ShapeOf(triangle), reads) {}

  static size_t BytesNeeded(const BlockLayout& layout, Selection selection = {},
                            Triangle triangle = Triangle::kLower,
                            Reads reads = Reads::kCells) {
    return NormalMatrix::BytesFor(layout, selection,
                                  internal::ShapeOf(triangle), reads);
  }
};

// The diagonal blocks of AᵀA + D², one dense block for each column block, and
// their inverses.
template <typename Scalar, typename Index = int32_t>
class BlockDiagonal : public internal::SumMatrix<Scalar, Index> {
 public:
  explicit BlockDiagonal(const BlockLayout& layout, Selection selection = {},
                         Reads reads = Reads::kCells)
      : internal::SumMatrix<Scalar, Index>(
            layout, selection, internal::SumShape::kBlockDiagonal, reads) {}

  static size_t BytesNeeded(const BlockLayout& layout, Selection selection = {},
                            Reads reads = Reads::kCells) {
    return BlockDiagonal::BytesFor(layout, selection,
                                   internal::SumShape::kBlockDiagonal, reads);
  }

  // As Update, but with the blocks of AᵀA summed elsewhere, such as over
  // several GPUs. `product` is in the order of ref()'s values, without D².
  void SetProduct(ValueSpan product, ValueSpan diagonal = {}) {
    this->sum().SetProduct(product, diagonal);
  }

  // Fills inverse() and waits. Throws NotPositiveDefinite for the first block
  // that is not so to working precision; such blocks' inverses are zero, and
  // the others are right.
  void Invert() { this->sum().Invert(); }

  // Likewise, but leaves that block's index, or -1, in *failed_block(), which
  // is in the context's memory, and does not wait.
  void InvertAsync() { this->sum().InvertAsync(); }
  const int32_t* failed_block() const { return this->sum().failed_block(); }

  // Shares ref()'s structure.
  CrsRef<Scalar, Index> inverse() const {
    CrsRef<Scalar, Index> inverse = this->ref();
    inverse.values = static_cast<const Scalar*>(this->sum().inverse_values());
    return inverse;
  }
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_SUMS_H_
