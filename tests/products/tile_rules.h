#ifndef BLOCKCRS_TESTS_PRODUCTS_TILE_RULES_H_
#define BLOCKCRS_TESTS_PRODUCTS_TILE_RULES_H_

#include <vector>

#include "blockcrs/kernels/products/tiling.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::test {

// Each way to cut and work tiles, whatever a matrix of test size would get. The
// CPU runs the GPU's staged tiles and its lists of columns too.
inline std::vector<internal::TileRules> EveryTileRule(const Context& context,
                                                      bool with_matrices) {
  constexpr int kSmall = internal::kSmallProductTileBytes;
  std::vector<internal::TileRules> rules = {
      {kSmall, kSmall / 8, true, with_matrices},
      {internal::kProductTileBytes, internal::kWholeRowBytes, true,
       with_matrices},
      {kSmall, kSmall / 8, true, with_matrices, /*most_scattered=*/0}};
  if (!context.is_cuda())
    rules.push_back({kSmall, kSmall / 8, false, with_matrices});
  for (internal::TileRules& each : rules) each.most_listed = 0;
  if (!context.is_cuda() && !with_matrices)
    rules.push_back({kSmall, kSmall / 8, true, false});
  return rules;
}

}  // namespace blockcrs::test

#endif  // BLOCKCRS_TESTS_PRODUCTS_TILE_RULES_H_
