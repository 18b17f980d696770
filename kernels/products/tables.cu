#include <algorithm>

#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/products/plan.cuh"

namespace blockcrs::internal {
namespace {

// The values by which a stretch may be moved, so that it has the phase of its
// source in 16 bytes, or in a line of the cache, whatever the scalar type.
BLOCKCRS_HOST_DEVICE int SlackFor(int64_t length) {
  return length >= 512 ? kLineBytes / 4 - 1 : length >= 32 ? 3 : 0;
}

// No field of the tables can overflow: a tile is at most a row block or a cell
// larger than the rules say, and the matrix and rows of a split one at its
// start. See RowBytes for what each thing is reckoned at. Slack adds up to 9%.
constexpr int kMostReckoned =
    kProductTileBytes + kWholeRowBytes + 8 * kDicedHeight * (kDicedHeight + 2);
static_assert(kMostReckoned * 109 / 100 + 2 * kLineBytes <= kLargestTileBytes);
static_assert(kLargestTileBytes / 8 < 1 << 14 && kMostReckoned / 10 < 1 << 13);
static_assert(kMostReckoned / 18 < 1 << 12 && kMostReckoned / 62 < 1 << 11);

constexpr int kFewestStretchLanes = 4;

// The tables as they are being written, and the scans that place things in
// them. A stretch is counted at its first cell.
struct Builder {
  BLOCKCRS_HOST_DEVICE int32_t Height(int32_t c) const {
    return p.Height(p.row_block[c]);
  }
  BLOCKCRS_HOST_DEVICE int32_t LineLength(int32_t c) const {
    return p.column_major ? Height(c) : p.CellWidth(c);
  }
  BLOCKCRS_HOST_DEVICE int64_t End(int32_t c) const {
    return p.position[c] + int64_t{Height(c)} * p.CellWidth(c);
  }
  BLOCKCRS_HOST_DEVICE bool Strided(int32_t c) const {
    return stride != nullptr && stride[c] != LineLength(c) &&
           Height(c) * p.CellWidth(c) > LineLength(c);
  }
  BLOCKCRS_HOST_DEVICE int32_t Length(int32_t stretch) const {
    return static_cast<int32_t>(End(stretches.LastCell(stretch)) -
                                p.position[stretches.FirstCell(stretch)]);
  }
  // Where the stretch that begins with cell c lies among its tile's values.
  BLOCKCRS_HOST_DEVICE uint32_t FirstValue(int32_t c, int32_t tile_cell) const {
    const int64_t at = values_before[c] - values_before[tile_cell];
    return at + ((p.position[c] - at) & SlackFor(Length(stretches.of_cell[c])));
  }

  BLOCKCRS_HOST_DEVICE Stretch StretchAt(int32_t c, int32_t tile_cell) const {
    const bool strided = Strided(c);
    return {p.position[c] << 8 | (strided ? LineLength(c) : 0),
            strided ? stride[c] : 0,
            static_cast<uint16_t>(FirstValue(c, tile_cell)),
            static_cast<uint16_t>(Length(stretches.of_cell[c]))};
  }
  // The place of a tile's first strip.
  BLOCKCRS_HOST_DEVICE int32_t FirstStrip(int64_t t) const {
    return LowerBound<int32_t>(strip_keys, 0, strip_keys.size(),
                               t << Strips::kShapeBits);
  }

