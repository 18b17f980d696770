#ifndef BLOCKCRS_KERNELS_PRIMITIVES_DIVIDE_CUH_
#define BLOCKCRS_KERNELS_PRIMITIVES_DIVIDE_CUH_

#include <cstdint>

namespace blockcrs::internal {

// k / length, for both at most kLargest. The half leaves a margin of 2^-13 for
// a float quotient whose error is 2^-22.
template <int kLargest>
__device__ uint32_t DivideSmall(uint32_t k, uint32_t length) {
  static_assert(kLargest <= 1 << 12);
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;"
      : "=f"(reciprocal)
      : "f"(static_cast<float>(length)));
  return __float2uint_rz((static_cast<float>(k) + 0.5F) * reciprocal);
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_DIVIDE_CUH_
