#ifndef BLOCKCRS_SPARSE_TYPES_BSR_STORAGE_H_
#define BLOCKCRS_SPARSE_TYPES_BSR_STORAGE_H_

#include <cstdint>

#include "blockcrs/context/any_buffer.h"
#include "blockcrs/sparse/types/layout_arrays.h"

namespace blockcrs::internal {

// What owns a BSR matrix's arrays, free of its template parameters.
struct BsrStorage {
  CellShape cell;
  int64_t num_row_blocks = 0;
  int64_t num_col_blocks = 0;
  int64_t num_cells = 0;
  IndexBuffer row_offsets;
  IndexBuffer col_blocks;
  ValueBuffer values;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_SPARSE_TYPES_BSR_STORAGE_H_
