#ifndef BLOCKCRS_KERNELS_STEP_TRACK_STAGING_CUH_
#define BLOCKCRS_KERNELS_STEP_TRACK_STAGING_CUH_

#include <cstdint>

#include "blockcrs/kernels/primitives/async_copy.cuh"
#include "blockcrs/kernels/step/track_tile.h"

// Brings a tile of tracks into a team's memory. Wherever its cells lie, and
// whatever their order and scalar type, they arrive as pairs of doubles.
namespace blockcrs::internal {

// The cache is asked to drop it first, and so to keep the partial sums.
template <typename Scalar>
BLOCKCRS_HOST_DEVICE Scalar ReadOnce(const Scalar* value) {
#ifdef __CUDA_ARCH__
  return __ldcs(value);
#else
  return *value;
#endif
}

// Asks a host thread's cache for some values.
template <typename Scalar>
BLOCKCRS_HOST_DEVICE void AskFor([[maybe_unused]] const Scalar* first,
                                 [[maybe_unused]] int count) {
#ifndef __CUDA_ARCH__
  const auto address = reinterpret_cast<uintptr_t>(first);
  for (const size_t part : {0, 1, 2})
    __builtin_prefetch(reinterpret_cast<const void*>(
        address + part * count * sizeof(Scalar) / 2));
#endif
}

template <typename Team>
BLOCKCRS_HOST_DEVICE void StageTables(const Bands& bands, TilePlace place,
                                      TrackTile tile) {
  const char* from = bands.bytes + place.first_byte;
  StartArray(tile.memory, from, place.table_bytes, /*aligned=*/true,
             Team::rank(), Team::size());
  AwaitCopies<Team>();
}

template <typename Team, bool kColumnMajor, typename Scalar>
BLOCKCRS_HOST_DEVICE void StagePairs(TrackTile tile, const Scalar* values,
                                     int count) {
  const Guide* guides = tile.part<Guide>(kPairGuides);
  const SliceCell* cells = tile.part<SliceCell>(kSliceCells);
  const int32_t* heights = tile.part<int32_t>(kCellHeights);
  ValuePair* pairs = tile.part<ValuePair>(kPairs);
  const auto source = [&](int c, int j) {
    return values + cells[c].position() +
           (kColumnMajor ? int64_t{j} * heights[c] : j);
  };
  const auto load = [&](int c, int j, Scalar& upper, Scalar& lower) {
    const Scalar* value = source(c, j);
    upper = ReadOnce(value);
    lower = cells[c].one_row()
                ? 0
                : ReadOnce(value + (kColumnMajor ? 1 : cells[c].width()));
  };
  if constexpr (Team::size() == 1) {
    const int last = tile.header().num_e_slices + tile.header().num_f_cells - 1;
    for (int c = 0, i = 0; i < count; ++c) {
      const SliceCell later = cells[std::min(c + kCellsAheadOfTracks, last)];
      AskFor(values + later.position(), 2 * later.width());
      for (int j = 0, width = cells[c].width(); j < width; ++j, ++i) {
        Scalar upper, lower;
        load(c, j, upper, lower);
        pairs[i] = {upper, lower};
      }
    }
  } else {
    BLOCKCRS_KEEP_ROLLED
    for (int first = Team::rank(); first < count;
         first += kPairsInFlight * Team::size()) {
      Scalar upper[kPairsInFlight];
      Scalar lower[kPairsInFlight];
      BLOCKCRS_UNROLL
      for (int k = 0; k < kPairsInFlight; ++k) {
        const int i = std::min(first + k * Team::size(), count - 1);
        const int c = Guide::OwnerOf(guides, i);
        load(c, i - cells[c].first_pair(), upper[k], lower[k]);
      }
      BLOCKCRS_UNROLL
      for (int k = 0; k < kPairsInFlight; ++k) {
        const int i = first + k * Team::size();
        if (i < count) pairs[i] = {upper[k], lower[k]};
      }
    }
  }
}

// The first `count` pairs.
template <typename Team>
BLOCKCRS_HOST_DEVICE void StageValues(TrackTile tile, ValueSpan values,
                                      bool column_major, int count) {
  const auto stage = [&](const auto* array) {
    column_major ? StagePairs<Team, true>(tile, array, count)
                 : StagePairs<Team, false>(tile, array, count);
  };
  values.wide() ? stage(static_cast<const double*>(values.data()))
                : stage(static_cast<const float*>(values.data()));
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACK_STAGING_CUH_
