#ifndef BLOCKCRS_KERNELS_STEP_TRACK_TILE_CUH_
#define BLOCKCRS_KERNELS_STEP_TRACK_TILE_CUH_

#include <cstdint>

#include "blockcrs/kernels/primitives/async_copy.cuh"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/kernels/tuning.h"

// A tile of whole tracks, as a team sees it.
//
// Row blocks are cut into slices of two rows, of which the second may be zeros.
// So a slice's cell is a row of pairs, and no loop needs to know a height. A
// track is the slices that share an E block. Slices with no E cell come after
// all tracks, and may be parted anywhere.
//
// Cells are listed slice by slice, as the value array is likely to have them.
// Their pairs lie E's first and then F's, which spreads neighbouring slices
// over the banks. Numbers count within the tile unless they are said not to.
namespace blockcrs::internal {

// In one load, where nvcc would make one for each field.
template <typename Entry>
BLOCKCRS_HOST_DEVICE Entry Whole(const Entry& entry) {
#ifdef __CUDA_ARCH__
  static_assert(sizeof(Entry) == 8 && alignof(Entry) == 8);
  uint64_t bits = *reinterpret_cast<const uint64_t*>(&entry);
  asm("" : "+l"(bits));
  Entry copy;
  memcpy(&copy, &bits, sizeof(bits));
  return copy;
#else
  return entry;
#endif
}

struct alignas(16) ValuePair {
  double upper;
  double lower;
};

// A number for each column of an E block.
struct alignas(16) EColumn {
  BLOCKCRS_HOST_DEVICE double& operator[](int k) { return entries[k]; }

  double entries[kWidestTrack];
};
static_assert(sizeof(EColumn) == 32);

struct alignas(8) TrackEntry {
  BLOCKCRS_HOST_DEVICE int first_column() const {
    return column_and_width >> 3;
  }
  BLOCKCRS_HOST_DEVICE int width() const { return column_and_width & 7; }

  uint16_t first_slice;
  uint16_t end_slice;
  uint16_t first_root_entry;
  uint16_t column_and_width;
};

struct alignas(4) SliceEntry {
  uint16_t first_cell;
  uint16_t track;  // Or the number of tracks, for none.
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

// A few of the tile's cells in one F block. It adds to one of its band's
// partial sums.
struct alignas(8) StripEntry {
  uint16_t first_cell;
  uint8_t num_cells;
  uint8_t width;
  int32_t
      partial;  // Where that is; inverted if the band adds to it first here.
};

struct alignas(4) StripCell {
  uint16_t first_pair;
  uint16_t slice;
};

// Says whose 32 neighbouring columns, of cells or of strips, are.
struct alignas(8) Guide {
  struct Place {
    int owner;
    int column;  // Within it.
  };

  BLOCKCRS_HOST_DEVICE static Place Find(const Guide* guides, uint32_t i) {
    const Guide guide = Whole(guides[i / 32]);
    const uint32_t starts = guide.starts << (31 - i % 32);
    return {guide.first_owner + CountBits(starts),
            starts != 0 ? 31 - HighestBit(starts)
                        : guide.first_column + static_cast<int>(i % 32)};
  }

  uint16_t first_owner;
  uint16_t first_column;
  uint32_t starts;  // A bit for each later one that is its owner's first.
};

// What follows the header, in this order. The tables come from the plan.
enum TrackPart : uint8_t {
  kTrackEntries,
  kSliceEntries,  // And one more.
  kSliceCells,
  kCellHeights,   // Of their row blocks, if cells are column-major.
  kCellColumns,   // Each F cell's first, in F.
  kStripEntries,  // Those with the most cells first, to keep a warp together.
  kStripCells,
  kCellGuides,
  kStripGuides,
  kNumTrackTables,
  kPairs = kNumTrackTables,
  kSliceVector,  // A pair for each slice.
  kTrackShares,  // An EColumn for each track in each warp of slices.
  kRoots,
  kNumTrackParts
};

struct alignas(16) TrackHeader {
  // The most that a tile takes beyond what each thing in it does.
  static constexpr int kSlackBytes = 384;

  BLOCKCRS_HOST_DEVICE void PlaceParts(bool column_major) {
    const int f_cells = num_cells - num_e_slices;
    const int bytes[kNumTrackParts] = {8 * num_tracks,
                                       4 * (num_slices + 1),
                                       8 * num_cells,
                                       column_major ? 4 * num_cells : 0,
                                       4 * f_cells,
                                       8 * num_strips,
                                       4 * f_cells,
                                       8 * CeilDiv<int>(num_pairs, 32),
                                       8 * CeilDiv<int>(num_strip_columns, 32),
                                       16 * num_pairs,
                                       16 * num_slices,
                                       32 * (num_tracks + num_e_slices / 32),
                                       8 * num_root_entries};
    start[0] = sizeof(TrackHeader) / 16;
    for (int k = 0; k < kNumTrackParts; ++k)
      start[k + 1] = start[k] + CeilDiv(bytes[k], 16);
  }
  BLOCKCRS_HOST_DEVICE int BytesBefore(TrackPart part) const {
    return 16 * start[part];
  }

  uint16_t start[kNumTrackParts + 1];
  uint16_t num_tracks;
  uint16_t num_slices;
  uint16_t num_e_slices;
  uint16_t num_cells;
  uint16_t num_pairs;
  uint16_t num_root_entries;
  uint16_t num_strips;
  uint16_t num_strip_columns;

  // Where it starts among all.
  alignas(16) int64_t first_root_entry;
  int32_t first_e_column;
  int32_t first_slice;
  int32_t first_strip;
};

// A header and what follows it: in the plan, or in a team's memory.
struct TrackTile {
  // Read field by field, the header would take as many loads as the values.
  BLOCKCRS_HOST_DEVICE explicit TrackTile(char* at) : memory(at) {
    BLOCKCRS_UNROLL
    for (size_t i = 0; i < sizeof(header); i += 16)
      CopyVector(reinterpret_cast<char*>(&header) + i, memory + i);
  }

  template <typename T>
  BLOCKCRS_HOST_DEVICE T* part(TrackPart which) const {
    return reinterpret_cast<T*>(memory + header.BytesBefore(which));
  }

  char* memory;
  TrackHeader header;
};

// Where the plan has a tile. One that is too large for a team's memory has room
// there for all its parts, and is worked on in place.
struct alignas(16) TilePlace {
  int64_t first_byte;
  int32_t table_bytes;  // With the header.
  bool in_place;
  // If each slice is a point and a camera of one width, that width. Otherwise
  // 0.
  uint8_t camera_width;
  // If all slices have cells of the same widths, the columns and the cells of
  // one. Otherwise the former is 0.
  uint8_t slice_columns;
  uint8_t slice_cells;
};

// What only the diagonal blocks need to know of a strip.
struct StripTarget {
  int32_t first_column;  // Of its F block.
  int32_t nth;           // Of that block's partial sums.
  // All of the tile's cells in that block, which are neighbours.
  uint16_t first_cell;
  uint16_t end_cell;
};

// Kernels take it by value.
struct Bands {
  int32_t count;
  int32_t tiles_each;  // Room for so many.
  int32_t tile_bytes;
  bool column_major;
  const int32_t* num_tiles;  // For each band.
  const TilePlace* places;
  char* bytes;
  // For each slice: its first row in J, inverted if that is its only one.
  const int64_t* slice_rows;
  const StripTarget* strip_targets;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACK_TILE_CUH_