  Pattern p;
  const int32_t* stride;
  Tiles tiles;
  Clusters strips;
  StagedTiles::Extras extras;
  bool wide;
  Clusters stretches;
  // For each cell, and one more.
  MutableIndexSpan values_before;
  int32_t* stretches_before;
  // For each place in the order of the strips in the tables; the scans have one
  // more.
  IndexSpan strip_keys;
  const int32_t* strip_order;
  MutableIndexSpan columns_before;
  int32_t* strip_cells_before;
  int32_t* first_strip;  // For each tile.
};

Clustering FindStretches(const Context& context, Builder b,
                         const int32_t* order) {
  return {context, order, b.p.num_cells, [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            const int32_t last = order == nullptr ? i - 1 : order[i - 1];
            const int32_t c = order == nullptr ? i : order[i];
            return b.tiles.of_cell[last] != b.tiles.of_cell[c] ||
                   b.End(last) != b.p.position[c] || b.Strided(last) ||
                   b.Strided(c);
          }};
}

Buffer<int32_t> SortByPosition(const Layout& layout) {
  if (layout.ascending) return {};
  const IndexSpan position = layout.pattern.position;
  return SortBy(layout.context, position.size(), BitsFor(layout.values.size),
                [=] BLOCKCRS_HOST_DEVICE(int64_t c) { return position[c]; })
      .order;
}

void Count(const Context& context, Builder b) {
  const int32_t cells = b.p.num_cells;
  const int64_t strips = b.strip_keys.size();
  ForEach(
      context, "CountTileCells", cells + 1,
      [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
        const bool begins =
            i < cells && b.stretches.FirstCell(b.stretches.of_cell[i]) == i;
        const int32_t length = begins ? b.Length(b.stretches.of_cell[i]) : 0;
        b.values_before.Set(i, length + SlackFor(length));
        b.stretches_before[i] = begins;
        if (i > strips) return;
        b.columns_before.Set(
            i, i < strips ? b.p.CellWidth(b.strips.FirstCell(b.strip_order[i]))
                          : 0);
        b.strip_cells_before[i] =
            i < strips ? b.strips.Size(b.strip_order[i]) : 0;
      });
  ExclusiveSum(context, b.values_before);
  ExclusiveSum(context, {b.stretches_before, cells + 1});
  ExclusiveSum(context, b.columns_before);
  ExclusiveSum(context, {b.strip_cells_before, strips + 1});
}

// Threads share a row where the tile has few rows and they have many cells, and
// a stretch where there are few of those.
BLOCKCRS_HOST_DEVICE void ShareOut(TileHeader& tile, int cells) {
  uint8_t& bits = tile.row_lane_bits;
  while (bits < 5 && tile.num_rows * (2 << bits) <= kProductThreads &&
         tile.num_row_blocks * (2 << bits) <= cells)
    ++bits;
  for (int lanes = 2;
       lanes <= kFewestStretchLanes ||
       lanes * std::max<int>(tile.num_stretches, 1) <= kProductThreads;
       lanes *= 2)
    ++tile.stretch_lane_bits;
}

// Weights have no partial sums, and need no cells by row.
BLOCKCRS_HOST_DEVICE void PlaceTables(TileHeader& tile, int cells, bool wide,
                                      bool for_products) {
  const int indices = tile.num_strips * (wide ? 8 : 4);
  const int bytes[kNumTables] = {
      for_products ? 4 * cells : 0,
      4 * (tile.num_row_blocks + 1),
      tile.num_matrix_entries > 0 ? 2 * tile.num_row_blocks : 0,
      indices,
      4 * tile.num_strips,
      tile.num_stretches > TileHeader::kNearStretches ? 16 * tile.num_stretches
                                                      : 0,
      for_products ? indices : 0,
      4 * cells};
  for (int k = 0; k < kNumTables; ++k)
    tile.table_start[k + 1] = tile.table_start[k] + CeilDiv(bytes[k], 16);
}

struct Totals {
  int64_t table_bytes;
  StagedTiles::SharedSizes shared;
};

// Leaves out what TableWriter knows. `bytes_before` has room for each tile, and
// one more.
Totals WriteHeaders(const Context& context, Builder b, TileHeader* headers,
                    Span<int64_t> bytes_before) {
  Buffer<Totals> buffer =
      MakeOne<Totals>(context, [] BLOCKCRS_HOST_DEVICE() { return Totals{}; });
  Totals* totals = buffer.data();
  ForEach(
      context, "WriteTileHeaders", bytes_before.size(),
      [=] BLOCKCRS_HOST_DEVICE(int32_t t) {
        bytes_before[t] = 0;
        if (t == b.tiles.count) return;
        const Pattern& p = b.p;
        const auto [first, cell] = b.tiles.start[t];
        const int32_t end = b.tiles.EndRowBlock(t);
        const int32_t end_cell = b.tiles.start[t + 1].cell;
        const int32_t strip = b.first_strip[t] = b.FirstStrip(t);
        const int32_t end_strip = b.FirstStrip(t + 1);
        TileHeader tile = {};
        tile.first_row = p.row_start[first];
        tile.first_row_block = first;
        tile.num_rows = p.row_start[end] - tile.first_row;
        tile.num_columns =
            b.columns_before[end_strip] - b.columns_before[strip];
        tile.num_values = b.values_before[end_cell] - b.values_before[cell];
        tile.num_row_blocks = end - first;
        tile.num_strips = end_strip - strip;
        tile.num_stretches =
            b.stretches_before[end_cell] - b.stretches_before[cell];
        const auto [partials, split_rows, matrix_start] = b.extras;
        if (matrix_start != nullptr) {
          tile.first_matrix_entry = matrix_start[first];
          tile.num_matrix_entries = matrix_start[end] - matrix_start[first];
        }
        ShareOut(tile, end_cell - cell);
        PlaceTables(tile, end_cell - cell, b.wide, split_rows != nullptr);
        if (split_rows != nullptr) {
          tile.head_partial = split_rows[t].head;
          tile.tail_partial = split_rows[t].tail;
          tile.head_rows = tile.head_partial < 0 ? 0 : p.Height(first);
          tile.tail_rows = tile.tail_partial < 0 ? 0 : p.Height(end - 1);
        }
        headers[t] = tile;
        bytes_before[t] = int64_t{16} * tile.table_start[kNumTables];
        for (const int wide : {0, 1}) {
          for (int use = 0; use < kNumTileUses; ++use) {
            RaiseTo(&totals->shared.of[wide][use],
                    TileMemory(tile, 4 << wide, TileUse(use)).size);
          }
        }
      },
      500);
  ExclusiveSum(context, bytes_before);
  return Fetch<Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    return Totals{bytes_before[b.tiles.count], totals->shared};
  });
}

