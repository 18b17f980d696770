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

template <typename Scalar>
struct PairLoader {
  struct Loaded {
    Scalar upper;
    Scalar lower;
    int to;
  };

  BLOCKCRS_HOST_DEVICE SliceCell Cell(int c) const {
    return tile.part<SliceCell>(kSliceCells)[c];
  }

  BLOCKCRS_HOST_DEVICE Loaded Load(Guide::Place place) const {
    const auto [c, j] = place;
    const SliceCell cell = Cell(c);
    const Scalar* value =
        values + cell.position() +
        (column_major ? int64_t{j} * tile.part<int32_t>(kCellHeights)[c] : j);
    return {ReadOnce(value),
            cell.one_row()
                ? 0
                : ReadOnce(value + (column_major ? 1 : cell.width())),
            cell.first_pair() + j};
  }
  BLOCKCRS_HOST_DEVICE void Store(Loaded pair) const {
    tile.part<ValuePair>(kPairs)[pair.to] = {pair.upper, pair.lower};
  }

  // Moves the pairs at place_of(i), for i from `first` by `step` short of
  // `end`, with the loads of several in flight.
  template <int kAtOnce, typename PlaceOf>
  BLOCKCRS_HOST_DEVICE void Move(int first, int step, int end,
                                 PlaceOf place_of) const {
    BLOCKCRS_KEEP_ROLLED
    for (; first < end; first += kAtOnce * step) {
      // Left unset, they would take up registers throughout the kernel.
      Loaded loaded[kAtOnce] = {};
      BLOCKCRS_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        if (first + k * step < end)
          loaded[k] = Load(place_of(first + k * step));
      }
      BLOCKCRS_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        if (first + k * step < end) Store(loaded[k]);
      }
    }
  }

  template <typename Team>
  BLOCKCRS_HOST_DEVICE void MoveAll() const {
    if constexpr (Team::size() > 1) {
      Move<kPairsInFlight>(
          Team::rank(), Team::size(), tile.header.num_pairs,
          [&](int i) { return Guide::Find(tile.part<Guide>(kCellGuides), i); });
    } else {
      for (int c = 0, count = tile.header.num_cells; c < count; ++c) {
        const SliceCell later =
            Cell(std::min(c + kCellsAheadOfTracks, count - 1));
        AskFor(values + later.position(), 2 * later.width());
        for (int j = 0, width = Cell(c).width(); j < width; ++j)
          Store(Load({c, j}));
      }
    }
  }

  // Where all slices are alike, a thread keeps to one of their columns.
  template <typename Team>
  BLOCKCRS_HOST_DEVICE void MoveAlike(TilePlace place) const {
    const int slices = Team::size() / place.slice_columns;
    if (Team::rank() >=
        std::min<int>(slices * place.slice_columns, tile.header.num_pairs))
      return;
    const Guide::Place own =
        Guide::Find(tile.part<Guide>(kCellGuides), Team::rank());
    Move<kAlikePairsInFlight>(
        own.owner, slices * place.slice_cells, tile.header.num_cells,
        [&](int c) { return Guide::Place{c, own.column}; });
  }

  const TrackTile& tile;
  const Scalar* values;
  bool column_major;
};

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
  const auto* doubles = static_cast<const double*>(values.data());
  if (!values.wide()) {
    PairLoader<float>{tile, static_cast<const float*>(values.data()),
                      bands.column_major}
        .template MoveAll<Team>();
  } else if (Team::size() == 1 || kInPlace || bands.column_major ||
             place.slice_columns == 0) {
    PairLoader<double>{tile, doubles, bands.column_major}
        .template MoveAll<Team>();
  } else {
    PairLoader<double>{tile, doubles, false}.template MoveAlike<Team>(place);
  }
  AwaitOwnCopies();
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACK_STAGING_CUH_
