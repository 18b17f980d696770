#include <algorithm>

#include "blockcrs/context/for_each.cuh"
#include "blockcrs/kernels/step/schur_operator.h"

namespace blockcrs::internal {

BandRules BandRules::For(const Context& context) {
  if (!context.is_cuda()) return {kHostTileBytes, kHostBands, kHostTileBytes};
  const cudaDeviceProp& card = DeviceProperties(context.device());
  return {std::min<int>(card.sharedMemPerBlockOptin / 2 - kLineBytes,
                        kTrackTileBytes),
          card.multiProcessorCount, kSmallBandBytes};
}

std::unique_ptr<SchurOperator> SchurOperator::For(const Layout& layout,
                                                  int32_t num_e_blocks,
                                                  const BandRules* rules) {
  const Submatrix e(layout, Selection::E(num_e_blocks));  // Checks the number.
  std::unique_ptr<SchurOperator> banded =
      SchurInBands(layout, num_e_blocks,
                   rules != nullptr ? *rules : BandRules::For(layout.context));
  return banded ? std::move(banded) : SchurFromSums(layout, num_e_blocks);
}

void WriteWholeBlocks(const SquareBlocks& shape, const double* lower,
                      ValueSpan diagonal, MutableValueSpan whole) {
  const Squares squares = shape.squares();
  ForEach(
      shape.context(), "WriteWholeBlocks", whole.empty() ? 0 : shape.num_cols(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t col) {
        const auto [first, n, start] = squares.Of(col);
        const int64_t j = col - first;
        const double d = diagonal.empty() ? 0 : diagonal[col];
        for (int64_t i = 0; i < n; ++i) {
          whole.Set(start + i * n + j,
                    lower[start + std::max(i, j) * n + std::min(i, j)] +
                        (i == j ? d * d : 0));
        }
      },
      20);
}

}  // namespace blockcrs::internal
