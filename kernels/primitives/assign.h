#ifndef BLOCKCRS_KERNELS_PRIMITIVES_ASSIGN_H_
#define BLOCKCRS_KERNELS_PRIMITIVES_ASSIGN_H_

#include "blockcrs/context/any_span.h"
#include "blockcrs/context/context.h"

namespace blockcrs::internal {

// Copies between scalar types in the context's memory. With no input it writes
// zeros, and with no output it only loads its kernel.
void Assign(const Context& context, ValueSpan in, MutableValueSpan out);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_ASSIGN_H_
