#ifndef BLOCKCRS_KERNELS_STEP_BAND_PLAN_CUH_
#define BLOCKCRS_KERNELS_STEP_BAND_PLAN_CUH_

#include <cstdint>

#include "blockcrs/kernels/primitives/partials.cuh"
#include "blockcrs/kernels/products/clusters.cuh"
#include "blockcrs/kernels/step/schur_operator.h"
#include "blockcrs/kernels/step/track_tile.cuh"
#include "blockcrs/kernels/step/tracks.h"

namespace blockcrs::internal {

// Which tracks and strips each tile has. Kernels take it by value.
struct TileContents {
  // The cells of one F block in one tile, which are cut into even strips.
  struct Pile {
    BLOCKCRS_HOST_DEVICE int num_strips() const {
      return CeilDiv(end - begin, +kCellsPerPartial);
    }

    int32_t begin;
    int32_t end;
  };

  // These take a place in the order by F block.
  BLOCKCRS_HOST_DEVICE int32_t BlockAt(int32_t i) const {
    return static_cast<int32_t>(key[i] / num_tiles);
  }
  BLOCKCRS_HOST_DEVICE int32_t TileAt(int32_t i) const {
    return static_cast<int32_t>(key[i] % num_tiles);
  }
  BLOCKCRS_HOST_DEVICE Pile PileAt(int32_t i) const {
    return {LowerBoundNear(key, 0, i, key[i], 1),
            LowerBoundNear(key, i + 1, tracks.num_f_cells, key[i] + 1, 0)};
  }

  Tracks tracks;
  Squares f;
  int32_t num_tiles;
  const int32_t* first_unit;  // For each tile, and one more.

  // For each F cell of a slice, in the order of the tracks.
  int32_t* slice_of;
  int32_t* first_f_pair;
  int64_t* key;  // Ascending: each one's F block, and then its tile.

  // The strips of one block in one band take its partial sums in turn.
  Clusters strips;
  int32_t num_strips;
  int32_t* first_in_band;
  int32_t* partials_before;  // One more. A band's are counted at its first.
  // For each F block: the partial sums before it, and where its own lie.
  int32_t* first_partial;
  const int64_t* partials_start;
};

// Owns a Bands' arrays.
class TrackTables {
 public:
  // Completes `bands`. Blocks.
  void Write(const Context& context, const TileContents& contents,
             Bands& bands);

 private:
  Buffer<TilePlace> places_;
  Buffer<char> bytes_;
  Buffer<int64_t> slice_rows_;
  Buffer<StripTarget> strip_targets_;
};

// A band is tiles that are worked on one after another, so they can all add to
// the same partial sums, in a fixed order. It has one for each F block that it
// sees, or a few if a tile has several strips of that block.
struct BandPlan {
  // Blocks.
  BandPlan(const Tracks& tracks, const SquareBlocks& f_blocks,
           const BandRules& rules);

  Bands bands;
  Buffer<int32_t> num_tiles;
  TrackTables tables;
  Partials vector_partials;
  // A group for each row of the lower triangle of each diagonal block.
  Partials block_partials;
  Buffer<int64_t> block_row_starts;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_BAND_PLAN_CUH_
