#ifndef BLOCKCRS_SPARSE_TYPES_WEIGHTS_H_
#define BLOCKCRS_SPARSE_TYPES_WEIGHTS_H_

#include <cstdint>

#include "blockcrs/context/any_span.h"

namespace blockcrs {

// What J and r are multiplied by: J becomes L W J C, and r becomes L W r. Each
// array is in any memory, and may be left empty.
struct Weights {
  // L: a number for each row block, such as √ρ′ of a robust loss.
  ValueSpan row_factors = {};
  // W: a square matrix of its height for each row block, such as the square
  // root of an information matrix. They are row-major, one after another.
  ValueSpan row_matrices = {};
  // C: a number for each column.
  ValueSpan column_scale = {};
};

// Whether row_matrices will be given, which takes more memory.
enum class RowMatrices : uint8_t { kNo, kYes };

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_TYPES_WEIGHTS_H_
