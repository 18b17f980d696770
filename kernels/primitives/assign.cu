#include "blockcrs/context/for_each.cuh"
#include "blockcrs/kernels/primitives/assign.h"

namespace blockcrs::internal {

void Assign(const Context& context, ValueSpan in, MutableValueSpan out) {
  ForEach(context, "Assign", out.size(), [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
    out.Set(i, in.empty() ? 0 : in[i]);
  });
}

}  // namespace blockcrs::internal