struct TableWriter {
  template <typename T>
  BLOCKCRS_HOST_DEVICE void Put(int32_t t, Table table, int index,
                                T entry) const {
    const uint16_t* start = headers[t].table_start + table;
    if (start[1] > start[0])
      reinterpret_cast<T*>(bytes + bytes_before[t] +
                           int64_t{16} * start[0])[index] = entry;
  }
  BLOCKCRS_HOST_DEVICE void PutIndex(int32_t t, Table table, int index,
                                     int64_t entry) const {
    b.wide ? Put(t, table, index, entry)
           : Put(t, table, index, static_cast<int32_t>(entry));
  }

  // With its cells, and the stretches that begin with them.
  BLOCKCRS_HOST_DEVICE void WriteStrip(int32_t place) const {
    const Pattern& p = b.p;
    const int32_t k = b.strip_order[place];
    const int32_t first = b.strips.FirstCell(k);
    const int32_t t = b.tiles.of_cell[first];
    const TileStart tile = b.tiles.start[t];
    const int s = place - b.first_strip[t];
    const uint32_t column =
        b.columns_before[place] - b.columns_before[b.first_strip[t]];
    const uint32_t width = p.CellWidth(first);
    int by_strip = b.strip_cells_before[place] - tile.cell;
    Put(t, kStrips, s, Strip(column, width, by_strip, b.strips.Size(k)));
    PutIndex(t, kStripColumns, s, p.first_column[first]);
    if (!b.extras.strip_partials.empty())
      PutIndex(t, kStripPartials, s, b.extras.strip_partials[k]);
    for (int32_t i = b.strips.first[k]; i < b.strips.first[k + 1]; ++i) {
      const int32_t c = b.strips.Cell(i);
      const int32_t head = b.stretches.FirstCell(b.stretches.of_cell[c]);
      const uint32_t value =
          b.FirstValue(head, tile.cell) + (p.position[c] - p.position[head]);
      Put(t, kCellsByRow, c - tile.cell, TileCell(value, column, width));
      Put(t, kCellsByStrip, by_strip++,
          TileCell(value,
                   p.row_start[p.row_block[c]] - p.row_start[tile.row_block],
                   b.Height(c)));
      if (c != head) continue;
      const int rank = b.stretches_before[c] - b.stretches_before[tile.cell];
      Put(t, kFarStretches, rank, b.StretchAt(c, tile.cell));
      if (rank < TileHeader::kNearStretches)
        headers[t].stretches[rank] = b.StretchAt(c, tile.cell);
    }
  }

