#ifndef BLOCKCRS_KERNELS_NORMAL_SUM_H_
#define BLOCKCRS_KERNELS_NORMAL_SUM_H_

#include <memory>

#include "blockcrs/kernels/normal/items.h"
#include "blockcrs/kernels/primitives/scratch.h"
#include "blockcrs/sparse/types/crs_storage.h"

namespace blockcrs::internal {

struct SumPartials;

// A part of AᵀA + D² in CRS. Column norms and cells are values
// alone. Arguments are in the context's memory and have been checked; no method
// allocates or blocks.
class Sum {
 public:
  // Writes the structure.
  Sum(SumPlan plan, Widths widths, const Scratch& scratch = {});

  void Update(ValueSpan values, ValueSpan diagonal, Minuend minuend = {});
  // Any `product`, in the order of the CRS values, is taken for AᵀA.
  void SetDiagonal(ValueSpan diagonal, ValueSpan product = {});

  bool holds_own_product() const { return own_product_; }
  const SumPlan& plan() const { return plan_; }
  const CrsStorage& storage() const { return storage_; }

 private:
  SumPlan plan_;
  CrsStorage storage_;
  std::shared_ptr<SumPartials> partials_;
  Buffer<double> product_diagonal_;  // Without D².
  bool own_product_ = true;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_SUM_H_
