#include <algorithm>
#include <utility>

#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/step/band_plan.cuh"

namespace blockcrs::internal {
namespace {

// Bands get equal shares, and each fills its tiles in turn. Any two neighbours
// then overflow one tile, which bounds their number.
Buffer<int32_t> CutTiles(const Context& context, Tracks tracks, Bands& bands,
                         int32_t* num_tiles) {
  const int32_t count = bands.count;
  const int64_t share = CeilDiv<int64_t>(tracks.bytes, count);
  const int64_t room = bands.tile_bytes - TrackHeader::kSlackBytes;
  const auto each = static_cast<int32_t>(2 * share / room + 2);
  bands.tiles_each = each;
  bands.num_tiles = num_tiles;
  Buffer<int32_t> buffer(context, int64_t{count} * each + 1);
  int32_t* first_unit = buffer.data();
  ForEach(
      context, "CutTrackTiles", count,
      [=] BLOCKCRS_HOST_DEVICE(int32_t band) {
        const int64_t* before = tracks.bytes_before;
        int32_t unit = LowerBound(before, 0, tracks.num_units, band * share);
        const int32_t end =
            LowerBound(before, unit, tracks.num_units, (band + 1) * share);
        num_tiles[band] = 0;
        for (int32_t t = band * each; t < (band + 1) * each; ++t) {
          first_unit[t] = unit;
          if (unit == end) continue;
          ++num_tiles[band];
          const int32_t last = unit + std::min<int64_t>(end - unit, room / 20);
          unit =
              LowerBound(before, unit + 2, last + 1, before[unit] + room + 1) -
              1;
        }
        if (band + 1 == count) first_unit[int64_t{count} * each] = end;
      },
      100.0 * each);
  return buffer;
}

// Returns the cells by F block.
Buffer<int32_t> SortCells(const Context& context, TileContents all) {
  const Tracks tracks = all.tracks;
  Buffer<int32_t> buffer(context, int64_t{2} * tracks.num_f_cells);
  int32_t* block = buffer.data();
  int32_t* tile_of = block + tracks.num_f_cells;
  ForEach(
      context, "ListSliceCells", tracks.num_slices,
      [=] BLOCKCRS_HOST_DEVICE(int32_t s) {
        const int32_t unit =
            tracks.track_of[s] + std::max(s - tracks.num_e_slices, 0);
        const int32_t tile =
            FindIntervalNear(all.first_unit, 0, all.num_tiles, unit,
                             static_cast<double>(s) / tracks.num_slices);
        int32_t pair = tracks.f_pairs_before[s];
        for (int32_t c = tracks.f_cells_before[s], cell = tracks.FirstFCell(s);
             c < tracks.f_cells_before[s + 1]; ++c, ++cell) {
          block[c] = tracks.p.col_block[cell] - tracks.e.count;
          all.slice_of[c] = s;
          tile_of[c] = tile;
          all.first_f_pair[c] = pair;
          pair += tracks.p.CellWidth(cell);
        }
      },
      30);
  Sorted sorted =
      SortBy(context, tracks.num_f_cells, BitsFor(all.f.count),
             [=] BLOCKCRS_HOST_DEVICE(int32_t c) { return block[c]; });
  const int32_t* blocks = sorted.keys.data<int32_t>();
  const int32_t* order = sorted.order.data();
  ForEach(context, "KeySliceCells", tracks.num_f_cells + 1,
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            all.partials_before[i] = 0;
            if (i < tracks.num_f_cells)
              all.key[i] =
                  int64_t{blocks[i]} * all.num_tiles + tile_of[order[i]];
          });
  return std::move(sorted.order);
}

Clustering FindStrips(const Context& context, TileContents all,
                      const int32_t* order) {
  return {context, order, all.tracks.num_f_cells,
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            if (all.key[i - 1] != all.key[i]) return true;
            const TileContents::Pile pile = all.PileAt(i);
            return (i - pile.begin) * pile.num_strips() %
                       (pile.end - pile.begin) <
                   pile.num_strips();
          }};
}

void CountPartials(const Context& context, TileContents all,
                   int32_t tiles_each) {
  const int32_t count = all.num_strips;
  ForEach(
      context, "CountBandPartials", count,
      [=] BLOCKCRS_HOST_DEVICE(int32_t k) {
        const int32_t i = all.strips.first[k];
        const int64_t band_key = all.key[i] - all.key[i] % tiles_each;
        all.first_in_band[k] =
            all.strips.before[LowerBoundNear(all.key, 0, i, band_key, 1)];
        RaiseTo(all.partials_before + all.first_in_band[k],
                all.PileAt(i).num_strips());
      },
      40);
  ExclusiveSum(context, {all.partials_before, count + 1});
  ForEach(
      context, "FindBlockPartials", all.f.count + 1,
      [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
        all.first_partial[b] = all.partials_before[all.strips.before[LowerBound(
            all.key, 0, all.tracks.num_f_cells, int64_t{b} * all.num_tiles)]];
      },
      50);
}

// For each F block or, if `by_row`, for each row of one.
struct GroupOf {
  BLOCKCRS_HOST_DEVICE PartialGroup operator()(int64_t i) const {
    const int32_t b = by_row ? f.block_of[i] : static_cast<int32_t>(i);
    const int32_t count = first_partial[b + 1] - first_partial[b];
    const auto width =
        static_cast<int32_t>(f.col_start[b + 1] - f.col_start[b]);
    if (!by_row) return {f.col_start[b], count, width};
    const auto row = static_cast<int32_t>(i - f.col_start[b]);
    return {f.start[b] + int64_t{row} * width, count, row + 1};
  }

  Squares f;
  const int32_t* first_partial;
  bool by_row;
};

}  // namespace

BandPlan::BandPlan(const Tracks& tracks, const SquareBlocks& f_blocks,
                   const BandRules& rules)
    : bands{static_cast<int32_t>(std::clamp<int64_t>(
                tracks.bytes / rules.least_band_bytes, 1, rules.most_bands)),
            0, rules.tile_bytes, tracks.p.column_major} {
  const Context& context = f_blocks.context();
  num_tiles = {context, bands.count};
  const Buffer<int32_t> first_unit =
      CutTiles(context, tracks, bands, num_tiles.data());
  TileContents all = {tracks, f_blocks.squares(),
                      bands.count * bands.tiles_each, first_unit.data()};
  const int64_t cells = tracks.num_f_cells;
  Buffer<int64_t> keys(context, cells);
  Buffer<int32_t> counts(context, 4 * cells + 1 + all.f.count + 1);
  all.key = keys.data();
  all.slice_of = counts.data();
  all.first_f_pair = all.slice_of + cells;
  all.first_in_band = all.first_f_pair + cells;
  all.partials_before = all.first_in_band + cells;
  all.first_partial = all.partials_before + cells + 1;

  const Buffer<int32_t> by_block = SortCells(context, all);
  const Clustering strips = FindStrips(context, all, by_block.data());
  all.strips = strips.clusters();
  all.num_strips = Read(context, all.strips.before + cells);
  CountPartials(context, all, bands.tiles_each);
  const Buffer<int64_t> starts = vector_partials.Plan(
      context, all.f.count, GroupOf{all.f, all.first_partial, false});
  all.partials_start = starts.data();
  tables.Write(context, all, bands);

  const Buffer<int64_t> row_starts = block_partials.Plan(
      context, f_blocks.num_cols(), GroupOf{all.f, all.first_partial, true});
  block_row_starts =
      ToBuffer(context, row_starts.span().subspan(0, f_blocks.num_cols()));
}

}  // namespace blockcrs::internal
