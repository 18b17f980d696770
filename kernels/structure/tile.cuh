#ifndef BLOCKCRS_KERNELS_STRUCTURE_TILE_CUH_
#define BLOCKCRS_KERNELS_STRUCTURE_TILE_CUH_

#include <algorithm>
#include <cstdint>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <limits>
#include <type_traits>

#include "blockcrs/kernels/primitives/warp.cuh"
#include "blockcrs/kernels/structure/chunks.cuh"

// The work of one thread block on a structure. It has a thread for each row
// block of a chunk.

namespace blockcrs::internal {

template <typename P>
__global__ void __launch_bounds__(kRowBlocksPerChunk)
    CountChunks(Chunks<P> chunks) {
  using Reduce = cub::BlockReduce<typename P::Offset, kRowBlocksPerChunk>;
  __shared__ typename Reduce::TempStorage scratch[2];
  const auto index = static_cast<int32_t>(blockIdx.x);
  typename P::Offset nonzeros[2] = {};
#pragma unroll
  for (int which = 0; which < 2; ++which) {
    if (which == chunks.num_matrices) break;
    const auto row = chunks.At(index, which).Row(chunks.pattern, threadIdx.x);
    nonzeros[which] = Reduce(scratch[which]).Sum(row.num_nonzeros());
  }
  if (threadIdx.x == 0) chunks.SetCounts(index, nonzeros);
}

// FindInterval, with every thread of the block probing at once.
__device__ inline int32_t BlockFindInterval(const int64_t* start, int32_t begin,
                                            int32_t end, int64_t item) {
  while (end - begin > 1) {
    const int32_t step = CeilDiv(end - begin, kRowBlocksPerChunk);
    const int32_t probe = begin + static_cast<int32_t>(threadIdx.x) * step;
    begin +=
        (__syncthreads_count(probe < end && start[probe] <= item) - 1) * step;
    end = min(end, begin + step);
  }
  return begin;
}

// Builds a tile's columns in shared memory. Along a line, a column less its
// place in the tile is constant, so each line marks only its start with that;
// warps then carry the marks forward while they store 16 bytes a thread.
//
// A thread handles its own row block if that is small. It hands a large one to
// warps, so no cell size or row length holds up the others.
template <typename Index, typename P>
class TileFiller {
 public:
  __device__ void Fill(const P& p, const ChunkTile<Index, P>& tile) {
    // Marks lie as far into a 16-byte vector as their columns will.
    Index* out = tile.columns + tile.begin;
    const int begin = reinterpret_cast<uintptr_t>(out) % 16 / sizeof(Index);
    const int end =
        tile.end > tile.begin ? begin + int(tile.end - tile.begin) : 0;
    const auto view = tile.chunk.Row(p, threadIdx.x);
    const auto width = static_cast<Index>(view.width);
    if constexpr (std::is_same_v<P, NarrowPattern>) {
      asm volatile(
          "prefetch.global.L1 [%0];" ::"l"(p.first_column + view.first_cell));
    }
#pragma unroll 1
    for (int v = threadIdx.x; v * kVector < end; v += kRowBlocksPerChunk) {
      for (Index& mark : marks_[v].at) mark = kNoMark;
    }
    if (threadIdx.x == 0) num_batches_ = 0;
    Index offset = 0;
    Scan(scan_).ExclusiveSum(view.height * width, offset);
    __syncthreads();

    const Lines lines(p, view, tile.begin - offset, tile.end - offset);
    const Batch own = {Wrapping(offset + lines.row * width - tile.begin) -
                           Wrapping(view.width_before),
                       Wrapping(width),
                       view.first_cell,
                       static_cast<uint32_t>(view.num_cells),
                       static_cast<uint32_t>(lines.cell),
                       lines.count};
    if (own.count <= kMaxOwnWork) {
      Mark<1, 2>(p, tile, own, 0, begin, end);
    } else {
      Share(own);
    }
    WriteOffsets(tile, Index(view.first_row - tile.chunk_row), view.height,
                 offset, width);
    __syncthreads();
    if (num_batches_ > 0) {
#pragma unroll 1
      for (int b = Warp(); b < num_batches_; b += kWarps) {
        Mark<kWarpThreads, kBatchLines / kWarpThreads>(p, tile, batches_[b],
                                                       Lane(), begin, end);
      }
      __syncthreads();
    }
    Store(out - begin, begin, end);
  }

 private:
  static constexpr Index kNoMark = std::numeric_limits<Index>::min();
  static constexpr int kVector = 16 / sizeof(Index);
  static constexpr int kPerWarp = kVector * kWarpThreads;
  static constexpr int kWarps = kRowBlocksPerChunk / kWarpThreads;
  static constexpr int kMaxOwnWork = 32;  // Lines, or rows.
  static constexpr int kBatchLines = 128;
  // Sums that pass through values out of range wrap, and come back.
  using Wrapping = std::make_unsigned_t<Index>;
  using Scan =
      cub::BlockScan<Index, kRowBlocksPerChunk, cub::BLOCK_SCAN_WARP_SCANS>;

  struct alignas(16) Vector {
    Index at[kVector];
  };

  // Consecutive lines of one row block.
  struct Batch {
    Wrapping origin;  // Plus a cell's width_before: where it starts in the row.
    Wrapping width;
    int32_t first_cell;
    uint32_t num_cells;
    uint32_t cell;  // The first line's; past num_cells, in a later row.
    int count;
  };

  __device__ void Share(Batch batch) {
    int b = atomicAdd(&num_batches_, CeilDiv(batch.count, kBatchLines));
#pragma unroll 1
    for (int left = batch.count; left > 0; left -= kBatchLines) {
      batch.count = min(left, kBatchLines);
      batches_[b++] = batch;
      batch.cell += kBatchLines;
    }
  }

