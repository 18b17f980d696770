#ifndef BLOCKCRS_KERNELS_FORMATS_EXPAND_BSR_H_
#define BLOCKCRS_KERNELS_FORMATS_EXPAND_BSR_H_

#include "blockcrs/context/any_span.h"
#include "blockcrs/context/context.h"
#include "blockcrs/kernels/layout/raw_layout.h"
#include "blockcrs/sparse/types/crs_arrays.h"

namespace blockcrs::internal {

// From BSR to CRS with no plan: when column blocks ascend, a cell's place
// follows from its row block's offsets. All arrays are in the context's memory,
// and long enough. Blocks.
//
// Returns false, with nothing written, for what needs a layout: invalid or
// unsorted arrays, empty or very large cells, or values of two types.
bool TryExpandBsr(const Context& context, const RawLayout& bsr,
                  ValueSpan values, StructureArrays structure,
                  MutableValueSpan crs_values);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_FORMATS_EXPAND_BSR_H_
