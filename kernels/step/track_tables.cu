#include <algorithm>

#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/step/band_plan.cuh"

namespace blockcrs::internal {
namespace {

// Of the key that sorts the strips by tile, and by falling number of cells.
constexpr int kSizeBits = 3;
static_assert(kCellsPerPartial <= 1 << kSizeBits);

BLOCKCRS_HOST_DEVICE uint16_t Short(int64_t number) {
  return static_cast<uint16_t>(number);
}

// Notes that `owner` has `width` columns from `first` on. Guides start as
// zeros.
BLOCKCRS_HOST_DEVICE void Claim(Guide* guides, int owner, int first,
                                int width) {
  Guide& last = guides[(first + width - 1) / 32];
  const int column = (first + width - 1) / 32 * 32 - first;
  if (column >= 0) {
    last.first_owner = Short(owner);
    last.first_column = Short(column);
  }
  if (first % 32 == 0) return;
#ifdef __CUDA_ARCH__
  atomicOr(&guides[first / 32].starts, 1U << first % 32);
#else
  guides[first / 32].starts |= 1U << first % 32;
#endif
}

// Each tile is written by `lanes` threads, which on the host is one.
struct Writer {
  BLOCKCRS_HOST_DEVICE int32_t FirstStrip(int64_t t) const {
    return LowerBound(sorted_keys, 0, all.num_strips, t << kSizeBits);
  }
  BLOCKCRS_HOST_DEVICE int32_t StripWidth(int32_t k) const {
    return all.tracks.p.Width(all.tracks.e.count +
                              all.BlockAt(all.strips.first[k]));
  }

  BLOCKCRS_HOST_DEVICE TrackHeader HeaderOf(int32_t t) const {
    const Mark begin = all.tracks.Before(all.first_unit[t]);
    const Mark end = all.tracks.Before(all.first_unit[t + 1]);
    const int32_t all_e_slices = all.tracks.num_e_slices;
    const int32_t e_slices =
        std::min(end.slice, all_e_slices) - std::min(begin.slice, all_e_slices);
    const int32_t strip = FirstStrip(t);
    const int32_t end_strip = FirstStrip(t + 1);
    TrackHeader header = {
        {},
        Short(end.track - begin.track),
        Short(end.slice - begin.slice),
        Short(e_slices),
        Short(end.f_cell - begin.f_cell + e_slices),
        Short((end.e_pair - begin.e_pair) + (end.f_pair - begin.f_pair)),
        Short(end.root_entry - begin.root_entry),
        Short(end_strip - strip),
        Short(columns_before[end_strip] - columns_before[strip]),
        begin.root_entry,
        begin.e_column,
        begin.slice,
        strip};
    header.PlaceParts(bands.column_major);
    return header;
  }

  // Where an F cell's pairs lie in its tile.
  BLOCKCRS_HOST_DEVICE int FPair(const TrackTile& tile, const Mark& begin,
                                 int32_t c) const {
    const int32_t end = begin.slice + tile.header.num_slices;
    return (all.tracks.e_pairs_before[end] - begin.e_pair) +
           (all.first_f_pair[c] - begin.f_pair);
  }

  BLOCKCRS_HOST_DEVICE void WriteTrack(const TrackTile& tile, const Mark& begin,
                                       int i, TilePlace& place) const {
    const Mark mark = all.tracks.Before(begin.track + i);
    const int width = all.tracks.p.Width(mark.track);
    if (width != kPointWidth) place.camera_width = 0;
    tile.part<TrackEntry>(kTrackEntries)[i] = {
        Short(mark.slice - begin.slice),
        Short(all.tracks.first_slice[mark.track + 1] - begin.slice),
        Short(mark.root_entry - begin.root_entry),
        Short((mark.e_column - begin.e_column) << 3 | width)};
  }

