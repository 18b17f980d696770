#ifndef BLOCKCRS_KERNELS_FORMATS_BSR_H_
#define BLOCKCRS_KERNELS_FORMATS_BSR_H_

#include "blockcrs/context/context.h"
#include "blockcrs/sparse/types/bsr_storage.h"
#include "blockcrs/sparse/types/crs_storage.h"

// From CRS in the context's memory to BSR.
namespace blockcrs::internal {

// A row block has the cells that its last row touches, which in a lower
// triangle is the longest. Blocks. Throws InvalidArgument if that leaves an
// entry out.
BsrStorage PlanBsr(const Context& context, const AnyCrs& a, CellShape cell,
                   Widths widths);

void FillBsr(const Context& context, const AnyCrs& a, const BsrStorage& bsr);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_FORMATS_BSR_H_
