#ifndef BLOCKCRS_KERNELS_NORMAL_PLAN_H_
#define BLOCKCRS_KERNELS_NORMAL_PLAN_H_

#include <algorithm>
#include <cstdint>

#include "blockcrs/context/parallel.h"
#include "blockcrs/kernels/normal/terms.h"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {

// One block of AᵀA, and its place in the CRS arrays.
//
// Its work is cut into items: a square patch of its entries, `side` wide,
// summed over a segment of its terms. A block with one segment is written at
// once; one with more has a group of Partials for each patch. By warp, an item
// is instead a few of its terms.
struct alignas(16) SumBlock {
  // Row i has the columns [FirstCol(i), EndCol(i)).
  BLOCKCRS_HOST_DEVICE int32_t FirstCol(int32_t i) const {
    return only_diagonal ? i : 0;
  }
  BLOCKCRS_HOST_DEVICE int32_t EndCol(int32_t i) const {
    return only_diagonal || (staircase && on_diagonal) ? i + 1 : width;
  }
  BLOCKCRS_HOST_DEVICE int64_t Position(int64_t i, int32_t j) const {
    return destination + i * stride + (staircase ? i * (i + 1) / 2 : 0) + j;
  }

  // Even an empty block has a patch, and so an item.
  BLOCKCRS_HOST_DEVICE static uint32_t PatchesIn(int32_t length,
                                                 uint32_t side) {
    return std::max(CeilDiv<uint32_t>(length, side), 1U);
  }
  BLOCKCRS_HOST_DEVICE uint32_t PatchesAcross(int side) const {
    return only_diagonal ? 1 : PatchesIn(width, side);
  }
  BLOCKCRS_HOST_DEVICE int64_t NumPatches(int side) const {
    return int64_t{PatchesIn(height, side)} * PatchesAcross(side);
  }
  BLOCKCRS_HOST_DEVICE int32_t NumSegments() const {
    return (std::max(num_terms - 1, 0) >> segment_bits) + 1;
  }

  int64_t destination : 56;
  uint8_t segment_bits : 5;  // A segment has 2 to that power of terms.
  bool on_diagonal : 1;
  bool only_diagonal : 1;  // It has no other entries.
  bool staircase : 1;      // Its rows end at the diagonal of the matrix.
  int32_t stride;          // Between rows, less any staircase.
  int32_t first_term;      // As in TermBlock.
  int32_t num_terms;
  int32_t height;
  int32_t width;
  int32_t col_block;
};

static_assert(sizeof(SumBlock) == 32, "a block should be one sector");

// Says whose 32 neighbouring items are.
struct alignas(16) ItemGuide {
  static constexpr int kItems = 32;

  int64_t rank;     // Of the first, in its block.
  int32_t block;    // Of the first, counted in the plan's order.
  uint32_t starts;  // A bit for each later one that is its block's first.
};

// What is summed together: a square of items by a host thread, a patch by a
// GPU's thread, or a few segments by a warp.
enum class SumBy : uint8_t { kSquare, kPatch, kWarp };

// Everything that summing a part of AᵀA needs. It borrows nothing.
struct SumPlan {
  // Blocks. Throws Overflow if a count does not fit the index type.
  SumPlan(const Submatrix& matrix, SumShape sum_shape, Reads reading,
          bool wide_index, TermRules rules = {});

  int side() const { return shape == SumShape::kDiagonal ? 1 : kPatchSide; }

  Context context;
  SumShape shape;
  Reads reads;
  bool column_major;  // The values that are read.
  SumBy by = SumBy::kSquare;
  CrsSizes sizes;
  int32_t num_col_blocks;
  int32_t widest_block = 0;
  int32_t most_terms = 0;  // Of any block.
  bool single_rows;        // Every row block is one row.
  int64_t num_items = 0;
  int64_t num_groups = 0;
  Nanoseconds item_cost = 0;  // On average.

  Terms terms;  // Less its blocks.
  Buffer<SumBlock> blocks;
  Buffer<int64_t> col_start;    // For each column block, and one more.
  Buffer<int32_t> first_block;  // Of each column block's rows, and one more.
  IndexBuffer groups_before;    // Each block, if there are any.
  Buffer<int32_t> order;  // Of the blocks' items, unless it is the blocks' own.
  Buffer<ItemGuide> guide;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_PLAN_H_
