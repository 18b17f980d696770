#ifndef BLOCKCRS_KERNELS_PRODUCTS_MULTIPLY_H_
#define BLOCKCRS_KERNELS_PRODUCTS_MULTIPLY_H_

#include <cstdint>
#include <memory>

#include "blockcrs/context/any_span.h"
#include "blockcrs/kernels/primitives/scratch.h"
#include "blockcrs/sparse/types/crs_arrays.h"

namespace blockcrs::internal {

struct ProductPlan;
struct TileRules;
class Submatrix;

enum class Operator : uint8_t { kAsIs, kTransposed, kNormal };

// A product's arrays, which are in the context's memory and have been checked.
// It computes y = αAx + βy for the operator A, and adds D²x if there is a D.
struct Operands {
  // Stores an entry of y, from that of Ax.
  BLOCKCRS_HOST_DEVICE void operator()(int64_t i, double sum) const {
    sum *= alpha;
    if (beta != 0) sum += beta * y[i];
    if (!diagonal.empty()) sum += diagonal[i] * (diagonal[i] * x[i]);
    y.Set(i, sum);
  }

  ValueSpan values;
  ValueSpan x;
  MutableValueSpan y;
  double alpha = 1;
  double beta = 0;
  ValueSpan diagonal = {};
};

// One pass over the tiles.
struct Pass {
  Operands operands;
  double* partials;              // Of split rows for kAsIs, or else of columns.
  const double* split_products;  // For kNormal: Ax at the split rows.
  bool only_split;               // For kAsIs: no other rows are wanted.
};

// The products of one submatrix. Only making it allocates or blocks.
class Multiplier {
 public:
  // By default the rules are the best for the back end.
  explicit Multiplier(const Submatrix& matrix, const TileRules* rules = nullptr,
                      const Scratch& scratch = {});
  Multiplier(Multiplier&&) noexcept;
  Multiplier& operator=(Multiplier&&) noexcept;
  ~Multiplier();

  const CrsSizes& sizes() const;
  int64_t first_column() const;  // In its layout.

  void Multiply(Operator op, const Operands& operands);

 private:
  std::unique_ptr<ProductPlan> plan_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRODUCTS_MULTIPLY_H_
