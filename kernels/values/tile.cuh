#ifndef BLOCKCRS_KERNELS_VALUES_TILE_CUH_
#define BLOCKCRS_KERNELS_VALUES_TILE_CUH_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "blockcrs/context/any_span.h"
#include "blockcrs/kernels/primitives/divide.cuh"
#include "blockcrs/kernels/primitives/warp.cuh"
#include "blockcrs/kernels/values/tables.h"

// The work on one tile of a permutation, for a thread block and for a host
// thread.

namespace blockcrs::internal {

// array[i], by a load that need not wait for the kernel's earlier stores.
template <typename Narrow, typename Wide>
BLOCKCRS_HOST_DEVICE auto ReadOnly(AnySpan<Narrow, Wide> array, int64_t i) {
#ifdef __CUDA_ARCH__
  return array.wide() ? __ldg(static_cast<Wide*>(array.data()) + i)
                      : __ldg(static_cast<Narrow*>(array.data()) + i);
#else
  return array[i];
#endif
}

template <typename In, typename Out, typename Offset, bool kScaled>
struct Permutation {
  BLOCKCRS_HOST_DEVICE int TileSize(int64_t tile) const {
    return static_cast<int>(
        std::min(num_nonzeros - tile * kValueTile, int64_t{kValueTile}));
  }

  // A tile's entries are its heads, then the cells that begin in it. This is
  // the column of J where entry `e` begins, if that matters.
  BLOCKCRS_HOST_DEVICE int64_t FirstColumn(const TileEntry<Offset>& tile,
                                           int e) const {
    if constexpr (!kScaled) return 0;
    const int heads = tile.num_heads();
    const uint32_t skip =
        lines_are_columns ? tile.HeadLine(e) : tile.HeadElement(e);
    return ReadOnly(first_column, tile.cell + std::max(e + 1 - heads, 0)) +
           (e < heads ? skip : 0);
  }

  BLOCKCRS_HOST_DEVICE Out Convert(In value, int64_t entry_column,
                                   uint32_t line, uint32_t element) const {
    if constexpr (kScaled) {
      const uint32_t column = lines_are_columns ? line : element;
      return static_cast<Out>(value * ReadOnly(scale, entry_column + column));
    } else {
      return static_cast<Out>(value);
    }
  }

  const CellEntry<Offset>* cells;
  const TileEntry<Offset>* tiles;
  int64_t num_nonzeros;
  int64_t first_source;  // Negative if the plan is scattered.
  bool column_major;

  const In* window;
  Offset window_begin;
  Offset window_size;
  Out* out;

  ValueSpan scale;
  IndexSpan first_column;
  bool lines_are_columns;  // Of J.
};

// The host always has all the values.
template <typename P>
void PermuteTileOnHost(const P& p, int64_t t) {
  const auto tile = p.tiles[t];
  const int heads = tile.num_heads();
  const int num_entries = heads + p.tiles[t + 1].cell - tile.cell;
  const auto entry_at = [&](int e) {
    return e < heads ? tile.Head(e, p.cells[tile.cell], p.column_major)
                     : p.cells[tile.cell + 1 + e - heads];
  };
  const uint32_t size = p.TileSize(t);
  auto next = entry_at(0);
  for (uint32_t e = 0, done = 0; done < size; ++e) {
    const auto entry = next;
    uint32_t end = size;
    if (static_cast<int>(e) + 1 < num_entries) {
      next = entry_at(e + 1);
      if (next.start() > 0) end = next.start();  // Else it opens the next tile.
    }
    const auto* in = p.window + (entry.source - p.window_begin);
    const int64_t column = p.FirstColumn(tile, e);
    const size_t step = p.column_major ? entry.stride : 1;
    for (uint32_t line = 0; done < end; ++line) {
      auto* out = p.out + entry.Destination(line, 0, p.column_major);
      const uint32_t count = std::min(end - done, entry.line_length());
      for (uint32_t i = 0; i < count; ++i) {
        out[i * step] = p.Convert(*in++, column, line, i);
      }
      done += count;
    }
  }
}

// Entries mark their starts in a bit mask, so that counting bits tells each
// value its entry. A warp takes consecutive words of the mask, a value a lane,
// and has all its loads in flight at once. With kEarly, which is for plans that
// are not scattered, it issues them before the tables are even read.
template <typename Offset, bool kEarly, bool kScaled>
class TileMover {
 public:
  template <typename P>
  __device__ void Move(const P& p, int64_t t) {
    std::decay_t<decltype(*p.window)> values[kPerThread];
    unsigned loaded = 0;
    const int size = p.TileSize(t);
    const auto load = [&](int j, Offset source) {
      source -= p.window_begin;
      if (Slot(j) >= size || source >= p.window_size) return;
      values[j] = p.window[source];
      loaded |= 1U << j;
    };
    if constexpr (kEarly) {
      const Offset first = p.first_source + t * kValueTile;
#pragma unroll
      for (int j = 0; j < kPerThread; ++j) load(j, first + Slot(j));
    }

    const TileEntry<Offset> tile = p.tiles[t];
    const int num_cells = p.tiles[t + 1].cell - tile.cell;
    const int heads = tile.num_heads();
    const CellEntry<Offset>* entries = p.cells + tile.cell + 1 - heads;
    if (!kEarly && p.first_source < 0 &&
        !tile.Reads(p.window_begin,
                    int64_t{0} + p.window_begin + p.window_size)) {
      return;
    }
    Stage(p, tile, entries, heads + num_cells);
    const int earlier = StartsBeforeWarp();

    const auto finish = [&](auto entry_at, auto column_at) {
      if constexpr (!kEarly) {
        ForEachValue(earlier, [&](int j, int e) {
          const CellEntry<Offset> entry = entry_at(e);
          load(j, entry.source + (Slot(j) - entry.start()));
        });
      }

      ForEachValue(earlier, [&](int j, int e) {
        const CellEntry<Offset> entry = entry_at(e);
        const uint32_t k = Slot(j) - entry.start();
        const uint32_t line = DivideSmall<kValueTile>(k, entry.line_length());
        const uint32_t element = k - line * entry.line_length();
        const Offset to = entry.Destination(line, element, p.column_major);
        if ((loaded & 1U << j) == 0) return;
        p.out[to] =
            p.Convert(values[j], kScaled ? column_at(e) : 0, line, element);
      });
    };
    if (heads + num_cells <= kMaxStaged) {
      finish([&](int e) { return staged_[e]; },
             [&](int e) { return columns_[e]; });
    } else {
      finish([&](int e) { return e < kMaxStaged ? staged_[e] : entries[e]; },
             [&](int e) { return p.FirstColumn(tile, e); });
    }
  }