  // Marks every kStep-th line of the batch, from line `skip`, with the loads of
  // kAtOnce in flight together.
  template <int kStep, int kAtOnce>
  __device__ void Mark(const P& p, const ChunkTile<Index, P>& tile, Batch batch,
                       int skip, int begin, int end) {
    batch.cell += skip;
#pragma unroll 1
    for (int line = skip; line < batch.count; line += kStep * kAtOnce) {
      Index start[kAtOnce];
      Index stop[kAtOnce];
      Index column[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i, batch.cell += kStep) {
        if (batch.cell >= batch.num_cells) {
          const uint32_t rows = kStep == 1 ? 1 : batch.cell / batch.num_cells;
          batch.cell -= rows * batch.num_cells;
          batch.origin += rows * batch.width;
        }
        const int64_t cell = batch.first_cell + batch.cell;
        start[i] = Index(batch.origin + Wrapping(p.width_before[cell]));
        stop[i] = Index(batch.origin + Wrapping(p.width_before[cell + 1]));
        column[i] = Index(p.first_column[cell] - tile.first_column);
      }
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        if (line + i * kStep >= batch.count) break;
        // Only the tile's first line can start before it.
        MarkLine(begin + int(std::max<Index>(start[i], 0)),
                 begin + int(std::min<Index>(stop[i], end - begin)),
                 column[i] - start[i] - begin);
      }
    }
  }

  // A line leaves a mark for each warp that it reaches.
  __device__ void MarkLine(int start, int stop, Index mark) {
    auto* marks = reinterpret_cast<Index*>(marks_);
    marks[start] = mark;
    const int last = (stop - 1) & -kPerWarp;
    if (last > start) marks[last] = mark;
#pragma unroll 1
    for (int m = last - kPerWarp; m > start; m -= kPerWarp) marks[m] = mark;
  }

  __device__ static void WriteOffsets(const ChunkTile<Index, P>& tile,
                                      Index first_row, Index height,
                                      Index offset, Index width) {
    const bool tall = height > kMaxOwnWork;
    if (!tall) tile.WriteOffsets(first_row, height, offset, width, 0, 1);
    for (unsigned rest = __ballot_sync(kWholeWarp, tall); rest != 0;
         rest &= rest - 1) {
      const auto its = [owner = __ffs(rest) - 1](Index mine) {
        return __shfl_sync(kWholeWarp, mine, owner);
      };
      tile.WriteOffsets(its(first_row), its(height), its(offset), its(width),
                        Lane(), kWarpThreads);
    }
  }

  // Stores elements [begin, end) of `out`, which is aligned to 16 bytes.
  __device__ void Store(Index* out, int begin, int end) const {
#pragma unroll 1
    for (int base = Warp() * kPerWarp; base < end; base += kWarps * kPerWarp) {
      const int first = base + Lane() * kVector;
      Vector v = marks_[first / kVector];  // Stale past `end`, and unused.
#pragma unroll
      for (int i = 1; i < kVector; ++i) {
        if (v.at[i] == kNoMark) v.at[i] = v.at[i - 1];
      }
      const Index last = v.at[kVector - 1];
      const unsigned earlier =
          __ballot_sync(kWholeWarp, last != kNoMark) & ((1U << Lane()) - 1);
      const Index carried =
          __shfl_sync(kWholeWarp, last, kWarpThreads - 1 - __clz(earlier));
#pragma unroll
      for (int i = 0; i < kVector; ++i) {
        v.at[i] = Wrapping(v.at[i] == kNoMark ? carried : v.at[i]) + first + i;
      }
      if (first >= begin && first + kVector <= end) {
        *reinterpret_cast<Vector*>(out + first) = v;
        continue;
      }
#pragma unroll
      for (int i = 0; i < kVector; ++i) {
        if (first + i >= begin && first + i < end) out[first + i] = v.at[i];
      }
    }
  }

  Vector marks_[kStructureTileBytes / 16];
  typename Scan::TempStorage scan_;
  // A tile has no more lines than columns, and k batches of a row block have
  // more than k * kMaxOwnWork of them.
  Batch batches_[kStructureTile<Index> / kMaxOwnWork];
  int num_batches_;
};

// As many as an H100's shared memory holds. sm_75 has threads for only four.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
inline constexpr int kFillBlocks = 4;
#else
inline constexpr int kFillBlocks = 5;
#endif

template <typename Index, typename P>
__global__ void __launch_bounds__(kRowBlocksPerChunk,
                                  sizeof(Index) == 4 ? kFillBlocks : 4)
    FillTiles(Chunks<P> chunks, bool spare_blocks, StructureOutput<Index> first,
              StructureOutput<Index> second) {
  __shared__ TileFiller<Index, P> filler;
  auto index = static_cast<int32_t>(blockIdx.x);
  int32_t rank = 0;
  if (spare_blocks && index >= chunks.tiles_before()[chunks.size]) return;
  // Every chunk has a tile, so only the extra ones leave room for doubt.
  if (const int32_t extra = static_cast<int32_t>(gridDim.x) - chunks.size;
      extra > 0) {
    const int32_t tile = index;
    index = BlockFindInterval(chunks.tiles_before(), max(tile - extra, 0),
                              min(tile + 1, chunks.size), tile);
    rank = tile - static_cast<int32_t>(chunks.tiles_before()[index]);
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    first.offsets[0] = second.offsets[0] = 0;
  }
#pragma unroll 1
  for (int which = 0; which < chunks.num_matrices; ++which) {
    if (which > 0) __syncthreads();
    filler.Fill(chunks.pattern,
                {chunks, index, which, rank, which == 0 ? first : second});
  }
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STRUCTURE_TILE_CUH_
