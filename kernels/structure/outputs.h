#ifndef BLOCKCRS_KERNELS_STRUCTURE_OUTPUTS_H_
#define BLOCKCRS_KERNELS_STRUCTURE_OUTPUTS_H_

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/error.h"
#include "blockcrs/sparse/types/crs_arrays.h"

namespace blockcrs::internal {

// Checks the caller's arrays, and returns them as the context can write them.
inline StructureArrays TakeStructure(StructureArrays arrays,
                                     const CrsSizes& sizes, bool wide,
                                     Arguments& arguments) {
  auto& [row_offsets, columns] = arrays;
  row_offsets = arguments.Out("row_offsets", row_offsets,
                              Length::AtLeast(sizes.num_rows + 1));
  columns =
      arguments.Out("columns", columns, Length::AtLeast(sizes.num_nonzeros));
  if (row_offsets.wide() != wide ||
      (!columns.empty() && columns.wide() != wide)) {
    throw InvalidArgument("row offsets and columns must have one index type");
  }
  return arrays;
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STRUCTURE_OUTPUTS_H_
