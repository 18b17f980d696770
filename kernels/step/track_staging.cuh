#ifndef BLOCKCRS_KERNELS_STEP_TRACK_STAGING_CUH_
#define BLOCKCRS_KERNELS_STEP_TRACK_STAGING_CUH_

#include <cstdint>

#include "blockcrs/kernels/primitives/async_copy.cuh"
#include "blockcrs/kernels/step/track_tile.cuh"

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

template <typename Team, typename Scalar>
BLOCKCRS_HOST_DEVICE void StagePairs(const TrackTile& tile,
                                     const Scalar* values, bool column_major) {
  const SliceCell* cells = tile.part<SliceCell>(kSliceCells);
  ValuePair* pairs = tile.part<ValuePair>(kPairs);
  // Returns where the pair goes.
  const auto load = [&](int c, int j, Scalar& upper, Scalar& lower) {
    const SliceCell cell = cells[c];
    const Scalar* value =
        values + cell.position() +
        (column_major ? int64_t{j} * tile.part<int32_t>(kCellHeights)[c] : j);
    upper = ReadOnce(value);
    lower = cell.one_row()
                ? 0
                : ReadOnce(value + (column_major ? 1 : cell.width()));
    return cell.first_pair() + j;
  };
  if constexpr (Team::size() == 1) {
    for (int c = 0, count = tile.header.num_cells; c < count; ++c) {
      const SliceCell later =
          cells[std::min(c + kCellsAheadOfTracks, count - 1)];
      AskFor(values + later.position(), 2 * later.width());
      for (int j = 0, width = cells[c].width(); j < width; ++j) {
        Scalar upper, lower;
        const int to = load(c, j, upper, lower);
        pairs[to] = {upper, lower};
      }
    }
  } else {
    const int count = tile.header.num_pairs;
    BLOCKCRS_KEEP_ROLLED
    for (int first = Team::rank(); first < count;
         first += kPairsInFlight * Team::size()) {
      // Left unset, these would take up registers throughout the kernel.
      Scalar upper[kPairsInFlight] = {};
      Scalar lower[kPairsInFlight] = {};
      int to[kPairsInFlight] = {};
      BLOCKCRS_UNROLL
      for (int k = 0; k < kPairsInFlight; ++k) {
        const int i = std::min(first + k * Team::size(), count - 1);
        const auto [c, j] = Guide::Find(tile.part<Guide>(kCellGuides), i);
        to[k] = load(c, j, upper[k], lower[k]);
      }
      BLOCKCRS_UNROLL
      for (int k = 0; k < kPairsInFlight; ++k) {
        if (first + k * Team::size() < count)
          pairs[to[k]] = {upper[k], lower[k]};
      }
    }
  }
}

// With `roots`, the tracks' come too. The team must meet before it reads any.
template <typename Team, bool kInPlace>
BLOCKCRS_HOST_DEVICE void StageTile(const Bands& bands, TilePlace place,
                                    char* memory, ValueSpan values,
                                    const double* roots) {
  if constexpr (!kInPlace) {
    BLOCKCRS_KEEP_ROLLED
    for (int i = 16 * Team::rank(); i < place.table_bytes;
         i += 16 * Team::size())
      StartCopy<16>(memory + i, bands.bytes + place.first_byte + i);
    AwaitCopies<Team>();
  }
  const TrackTile tile(memory);
  BLOCKCRS_KEEP_ROLLED
  for (int i = Team::rank();
       roots != nullptr && i < tile.header.num_root_entries;
       i += Team::size()) {
    const double* from = roots + tile.header.first_root_entry + i;
    double* to = tile.part<double>(kRoots) + i;
    kInPlace ? static_cast<void>(*to = *from) : StartCopy<8>(to, from);
  }
  if (!kInPlace && values.wide() && !bands.column_major) {  // The usual case.
    StagePairs<Team>(tile, static_cast<const double*>(values.data()), false);
  } else if (values.wide()) {
    StagePairs<Team>(tile, static_cast<const double*>(values.data()),
                     bands.column_major);
  } else {
    StagePairs<Team>(tile, static_cast<const float*>(values.data()),
                     bands.column_major);
  }
  AwaitOwnCopies();
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACK_STAGING_CUH_
