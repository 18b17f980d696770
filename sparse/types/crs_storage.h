#ifndef BLOCKCRS_SPARSE_TYPES_CRS_STORAGE_H_
#define BLOCKCRS_SPARSE_TYPES_CRS_STORAGE_H_

#include <string>
#include <type_traits>

#include "blockcrs/context/any_buffer.h"
#include "blockcrs/sparse/types/crs_arrays.h"

// What owns a matrix's arrays, free of its template parameters.
namespace blockcrs::internal {

// Whether a matrix's scalars and indices have 64 bits.
struct Widths {
  bool scalar;
  bool index;
};

struct CrsStorage {
  CrsSizes sizes;
  IndexBuffer row_offsets;
  IndexBuffer columns;
  ValueBuffer values;
  bool symmetric = false;
  uint64_t origin = 0;
};

// A CrsRef of any types.
struct AnyCrs {
  template <typename Scalar, typename Index>
  AnyCrs(const CrsRef<Scalar, Index>& a)
      : sizes{a.num_rows, a.num_cols, a.num_nonzeros},
        row_offsets(a.row_offsets, a.num_rows + 1),
        columns(a.columns, a.num_nonzeros),
        values(a.values, a.num_nonzeros),
        symmetric(a.symmetric),
        origin(a.origin) {}

  CrsSizes sizes;
  IndexSpan row_offsets;
  IndexSpan columns;
  ValueSpan values;
  bool symmetric;
  uint64_t origin;
};

inline std::string Describe(const CrsSizes& a) {
  return std::to_string(a.num_rows) + " x " + std::to_string(a.num_cols) +
         " with " + std::to_string(a.num_nonzeros) + " entries";
}

template <typename Scalar, typename Index>
constexpr Widths WidthsOf() {
  // Instantiates CrsRef, which checks the types.
  static_assert(std::is_trivially_copyable_v<CrsRef<Scalar, Index>>);
  return {sizeof(Scalar) == 8, sizeof(Index) == 8};
}

template <typename Scalar, typename Index>
CrsRef<Scalar, Index> RefOf(const CrsStorage& storage) {
  return {storage.sizes.num_rows,
          storage.sizes.num_cols,
          storage.sizes.num_nonzeros,
          storage.row_offsets.data<Index>(),
          storage.columns.data<Index>(),
          storage.values.data<Scalar>(),
          storage.symmetric,
          storage.origin};
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_SPARSE_TYPES_CRS_STORAGE_H_