  BLOCKCRS_HOST_DEVICE void WriteSlice(const TrackTile& tile, const Mark& begin,
                                       int i, TilePlace& place) const {
    const Tracks& tracks = all.tracks;
    const Pattern& p = tracks.p;
    const int32_t s = begin.slice + i;
    const bool in_e = i < tile.header.num_e_slices;
    int32_t f_cell = tracks.f_cells_before[s];
    int index =
        f_cell - begin.f_cell + std::min<int>(i, tile.header.num_e_slices);
    tile.part<SliceEntry>(kSliceEntries)[i] = {
        Short(index), Short(in_e ? tracks.track_of[s] - begin.track
                                 : tile.header.num_tracks)};
    if (i == tile.header.num_slices) return;

    const Slice slice = tracks.slices[s];
    const int32_t height = p.Height(slice.row_block);
    const bool one_row = slice.first_row + 1 == height;
    const int64_t row = p.row_start[slice.row_block] + slice.first_row;
    slice_rows[s] = one_row ? ~row : row;
    const int e_pair = tracks.e_pairs_before[s] - begin.e_pair;
    int column = e_pair + (tracks.f_pairs_before[s] - begin.f_pair);
    const auto put = [&](int32_t cell, int pair) {
      const int32_t width = p.CellWidth(cell);
      tile.part<SliceCell>(kSliceCells)[index] = {
          p.position[cell] +
              int64_t{slice.first_row} * (p.column_major ? 1 : width),
          Short(pair), Short(width), one_row};
      if (p.column_major) tile.part<int32_t>(kCellHeights)[index] = height;
      Claim(tile.part<Guide>(kCellGuides), index++, column, width);
      column += width;
    };
    int32_t cell = p.first_cell[slice.row_block];
    if (!in_e || p.first_cell[slice.row_block + 1] != cell + 2 ||
        p.CellWidth(cell) != kPointWidth ||
        p.CellWidth(cell + 1) != place.camera_width)
      place.camera_width = 0;
    if (!p.AreAlike(slice.row_block, tracks.slices[begin.slice].row_block))
      place.slice_columns = 0;
    if (in_e) put(cell++, e_pair);
    for (; cell < p.first_cell[slice.row_block + 1]; ++cell, ++f_cell) {
      put(cell, FPair(tile, begin, f_cell));
      tile.part<int32_t>(kCellColumns)[f_cell - begin.f_cell] =
          static_cast<int32_t>(p.first_column[cell] -
                               p.col_start[tracks.e.count]);
    }
  }

  BLOCKCRS_HOST_DEVICE void WriteStrip(const TrackTile& tile, const Mark& begin,
                                       int i) const {
    const int32_t place = tile.header.first_strip + i;
    const int first_cell = cells_before[place] - begin.f_cell;
    const int32_t k = strip_order[place];
    const int32_t first = all.strips.first[k];
    const int32_t b = all.BlockAt(first);
    const int32_t width = StripWidth(k);
    const int32_t* before = all.partials_before + all.first_in_band[k];
    const int32_t turn = k - all.first_in_band[k];
    const int32_t in_band = before[1] - before[0];
    const int32_t nth = before[0] - all.first_partial[b] + turn % in_band;
    const auto partial =
        static_cast<int32_t>(all.partials_start[b] + int64_t{nth} * width);
    tile.part<StripEntry>(kStripEntries)[i] = {
        Short(first_cell), static_cast<uint8_t>(all.strips.Size(k)),
        static_cast<uint8_t>(width), turn < in_band ? ~partial : partial};
    Claim(tile.part<Guide>(kStripGuides), i,
          columns_before[place] - columns_before[tile.header.first_strip],
          width);
    const TileContents::Pile pile = all.PileAt(first);
    strip_targets[place] = {static_cast<int32_t>(all.f.col_start[b]), nth,
                            Short(first_cell + (pile.begin - first)),
                            Short(first_cell + (pile.end - first))};
    for (int j = 0; j < all.strips.Size(k); ++j) {
      const int32_t c = all.strips.Cell(first + j);
      tile.part<StripCell>(kStripCells)[first_cell + j] = {
          Short(FPair(tile, begin, c)), Short(all.slice_of[c] - begin.slice)};
    }
  }

  BLOCKCRS_HOST_DEVICE void Begin(int32_t t, int lane) const {
    char* memory = bands.bytes + bytes_before[t];
    const TrackHeader& header = headers[t];
    for (int i = header.BytesBefore(kCellGuides) + 8 * lane;
         i < header.BytesBefore(kNumTrackTables); i += 8 * lanes)
      *reinterpret_cast<Guide*>(memory + i) = {};
    if (lane > 0) return;
    *reinterpret_cast<TrackHeader*>(memory) = header;
    places[t] = {bytes_before[t], header.BytesBefore(kNumTrackTables),
                 header.BytesBefore(kNumTrackParts) > bands.tile_bytes};
    if (header.num_slices == 0 ||
        header.num_pairs / header.num_slices > UINT8_MAX)
      return;
    // Guesses, which any track or slice that differs withdraws.
    TilePlace& place = places[t];
    place.slice_columns =
        static_cast<uint8_t>(header.num_pairs / header.num_slices);
    place.slice_cells =
        static_cast<uint8_t>(header.num_cells / header.num_slices);
    place.camera_width =
        static_cast<uint8_t>(place.slice_columns - kPointWidth);
  }