 private:
  static constexpr int kWords = kValueTile / kWarpThreads;
  static constexpr int kPerThread = kValueTile / kTileThreads<kEarly>;
  // Tiles of smaller cells read the rest of their entries from the table.
  static constexpr int kMaxStaged = 768;

  __device__ static int FirstWord() { return Warp() * kPerThread; }
  // The place in the tile of this thread's jth value.
  __device__ static int Slot(int j) {
    return (FirstWord() + j) * kWarpThreads + Lane();
  }

  template <typename P>
  __device__ void Stage(const P& p, const TileEntry<Offset>& tile,
                        const CellEntry<Offset>* entries, int count) {
    const int heads = tile.num_heads();
    if (threadIdx.x < kWords) starts_[threadIdx.x] = 0;
    __syncthreads();
    int e = threadIdx.x;
    CellEntry<Offset> entry = entries[min(max(e, heads - 1), count - 1)];
    if (e < heads) entry = tile.Head(e, entry, p.column_major);
#pragma unroll 1
    while (e < count) {
      if (e < kMaxStaged) {
        staged_[e] = entry;
        if constexpr (kScaled) columns_[e] = p.FirstColumn(tile, e);
      }
      // A start of 0 opens this tile or the next.
      if (const uint32_t start = entry.start(); start > 0) {
        atomicOr(&starts_[start / kWarpThreads], 1U << start % kWarpThreads);
      }
      e += kTileThreads<kEarly>;
      if (e < count) entry = entries[e];
    }
    __syncthreads();
  }

  __device__ int StartsBeforeWarp() const {
    constexpr int kPerLane = kWords / kWarpThreads;
    static_assert(kPerThread % kPerLane == 0);
    int count = 0;
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) {
      count += __popc(starts_[Lane() * kPerLane + i]);
    }
    if (Lane() * kPerLane >= FirstWord()) count = 0;
#pragma unroll
    for (int step = kWarpThreads / 2; step > 0; step /= 2) {
      count += __shfl_xor_sync(kWholeWarp, count, step);
    }
    return count;
  }

  // Calls f(j, entry's number) for each of this thread's values.
  template <typename F>
  __device__ void ForEachValue(int earlier, F f) const {
#pragma unroll
    for (int j = 0; j < kPerThread; ++j) {
      const uint32_t word = starts_[FirstWord() + j];
      f(j, earlier + __popc(word << (kWarpThreads - 1 - Lane())));
      earlier += __popc(word);
    }
  }

  CellEntry<Offset> staged_[kMaxStaged];
  int64_t columns_[kScaled ? kMaxStaged : 1];
  alignas(16) uint32_t starts_[kWords];
};

template <bool kEarly, typename In, typename Out, typename Offset, bool kScaled>
__global__ void __launch_bounds__(kTileThreads<kEarly>, kEarly ? 3 : 2)
    PermuteTiles(Permutation<In, Out, Offset, kScaled> p, int64_t first_tile) {
  __shared__ TileMover<Offset, kEarly, kScaled> mover;
  mover.Move(p, first_tile + blockIdx.x);
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_VALUES_TILE_CUH_