  BLOCKCRS_HOST_DEVICE void WriteRowBlocks(int32_t t) const {
    const auto [first, cell] = b.tiles.start[t];
    const int count = headers[t].num_row_blocks;
    headers[t].first_byte = bytes_before[t];
    for (int32_t r = first; r < first + count; ++r) {
      Put(t, kRowBlocks, r - first,
          TileRowBlock(b.p.row_start[r] - b.p.row_start[first],
                       std::max(b.p.first_cell[r] - cell, 0), b.p.Height(r)));
    }
    const int64_t* matrices = b.extras.matrix_start;
    for (int k = 0; matrices != nullptr && k < count; ++k)
      Put(t, kMatrixStarts, k,
          static_cast<uint16_t>(matrices[first + k] - matrices[first]));
    Put(t, kRowBlocks, count,
        TileRowBlock(0, b.tiles.start[t + 1].cell - cell, 0));
  }

  BLOCKCRS_HOST_DEVICE void operator()(int64_t i) const {
    i < b.tiles.count ? WriteRowBlocks(i) : WriteStrip(i - b.tiles.count);
  }

  Builder b;
  TileHeader* headers;
  const int64_t* bytes_before;
  char* bytes;
};

}  // namespace

StagedTiles::StagedTiles(const Diced& diced, const Tiles& tiles,
                         const Strips& strips, const Extras& extras) {
  const IndexSpan strip_partials = extras.strip_partials;
  const Layout& layout = *diced.layout;
  const Context& context = layout.context;
  const Pattern& p = layout.pattern;
  const int64_t cells = p.num_cells;
  Builder builder = {p,
                     diced.stride.data(),
                     tiles,
                     strips.clusters(),
                     extras,
                     IsWide(layout.sizes.num_cols) ||
                         (!strip_partials.empty() && strip_partials.wide())};
  const Buffer<int32_t> by_position = SortByPosition(layout);
  const Clustering stretches =
      FindStretches(context, builder, by_position.data());
  const Sorted& sorted = strips.sorted;
  const int64_t num_strips = sorted.order.size();
  const IndexBuffer values_before(context, cells + 1,
                                  IsWide(2 * layout.sizes.num_nonzeros));
  const IndexBuffer columns_before(context, num_strips + 1,
                                   p.width_before.wide());
  Buffer<int32_t> counts(context, cells + 1 + num_strips + 1 + tiles.count);
  Buffer<int64_t> bytes_before(context, tiles.count + 1);
  builder.stretches = stretches.clusters();
  builder.values_before = values_before.span();
  builder.stretches_before = counts.data();
  builder.strip_keys = sorted.keys.span();
  builder.strip_order = sorted.order.data();
  builder.columns_before = columns_before.span();
  builder.strip_cells_before = counts.data() + cells + 1;
  builder.first_strip = builder.strip_cells_before + num_strips + 1;
  Count(context, builder);

  headers_ = {context, tiles.count};
  const Totals totals =
      WriteHeaders(context, builder, headers_.data(), bytes_before);
  shared_bytes_ = totals.shared;
  bytes_ = {context, totals.table_bytes};
  ForEach(
      context, "WriteTileTables", tiles.count + num_strips,
      TableWriter{builder, headers_.data(), bytes_before.data(), bytes_.data()},
      60);
  tables_ = {headers_.data(), bytes_.data(), tiles.count, builder.wide,
             p.column_major};
}

}  // namespace blockcrs::internal
