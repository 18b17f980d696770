#ifndef BLOCKCRS_SPARSE_BSR_H_
#define BLOCKCRS_SPARSE_BSR_H_

#include <cstdint>

#include "blockcrs/context/context.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/crs.h"
#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/types/bsr_storage.h"

// To and from BSR, whose cells all have one shape.
namespace blockcrs {

// The matrix takes later values as any other does. Blocks.
template <typename Scalar, typename Index = int32_t>
Crs<Scalar, Index> ToCrs(const Context& context, const BsrArrays& bsr,
                         ValueSpan values) {
  Crs<Scalar, Index> crs(BlockLayout::FromBsr(context, bsr));
  crs.Update(values);
  return crs;
}

// One conversion, into the caller's arrays, which may be in any memory. Where
// column blocks ascend it needs no plan, and is far quicker than ToCrs. Blocks.
// It throws before anything is written.
void WriteCrs(const Context& context, const BsrArrays& bsr, ValueSpan values,
              StructureArrays structure, MutableValueSpan crs_values);

// A BSR matrix in its context's memory: zero-based, column blocks ascending and
// unique in each row block. Trivially copyable; it owns nothing.
template <typename Scalar, typename Index = int32_t>
struct BsrRef {
  CellShape cell;
  int64_t num_row_blocks = 0;
  int64_t num_col_blocks = 0;
  int64_t num_cells = 0;
  const Index* row_offsets = nullptr;  // num_row_blocks + 1
  const Index* col_blocks = nullptr;   // num_cells
  const Scalar* values = nullptr;      // num_cells * cell.rows * cell.cols
};

namespace internal {

// A Bsr, free of template parameters.
class AnyBsr {
 public:
  AnyBsr(const Context& context, const AnyCrs& a, CellShape cell,
         Widths widths);

  void Update(const AnyCrs& a);
  const BsrStorage& storage() const { return *storage_; }

 private:
  Context context_;
  AnyCrs source_;  // Only to be compared: its arrays may be gone.
  StatePtr<BsrStorage> storage_;
};

}  // namespace internal

// Any result whose blocks have one shape, such as J, a transpose, JᵀJ or S, as
// BSR. A lower triangle keeps its cells on and below the diagonal, and those on
// it are whole. Move-only.
//
// The constructor writes the structure and the values, and blocks. It throws
// InvalidArgument if the matrix is not made of such cells.
template <typename Scalar, typename Index = int32_t>
class Bsr {
 public:
  Bsr(const Context& context, const CrsRef<Scalar, Index>& a, CellShape cell)
      : bsr_(context, a, cell, internal::WidthsOf<Scalar, Index>()) {}

  // New values, from the same structure arrays. Ordered on the context's
  // stream; it neither allocates nor blocks.
  void Update(const CrsRef<Scalar, Index>& a) { bsr_.Update(a); }

  BsrRef<Scalar, Index> ref() const {
    const internal::BsrStorage& s = bsr_.storage();
    return {s.cell,
            s.num_row_blocks,
            s.num_col_blocks,
            s.num_cells,
            s.row_offsets.data<Index>(),
            s.col_blocks.data<Index>(),
            s.values.data<Scalar>()};
  }

 private:
  internal::AnyBsr bsr_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_BSR_H_
