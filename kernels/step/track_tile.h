#ifndef BLOCKCRS_KERNELS_STEP_TRACK_TILE_H_
#define BLOCKCRS_KERNELS_STEP_TRACK_TILE_H_

#include <cstdint>

#include "blockcrs/context/host_device.h"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/kernels/tuning.h"

// A tile of whole tracks, as a team sees it.
//
// Row blocks are cut into slices of two rows, of which the second may be zeros.
// So a slice's cell is a row of pairs, and no loop needs to know a height. A
// track is the slices that share an E block. Slices with no E cell come after
// all tracks, and may be parted anywhere.
//
// The tile's E cells come first, one for each slice that has one, and then its
// F cells. Numbers count within the tile unless they are said not to.
namespace blockcrs::internal {

struct alignas(16) ValuePair {
  double upper;
  double lower;
};

struct alignas(8) TrackEntry {
  uint16_t first_slice;
  uint16_t first_column;
  uint16_t first_root_entry;
  uint16_t width;
};

struct alignas(4) SliceEntry {
  uint16_t first_f_cell;
  uint16_t track;
};

// Packed by hand, since nvcc reads bit-fields a byte at a time.
class alignas(8) SliceCell {
 public:
  static constexpr int kPositionBits = 40;

  BLOCKCRS_HOST_DEVICE SliceCell(int64_t position, uint32_t first_pair,
                                 uint32_t width, bool one_row)
      : low_(static_cast<uint32_t>(position)),
        high_(static_cast<uint32_t>(position >> 32) | width << 8 |
              uint32_t{one_row} << 15 | first_pair << 16) {}

  // In the value array.
  BLOCKCRS_HOST_DEVICE int64_t position() const {
    return int64_t{high_ & 0xFF} << 32 | low_;
  }
  BLOCKCRS_HOST_DEVICE int width() const { return high_ >> 8 & 0x7F; }
  BLOCKCRS_HOST_DEVICE bool one_row() const { return (high_ & 1 << 15) != 0; }
  BLOCKCRS_HOST_DEVICE int first_pair() const { return high_ >> 16; }

 private:
  uint32_t low_;
  uint32_t high_;
};

// Some of the tile's cells in one F block, with all those that a track has
// there. It adds to one of its band's partial sums.
struct alignas(8) StripEntry {
  uint16_t first_column;  // Among the strips', side by side.
  uint16_t first_cell;
  int32_t
      partial;  // Where that is; inverted if the band adds to it first here.
};

struct alignas(4) StripCell {
  uint16_t first_pair;
  uint16_t slice;
};

// Says whose 32 neighbouring pairs, or columns of strips, are.
struct alignas(8) Guide {
  BLOCKCRS_HOST_DEVICE static int OwnerOf(const Guide* guides, uint32_t i) {
    const Guide guide = guides[i / 32];
    return guide.first + CountBits(guide.starts << (31 - i % 32));
  }

  int32_t first;    // The first one's owner.
  uint32_t starts;  // A bit for each later one that is its owner's first.
};

// What follows the header, in this order. The tables come from the plan.
enum TrackPart : uint8_t {
  kTrackEntries,  // These three have one more entry.
  kSliceEntries,
  kStripEntries,  // Those with the most cells first, to keep a warp together.
  kSliceCells,
  kCellHeights,  // Of their row blocks, if cells are column-major.
  kCellColumns,  // Each F cell's first, in F.
  kStripCells,
  kPairGuides,
  kColumnGuides,
  kNumTrackTables,
  kPairs = kNumTrackTables,
  kSliceVector,  // A pair for each slice.
  kEVector,      // A number for each of the tracks' columns.
  kRoots,
  kNumTrackParts
};

struct alignas(16) TrackHeader {
  // The most that a tile takes beyond what each thing in it does.
  static constexpr int kSlackBytes = 384;

  BLOCKCRS_HOST_DEVICE void PlaceParts(bool column_major) {
    const int cells = num_e_slices + num_f_cells;
    const int bytes[kNumTrackParts] = {8 * (num_tracks + 1),
                                       4 * (num_slices + 1),
                                       8 * (num_strips + 1),
                                       8 * cells,
                                       column_major ? 4 * cells : 0,
                                       4 * num_f_cells,
                                       4 * num_f_cells,
                                       8 * CeilDiv(num_pairs, 32),
                                       8 * CeilDiv(num_strip_columns, 32),
                                       16 * num_pairs,
                                       16 * num_slices,
                                       8 * num_e_columns,
                                       8 * num_root_entries};
    at[0] = sizeof(TrackHeader);
    for (int k = 0; k < kNumTrackParts; ++k)
      at[k + 1] = at[k] + CeilDiv(bytes[k], 16) * 16;
  }

  // Where it starts among all.
  int64_t first_root_entry;
  int32_t first_e_column;
  int32_t first_slice;
  int32_t first_strip;

  int32_t num_tracks;
  int32_t num_slices;
  int32_t num_e_slices;
  int32_t num_f_cells;
  int32_t num_e_pairs;
  int32_t num_pairs;
  int32_t num_e_columns;
  int32_t num_root_entries;
  int32_t num_strips;
  int32_t num_strip_columns;
  int32_t at[kNumTrackParts + 1];  // In bytes.
};

// A header and what follows it: in the plan, or in a team's memory.
struct TrackTile {
  BLOCKCRS_HOST_DEVICE const TrackHeader& header() const {
    return *reinterpret_cast<const TrackHeader*>(memory);
  }
  template <typename T>
  BLOCKCRS_HOST_DEVICE T* part(TrackPart which) const {
    return reinterpret_cast<T*>(memory + header().at[which]);
  }

  char* memory;
};

// Where the plan has a tile. One that is too large for a team's memory has room
// there for all its parts, and is worked on in place.
struct alignas(16) TilePlace {
  int64_t first_byte;
  int32_t table_bytes;  // With the header. 0 for the tiles after a band's last.
  bool in_place;
};

// A strip's partial sum is the nth of the F block that starts at
// `first_column`.
struct alignas(8) StripTarget {
  int32_t first_column;
  int32_t nth;
};

// Kernels take it by value.
struct Bands {
  int32_t count;
  int32_t tiles_each;  // The last of them is never used.
  int32_t tile_bytes;
  bool column_major;
  const TilePlace* places;
  char* bytes;
  // For each slice: its first row in J, inverted if that is its only one.
  const int64_t* slice_rows;
  const StripTarget* strip_targets;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACK_TILE_H_
