#ifndef BLOCKCRS_SPARSE_TYPES_CRS_ARRAYS_H_
#define BLOCKCRS_SPARSE_TYPES_CRS_ARRAYS_H_

#include <cstdint>
#include <type_traits>

#include "blockcrs/context/any_span.h"

namespace blockcrs {

struct CrsSizes {
  CrsSizes Transposed() const { return {num_cols, num_rows, num_nonzeros}; }
  bool operator==(const CrsSizes&) const = default;

  int64_t num_rows = 0;
  int64_t num_cols = 0;
  int64_t num_nonzeros = 0;
};

// Where a structure goes: arrays of one index type, with at least num_rows + 1
// and num_nonzeros entries.
struct StructureArrays {
  MutableIndexSpan row_offsets;
  MutableIndexSpan columns;
};

// A CRS matrix in its context's memory: zero-based, columns ascending and
// unique in each row. Trivially copyable; it owns nothing.
template <typename Scalar, typename Index = int32_t>
struct CrsRef {
  static_assert(std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>,
                "Scalar must be float or double");
  static_assert(std::is_same_v<Index, int32_t> ||
                    std::is_same_v<Index, int64_t>,
                "Index must be int32_t or int64_t");

  int64_t num_rows = 0;
  int64_t num_cols = 0;
  int64_t num_nonzeros = 0;
  const Index* row_offsets = nullptr;  // num_rows + 1
  const Index* columns = nullptr;      // num_nonzeros
  const Scalar* values = nullptr;      // num_nonzeros
  // The arrays hold the lower triangle of a symmetric matrix.
  bool symmetric = false;
  // Tells which selection of which layout has this structure, or is 0. It only
  // saves a check; leave it alone for arrays of your own.
  uint64_t origin = 0;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_TYPES_CRS_ARRAYS_H_