  BLOCKCRS_HOST_DEVICE void operator()(int64_t thread) const {
    const auto t = static_cast<int32_t>(thread / lanes);
    const auto lane = static_cast<int>(thread % lanes);
    if (all.first_unit[t] == all.first_unit[t + 1]) return;
    if (!begun) return Begin(t, lane);
    const TrackTile tile(bands.bytes + bytes_before[t]);
    const Mark begin = all.tracks.Before(all.first_unit[t]);
    for (int i = lane; i < tile.header.num_tracks; i += lanes)
      WriteTrack(tile, begin, i, places[t]);
    for (int i = lane; i <= tile.header.num_slices; i += lanes)
      WriteSlice(tile, begin, i, places[t]);
    for (int i = lane; i < tile.header.num_strips; i += lanes)
      WriteStrip(tile, begin, i);
  }

  TileContents all;
  Bands bands;
  // For each place in the order of the strips in the tables; the scans have one
  // more.
  IndexSpan sorted_keys;
  const int32_t* strip_order;
  int32_t* columns_before;
  int32_t* cells_before;
  // For each tile.
  TrackHeader* headers;
  int64_t* bytes_before;
  TilePlace* places;

  int64_t* slice_rows;
  StripTarget* strip_targets;
  int lanes;
  bool begun;
};

// The strips of a pile have one key, and so stay neighbours.
Sorted SortStrips(const Context& context, TileContents all) {
  return SortBy(context, all.num_strips, BitsFor(all.num_tiles) + kSizeBits,
                [=] BLOCKCRS_HOST_DEVICE(int32_t k) {
                  const TileContents::Pile pile =
                      all.PileAt(all.strips.first[k]);
                  return ((all.TileAt(pile.begin) + int64_t{1}) << kSizeBits) -
                         CeilDiv(pile.end - pile.begin, pile.num_strips());
                });
}

// Returns the bytes of all the tiles.
int64_t MeasureTiles(const Context& context, Writer w) {
  const int32_t strips = w.all.num_strips;
  const int32_t tiles = w.all.num_tiles;
  ForEach(
      context, "MeasureStrips", strips + 1,
      [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
        w.columns_before[i] = i < strips ? w.StripWidth(w.strip_order[i]) : 0;
        w.cells_before[i] =
            i < strips ? w.all.strips.Size(w.strip_order[i]) : 0;
      },
      10);
  ExclusiveSum(context, {w.columns_before, strips + 1});
  ExclusiveSum(context, {w.cells_before, strips + 1});
  ForEach(
      context, "MeasureTrackTiles", tiles + 1,
      [=] BLOCKCRS_HOST_DEVICE(int32_t t) {
        w.bytes_before[t] = 0;
        if (t == tiles || w.all.first_unit[t] == w.all.first_unit[t + 1])
          return;
        const TrackHeader& header = w.headers[t] = w.HeaderOf(t);
        const int whole = header.BytesBefore(kNumTrackParts);
        w.bytes_before[t] = int64_t{kLineBytes} *
                            CeilDiv(whole > w.bands.tile_bytes
                                        ? whole
                                        : header.BytesBefore(kNumTrackTables),
                                    +kLineBytes);
      },
      300);
  ExclusiveSum(context, {w.bytes_before, tiles + 1});
  return Read(context, w.bytes_before + tiles);
}

}  // namespace

void TrackTables::Write(const Context& context, const TileContents& contents,
                        Bands& bands) {
  const int64_t strips = contents.num_strips;
  const int64_t tiles = contents.num_tiles;
  const Sorted sorted = SortStrips(context, contents);
  Buffer<int32_t> counts(context, 2 * (strips + 1));
  Buffer<TrackHeader> headers(context, tiles);
  Buffer<int64_t> bytes_before(context, tiles + 1);
  places_ = {context, tiles};
  slice_rows_ = {context, contents.tracks.num_slices};
  strip_targets_ = {context, strips};
  Writer writer = {contents,
                   bands,
                   sorted.keys.span(),
                   sorted.order.data(),
                   counts.data(),
                   counts.data() + strips + 1,
                   headers.data(),
                   bytes_before.data(),
                   places_.data(),
                   slice_rows_.data(),
                   strip_targets_.data()};
  bytes_ = {context, MeasureTiles(context, writer)};
  bands.places = places_.data();
  bands.bytes = bytes_.data();
  bands.slice_rows = slice_rows_.data();
  bands.strip_targets = strip_targets_.data();
  writer.bands = bands;
  writer.lanes = context.is_cuda() ? kLoopThreads : 1;
  for (const bool begun : {false, true}) {
    writer.begun = begun;
    ForEach(context, "WriteTrackTables", tiles * writer.lanes, writer,
            static_cast<double>(bytes_.size()) / tiles);
  }
}

}  // namespace blockcrs::internal
