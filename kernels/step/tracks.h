#ifndef BLOCKCRS_KERNELS_STEP_TRACKS_H_
#define BLOCKCRS_KERNELS_STEP_TRACKS_H_

#include <cstdint>
#include <optional>

#include "blockcrs/kernels/normal/square_blocks.h"

namespace blockcrs::internal {

struct Slice {
  int32_t row_block;
  int32_t first_row;  // In the row block.
};

// How much of each thing comes before some place in the order of the tracks.
struct Mark {
  int32_t track;
  int32_t slice;
  int32_t f_cell;
  int32_t e_pair;
  int32_t f_pair;
  int32_t e_column;
  int64_t root_entry;
};

// A layout's slices, track by track. A unit is what no tile may part: a track,
// which may be empty, or a slice that is in none. Kernels take it by value.
struct Tracks {
  BLOCKCRS_HOST_DEVICE Mark Before(int32_t unit) const {
    const int32_t track = std::min(unit, e.count);
    const int32_t s = first_slice[track] + (unit - track);
    return {track,
            s,
            f_cells_before[s],
            e_pairs_before[s],
            f_pairs_before[s],
            static_cast<int32_t>(e.col_start[track]),
            e.start[track]};
  }
  // The pattern's cell that is a slice's first in F.
  BLOCKCRS_HOST_DEVICE int32_t FirstFCell(int32_t s) const {
    return p.first_cell[slices[s].row_block] + (s < num_e_slices);
  }

  Pattern p;
  Squares e;
  int32_t num_slices;
  int32_t num_e_slices;
  int32_t num_f_cells;
  int32_t num_units;
  // The most that all take of their tiles' memory. One that is too large for a
  // tile counts several times, as it takes longer.
  int64_t bytes;

  const Slice* slices;
  const int32_t* track_of;     // For each slice; e.count for none.
  const int32_t* first_slice;  // For each track, and one more.
  // For each slice, and one more.
  const int32_t* f_cells_before;
  const int32_t* e_pairs_before;
  const int32_t* f_pairs_before;
  const int64_t* bytes_before;  // For each unit, and one more.
};

// Owns a Tracks' arrays.
struct TrackOrder {
  // Empty if the layout is beyond what tiles of tracks can hold. Blocks.
  static std::optional<TrackOrder> Of(const Layout& layout, Squares e,
                                      int tile_bytes);

  Tracks tracks;
  Buffer<Slice> slices;
  IndexBuffer track_of;
  Buffer<int32_t> counts;
  Buffer<int64_t> bytes_before;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACKS_H_
