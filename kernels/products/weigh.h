#ifndef BLOCKCRS_KERNELS_PRODUCTS_WEIGH_H_
#define BLOCKCRS_KERNELS_PRODUCTS_WEIGH_H_

#include <memory>

#include "blockcrs/kernels/products/tiling.h"
#include "blockcrs/sparse/types/weights.h"

namespace blockcrs::internal {

class StagedTiles;

// Applies Weights to a layout's values, or to a vector over its rows. Arguments
// are in the context's memory and have been checked; `in` may be `out`. Only
// making one allocates or blocks.
class WeightPlan {
 public:
  // By default the rules are the best for the back end.
  WeightPlan(const Layout& layout, bool with_matrices,
             const TileRules* rules = nullptr);
  ~WeightPlan();

  const Layout& layout() const { return *layout_; }
  int64_t num_matrix_entries() const { return num_matrix_entries_; }

  void WeighValues(const Weights& weights, ValueSpan in, MutableValueSpan out);
  void WeighRows(const Weights& weights, ValueSpan in, MutableValueSpan out);

  // Lets go of the layout, if WeighValues can do without it.
  void KeepOnlyForValues();

 private:
  // weigh_diced(RowWeights, in, out) does all but the tall row blocks.
  template <typename F>
  void Weigh(bool of_values, const Weights& weights, ValueSpan in,
             MutableValueSpan out, const F& weigh_diced);

  Context context_;
  std::shared_ptr<const Layout> layout_;
  Diced diced_;
  Tiling tiling_;
  std::unique_ptr<StagedTiles> staged_;
  int64_t num_matrix_entries_ = 0;

  // With matrices, for each row block of the layout, and one more. A row block
  // that dicing cut is called tall, and gets its matrix in a pass of its own.
  IndexBuffer matrix_start_;
  Buffer<int64_t> tall_values_before_;
  Buffer<int64_t> tall_rows_before_;
  int64_t num_tall_values_ = 0;
  int64_t num_tall_rows_ = 0;
  Buffer<double> tall_scratch_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRODUCTS_WEIGH_H_
