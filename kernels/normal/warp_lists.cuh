#ifndef BLOCKCRS_KERNELS_NORMAL_WARP_LISTS_CUH_
#define BLOCKCRS_KERNELS_NORMAL_WARP_LISTS_CUH_

#include <climits>
#include <cstdint>
#include <cub/warp/warp_scan.cuh>

#include "blockcrs/kernels/normal/items.h"
#include "blockcrs/kernels/primitives/warp.cuh"

namespace blockcrs::internal {

// A product on the tensor cores is a step: so many rows of two faces this wide.
inline constexpr int kStepRows = 4;
inline constexpr int kFace = 8;

// What a warp has to sum, in shared memory: the segments that begin among its
// items and, a part at a time, their terms' rows.
struct WarpLists {
  static constexpr int kRows = kWarpThreads * kStepRows;

  struct Segment {
    SumBlock block;
    int32_t index;   // Of the block.
    int32_t number;  // In the block.
    // Among the warp's terms, and among its columns.
    int32_t start;
    int32_t first_column;
    // Where its sums go, if they are doubles that need at most a sign; or null.
    double* plain;
    int32_t stair;  // 1 in a staircase.
  };

  // With sizes of 0, it only fills a step.
  struct alignas(16) Row {
    uint32_t a;
    uint32_t b;
    int32_t height;  // Of the block, like the width.
    int32_t width;
  };

  struct Work {
    int num_terms;
    int tallest;
    int widest;
  };

  Segment segments[kWarpThreads];
  Row rows[kRows];
  int32_t ends[kRows / kStepRows];  // The width of a segment at its last step.

#if __CUDA_ARCH__ >= 800
  // Those that begin at the warp's items.
  __device__ Work ListSegments(const SumPass& pass, int64_t item,
                               int64_t num_items) {
    const Items& items = pass.items;
    const ItemPlace place = items.Find(min(item, num_items - 1));
    const SumBlock block = items.blocks[place.block];
    const int skip = static_cast<int>(place.rank) * kTermsPerWarpItem;
    const int number = skip >> block.segment_bits;
    const bool begins = item < num_items &&
                        skip == number << block.segment_bits &&
                        block.height > 0;
    int total = 0;
    const int first_column = SumBefore(begins ? block.width : 0, total);
    const int start = SumBefore(begins ? NumTerms(block, number) : 0, total);
    const unsigned all = __ballot_sync(kWholeWarp, begins);
    Segment& spare = segments[Lane()];
    if (Lane() >= __popc(all)) spare.start = spare.first_column = INT_MAX;
    if (begins) {
      const bool plain =
          block.NumSegments() == 1 && pass.out.values.wide() &&
          BlockOutput(items, pass.out, block, place.block).is_plain();
      segments[__popc(all & UpToLane()) - 1] = {
          block,
          place.block,
          number,
          start,
          first_column,
          plain
              ? static_cast<double*>(pass.out.values.data()) + block.destination
              : nullptr,
          block.staircase};
    }
    __syncwarp();
    return {total, __reduce_max_sync(kWholeWarp, begins ? block.height : 0),
            __reduce_max_sync(kWholeWarp, begins ? block.width : 0)};
  }

  // Of as many terms from `first` on as fit, a lane each, and moves that past
  // them. Each segment takes whole steps. Returns the number of those.
  __device__ int ListRows(const TermReader& terms, int& first, int num_terms) {
    unsigned starts = 0;
    const Segment& segment = Owner(segments[Lane()].start - first, starts);
    const int t = first + Lane();
    const int height = segment.block.height;
    const int width = segment.block.width;
    const bool last =
        t + 1 == segment.start + NumTerms(segment.block, segment.number);
    Term term = {};
    if (t < num_terms && segment.block.num_terms > 0) {
      term = terms.Listed(segment.block.first_term +
                          (segment.number << segment.block.segment_bits) +
                          (t - segment.start));
    }

    int count = t < num_terms ? max(term.num_rows, 1) : 0;
    int total = 0;
    int place = SumBefore(count, total);
    const int origin = __shfl_sync(kWholeWarp, place, HighestBit(starts | 1));
    const int padding = last ? (origin - place - count) & (kStepRows - 1) : 0;
    place += __popc(__ballot_sync(kWholeWarp, padding & 1) & UpToLane()) +
             2 * __popc(__ballot_sync(kWholeWarp, padding & 2) & UpToLane()) -
             padding;
    count += padding;
    const bool fits = count > 0 && place + count <= kRows;
    first += __popc(__ballot_sync(kWholeWarp, fits));
    total = __reduce_max_sync(kWholeWarp, fits ? place + count : 0);

    for (int r = Lane(); r < kRows; r += kWarpThreads) rows[r] = {};
    ends[Lane()] = 0;
    __syncwarp();
    if (fits) {
      Row row = {static_cast<uint32_t>(term.source_a),
                 static_cast<uint32_t>(term.source_b), height, width};
      BLOCKCRS_KEEP_ROLLED
      for (int r = 0; r < term.num_rows; ++r, row.a += height, row.b += width)
        rows[place + r] = row;
      if (last) ends[(place + count - 1) / kStepRows] = width;
    }
    __syncwarp();
    return CeilDiv(total, kStepRows);
  }

  // Of 32 things in a row, the segment that has this lane's. Segment Lane()
  // begins at thing `begin`. Sets a bit for each that begins up to this lane.
  __device__ const Segment& Owner(int begin, unsigned& starts) const {
    starts =
        __reduce_or_sync(kWholeWarp,
                         begin >= 0 && begin < kWarpThreads ? 1U << begin : 0) &
        UpToLane();
    return segments[__popc(__ballot_sync(kWholeWarp, begin < 0)) +
                    __popc(starts) - 1];
  }

 private:
  using Scan = cub::WarpScan<int>;

  __device__ static unsigned UpToLane() { return (2U << Lane()) - 1; }
  __device__ static int SumBefore(int count, int& total) {
    __shared__ Scan::TempStorage unused;  // A whole warp scans by shuffles.
    Scan(unused).ExclusiveSum(count, count, total);
    return count;
  }
  // A block with no terms counts as one.
  __device__ static int NumTerms(const SumBlock& block, int segment) {
    return max(min(block.num_terms - (segment << block.segment_bits),
                   1 << block.segment_bits),
               1);
  }

#endif
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_WARP_LISTS_CUH_
