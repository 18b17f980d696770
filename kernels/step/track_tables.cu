#include <algorithm>

#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/step/band_plan.cuh"

namespace blockcrs::internal {
namespace {

// Of the key that sorts the strips by tile, and by falling number of cells.
constexpr int kSizeBits = 4;

// Each of a tile's tables is written by `lanes` threads.
struct Writer {
  BLOCKCRS_HOST_DEVICE int32_t FirstStrip(int64_t t) const {
    return LowerBound(sorted_keys, 0, all.num_strips, t << kSizeBits);
  }
  BLOCKCRS_HOST_DEVICE int32_t StripWidth(int32_t k) const {
    return all.tracks.p.Width(all.tracks.e.count + all.BlockOf(k));
  }

  BLOCKCRS_HOST_DEVICE TrackHeader HeaderOf(int32_t t) const {
    const Mark begin = all.tracks.Before(all.first_unit[t]);
    const Mark end = all.tracks.Before(all.first_unit[t + 1]);
    const int32_t e_slices = all.tracks.num_e_slices;
    const int32_t strip = FirstStrip(t);
    const int32_t end_strip = FirstStrip(t + 1);
    TrackHeader header = {
        begin.root_entry,
        begin.e_column,
        begin.slice,
        strip,
        end.track - begin.track,
        end.slice - begin.slice,
        std::min(end.slice, e_slices) - std::min(begin.slice, e_slices),
        end.f_cell - begin.f_cell,
        end.e_pair - begin.e_pair,
        (end.e_pair - begin.e_pair) + (end.f_pair - begin.f_pair),
        end.e_column - begin.e_column,
        static_cast<int32_t>(end.root_entry - begin.root_entry),
        end_strip - strip,
        columns_before[end_strip] - columns_before[strip]};
    header.PlaceParts(bands.column_major);
    return header;
  }

  BLOCKCRS_HOST_DEVICE void WriteTrack(TrackTile tile, const Mark& begin,
                                       int i) const {
    const Mark mark = all.tracks.Before(begin.track + i);
    tile.part<TrackEntry>(kTrackEntries)[i] = {
        static_cast<uint16_t>(mark.slice - begin.slice),
        static_cast<uint16_t>(mark.e_column - begin.e_column),
        static_cast<uint16_t>(mark.root_entry - begin.root_entry),
        static_cast<uint16_t>(
            i < tile.header().num_tracks ? all.tracks.p.Width(mark.track) : 0)};
  }

  BLOCKCRS_HOST_DEVICE void WriteSlice(TrackTile tile, const Mark& begin,
                                       int i) const {
    const Tracks& tracks = all.tracks;
    const Pattern& p = tracks.p;
    const TrackHeader& header = tile.header();
    const int32_t s = begin.slice + i;
    const int first = tracks.f_cells_before[s] - begin.f_cell;
    const bool in_e = i < header.num_e_slices;
    tile.part<SliceEntry>(kSliceEntries)[i] = {
        static_cast<uint16_t>(first),
        static_cast<uint16_t>(in_e ? tracks.track_of[s] - begin.track : 0)};
    if (i == header.num_slices) return;

    const Slice slice = tracks.slices[s];
    const int32_t height = p.Height(slice.row_block);
    const bool one_row = slice.first_row + 1 == height;
    const int64_t row = p.row_start[slice.row_block] + slice.first_row;
    slice_rows[s] = one_row ? ~row : row;
    const auto put = [&](int index, int32_t cell, int pair) {
      const int32_t width = p.CellWidth(cell);
      tile.part<SliceCell>(kSliceCells)[index] = {
          p.position[cell] +
              int64_t{slice.first_row} * (p.column_major ? 1 : width),
          static_cast<uint32_t>(pair), static_cast<uint32_t>(width), one_row};
      if (p.column_major) tile.part<int32_t>(kCellHeights)[index] = height;
    };
    int32_t cell = tracks.FirstFCell(s);
    if (in_e) put(i, cell - 1, tracks.e_pairs_before[s] - begin.e_pair);
    for (int c = first; cell < p.first_cell[slice.row_block + 1]; ++c, ++cell) {
      put(header.num_e_slices + c, cell,
          header.num_e_pairs +
              (all.first_f_pair[begin.f_cell + c] - begin.f_pair));
      tile.part<int32_t>(kCellColumns)[c] = static_cast<int32_t>(
          p.first_column[cell] - p.col_start[tracks.e.count]);
    }
  }

