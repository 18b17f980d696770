#ifndef BLOCKCRS_TESTS_SUPPORT_LAYOUTS_H_
#define BLOCKCRS_TESTS_SUPPORT_LAYOUTS_H_

#include <array>
#include <cstdint>
#include <ostream>

#include "blockcrs/context/context.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {

// The ways to hand a shape to the library.
enum class Via : uint8_t {
  kHostArrays,
  kContextArrays,
  kMixedArrays,  // Sizes on the host, cells in the context's memory.
  kWideArrays,   // Sizes and column blocks of 64 bits.
  kBuilder,
  kNestedRows,  // As int32_t, Cell<int32_t> or Cell<int64_t>, as the shape is.
};

inline constexpr std::array kEveryWay = {Via::kHostArrays,  Via::kContextArrays,
                                         Via::kMixedArrays, Via::kWideArrays,
                                         Via::kBuilder,     Via::kNestedRows};

std::ostream& operator<<(std::ostream& out, Via via);

// Whatever the layout was made from is gone on return.
BlockLayout MakeLayout(const Context& context, const Shape& shape,
                       Via via = Via::kHostArrays);

}  // namespace blockcrs::test

#endif  // BLOCKCRS_TESTS_SUPPORT_LAYOUTS_H_
