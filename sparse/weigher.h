#ifndef BLOCKCRS_SPARSE_WEIGHER_H_
#define BLOCKCRS_SPARSE_WEIGHER_H_

#include <cstddef>
#include <cstdint>

#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/types/weights.h"

namespace blockcrs {
namespace internal {
class WeightPlan;
}

// Applies Weights to the block values of a layout, and to its residuals.
// Move-only; one thread may use it at a time.
//
// The constructor does all the planning, and blocks. The other calls are
// ordered on the context's stream. They take arrays in any memory, and neither
// allocate nor block if all are in the context's. `in` and `out` have one
// scalar type, and are the same array or do not overlap. Products are taken in
// double.
class Weigher {
 public:
  explicit Weigher(const BlockLayout& layout,
                   RowMatrices matrices = RowMatrices::kNo);
  Weigher(Weigher&&) noexcept;
  Weigher& operator=(Weigher&&) noexcept;
  ~Weigher();

  // The most of the context's memory that the constructor will hold at once.
  static size_t BytesNeeded(const BlockLayout& layout,
                            RowMatrices matrices = RowMatrices::kNo);

  // On the layout's whole value array. Gaps between cells are left alone.
  void WeighValues(const Weights& weights, ValueSpan in, MutableValueSpan out);

  // On a vector with an entry for each row. It ignores the column scale.
  void WeighResiduals(const Weights& weights, ValueSpan in,
                      MutableValueSpan out);

 private:
  internal::StatePtr<internal::WeightPlan> plan_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_WEIGHER_H_
