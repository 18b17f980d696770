#ifndef BLOCKCRS_KERNELS_PRODUCTS_TILING_H_
#define BLOCKCRS_KERNELS_PRODUCTS_TILING_H_

#include <cstdint>

#include "blockcrs/kernels/products/diced.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {

// Where a tile begins. Unless `cell` is that row block's first, the row block
// began in an earlier tile, and is called split.
struct TileStart {
  int32_t row_block;
  int32_t cell;
};

// Where the partial sums of a tile's first and last row block go, or -1.
struct SplitRows {
  int64_t head = -1;
  int64_t tail = -1;
};

// How a diced layout is cut into tiles, and who will work on them.
struct TileRules {
  // The best for a matrix on its back end.
  static TileRules For(const Layout& layout, bool with_matrices);

  int64_t bytes;            // What a tile takes of shared memory, on average.
  int64_t whole_row_bytes;  // A row block that takes no more is not split.
  bool staged;         // By a team, through TileTables; else by a host thread.
  bool with_matrices;  // There must be room for one for each row block.
  int64_t most_scattered = kMostScatteredNumbers;
  int64_t most_listed = kMostListedValues;  // See ColumnLists.
};

// A tile is consecutive cells. Kernels take this by value.
struct Tiles {
  // One more than the last row block with anything in tile t.
  BLOCKCRS_HOST_DEVICE int32_t EndRowBlock(int32_t t) const {
    return start[t + 1].row_block + SplitsAt(t + 1);
  }
  BLOCKCRS_HOST_DEVICE bool SplitsAt(int32_t t) const {
    return start[t].cell > pattern.first_cell[start[t].row_block];
  }

  Pattern pattern;
  int32_t count;
  const TileStart* start;  // One more entry.
  const int32_t* of_cell;  // Only while planning.
};

class Tiling {
 public:
  Tiling() = default;
  // Blocks.
  Tiling(const Layout& layout, const TileRules& rules);

  const Tiles& tiles() const { return tiles_; }
  void EndPlanning() {
    of_cell_ = {};
    tiles_.of_cell = nullptr;
  }

 private:
  Buffer<TileStart> start_;
  Buffer<int32_t> of_cell_;
  Tiles tiles_ = {};
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRODUCTS_TILING_H_