  BLOCKCRS_HOST_DEVICE void WriteStrip(TrackTile tile, const Mark& begin,
                                       int i) const {
    const TrackHeader& header = tile.header();
    const int32_t place = header.first_strip + i;
    const int first_cell = cells_before[place] - begin.f_cell;
    StripEntry& entry = tile.part<StripEntry>(kStripEntries)[i];
    entry = {static_cast<uint16_t>(columns_before[place] -
                                   columns_before[header.first_strip]),
             static_cast<uint16_t>(first_cell), 0};
    if (i == header.num_strips) return;

    const int32_t k = strip_order[place];
    const int32_t b = all.BlockOf(k);
    const int32_t* before = all.partials_before + all.first_in_band[k];
    const int32_t turn = k - all.first_in_band[k];
    const int32_t in_band = before[1] - before[0];
    const int32_t nth = before[0] - all.first_partial[b] + turn % in_band;
    const auto partial = static_cast<int32_t>(all.partials_start[b] +
                                              int64_t{nth} * StripWidth(k));
    entry.partial = turn < in_band ? ~partial : partial;
    strip_targets[place] = {static_cast<int32_t>(all.f.col_start[b]), nth};
    for (int j = 0; j < all.strips.Size(k); ++j) {
      const int32_t c = all.strips.Cell(all.strips.first[k] + j);
      tile.part<StripCell>(kStripCells)[first_cell + j] = {
          static_cast<uint16_t>(header.num_e_pairs +
                                (all.first_f_pair[c] - begin.f_pair)),
          static_cast<uint16_t>(all.slice_of[c] - begin.slice)};
    }
  }

  // start(k) is the first item of each of `owners`.
  template <typename Start>
  BLOCKCRS_HOST_DEVICE void WriteGuides(Guide* guides, int items, int owners,
                                        int lane, Start start) const {
    struct Starts {
      BLOCKCRS_HOST_DEVICE int operator[](int k) const { return of(k); }
      Start of;
    };
    for (int first = 32 * lane; first < items; first += 32 * lanes) {
      Guide guide = {FindInterval(Starts{start}, 0, owners, first), 0};
      for (int k = guide.first + 1; k < owners && start(k) < first + 32; ++k)
        guide.starts |= 1U << (start(k) - first);
      guides[first / 32] = guide;
    }
  }

  // Each step reads what the one before it wrote.
  enum Step : uint8_t { kHeader, kEntries, kGuides };

  BLOCKCRS_HOST_DEVICE void operator()(int64_t thread) const {
    const auto t = static_cast<int32_t>(thread / lanes);
    const auto lane = static_cast<int>(thread % lanes);
    if (all.first_unit[t] == all.first_unit[t + 1]) {
      if (step == kHeader) places[t] = {};
      return;
    }
    const TrackTile tile = {bands.bytes + bytes_before[t]};
    const TrackHeader& header = tile.header();
    if (step == kHeader) {
      *reinterpret_cast<TrackHeader*>(tile.memory) = headers[t];
      places[t] = {bytes_before[t], header.at[kNumTrackTables],
                   header.at[kNumTrackParts] > bands.tile_bytes};
    } else if (step == kEntries) {
      const Mark begin = all.tracks.Before(all.first_unit[t]);
      for (int i = lane; i <= header.num_tracks; i += lanes)
        WriteTrack(tile, begin, i);
      for (int i = lane; i <= header.num_slices; i += lanes)
        WriteSlice(tile, begin, i);
      for (int i = lane; i <= header.num_strips; i += lanes)
        WriteStrip(tile, begin, i);
    } else {
      const SliceCell* cells = tile.part<SliceCell>(kSliceCells);
      const StripEntry* strips = tile.part<StripEntry>(kStripEntries);
      WriteGuides(tile.part<Guide>(kPairGuides), header.num_pairs,
                  header.num_e_slices + header.num_f_cells, lane,
                  [=](int k) { return cells[k].first_pair(); });
      WriteGuides(tile.part<Guide>(kColumnGuides), header.num_strip_columns,
                  header.num_strips, lane,
                  [=](int k) -> int { return strips[k].first_column; });
    }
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
  Step step;
  int lanes;
};

Sorted SortStrips(const Context& context, TileContents all) {
  return SortBy(context, all.num_strips, BitsFor(all.num_tiles) + kSizeBits,
                [=] BLOCKCRS_HOST_DEVICE(int32_t k) {
                  return ((all.TileOf(k) + int64_t{1}) << kSizeBits) -
                         std::min(all.strips.Size(k), 1 << kSizeBits);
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
        const int32_t* at = (w.headers[t] = w.HeaderOf(t)).at;
        w.bytes_before[t] =
            at[at[kNumTrackParts] > w.bands.tile_bytes ? kNumTrackParts
                                                       : kNumTrackTables];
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
  for (const Writer::Step step :
       {Writer::kHeader, Writer::kEntries, Writer::kGuides}) {
    writer.step = step;
    writer.lanes =
        context.is_cuda() && step != Writer::kHeader ? kLoopThreads : 1;
    ForEach(context, "WriteTrackTables", tiles * writer.lanes, writer,
            static_cast<double>(bytes_.size()) / tiles);
  }
}

}  // namespace blockcrs::internal
