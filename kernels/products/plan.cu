#include <algorithm>
#include <utility>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/products/plan.cuh"

namespace blockcrs::internal {
namespace {

// A split row block's group has the number of the tile that it begins in.
Buffer<SplitRows> PlanRows(const Context& context, Tiles tiles,
                           Partials& partials) {
  const Pattern p = tiles.pattern;
  const Buffer<int64_t> groups =
      partials.Plan(context, tiles.count, [=] BLOCKCRS_HOST_DEVICE(int32_t t) {
        const int32_t r = tiles.start[t + 1].row_block;
        if (!tiles.SplitsAt(t + 1) || tiles.of_cell[p.first_cell[r]] != t)
          return PartialGroup{};
        return PartialGroup{p.row_start[r],
                            tiles.of_cell[p.first_cell[r + 1] - 1] - t + 1,
                            p.Height(r)};
      });
  const int64_t* first = groups.data();
  Buffer<SplitRows> buffer(context, tiles.count);
  SplitRows* split = buffer.data();
  ForEach(context, "PlaceSplitRows", tiles.count,
          [=] BLOCKCRS_HOST_DEVICE(int32_t t) {
            const auto partial = [&](int32_t boundary) -> int64_t {
              if (!tiles.SplitsAt(boundary)) return -1;
              const int32_t r = tiles.start[boundary].row_block;
              const int32_t begins = tiles.of_cell[p.first_cell[r]];
              return first[begins] + int64_t{t - begins} * p.Height(r);
            };
            split[t] = {partial(t), partial(t + 1)};
          });
  return buffer;
}

// A team writes a column block's only strip straight to the result, so that is
// no group. A host thread adds cell by cell, and needs a place for each strip.
Buffer<PartialGroup> GroupStrips(const Layout& layout, Clusters strips,
                                 bool staged) {
  const Pattern p = layout.pattern;
  const int32_t* start = layout.column_order().start;
  Buffer<PartialGroup> buffer(layout.context, p.num_col_blocks);
  PartialGroup* groups = buffer.data();
  ForEach(layout.context, "GroupStrips", p.num_col_blocks,
          [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
            const int32_t count =
                strips.before[start[b + 1]] - strips.before[start[b]];
            groups[b] = {p.col_start[b], count,
                         staged && count == 1 ? 0 : p.Width(b)};
          });
  return buffer;
}

// Where the strips' sums go, as kStripPartials has it, if each group's lie side
// by side.
IndexBuffer PlaceByColumn(const Layout& layout, const Strips& all,
                          Span<const PartialGroup> groups, Partials& partials) {
  const Context& context = layout.context;
  const Pattern p = layout.pattern;
  const Clusters strips = all.clusters();
  const int32_t* start = layout.column_order().start;
  const Buffer<int64_t> group_start = partials.Plan(context, groups);
  const int64_t* first = group_start.data();
  IndexBuffer buffer(context, all.sorted.order.size(),
                     IsWide(std::max(partials.size(), layout.sizes.num_cols)));
  const MutableIndexSpan places = buffer.span();
  ForEach(
      context, "PlaceStrips", places.size(),
      [=] BLOCKCRS_HOST_DEVICE(int32_t k) {
        const int32_t b = p.col_block[strips.FirstCell(k)];
        const int64_t at =
            first[b] + int64_t{k - strips.before[start[b]]} * groups[b].width;
        places.Set(k, groups[b].width == 0 ? ~groups[b].target : at);
      },
      15);
  return buffer;
}

// Plans for the tiles to write their sums in the order of their strips, unless
// there are no more numbers than `most_scattered`.
void PlaceByTile(const Layout& layout, const Strips& all,
                 Span<const PartialGroup> groups, int64_t most_scattered,
                 ProductPlan& plan) {
  if (layout.sizes.num_nonzeros <= most_scattered) return;
  const Context& context = layout.context;
  const int32_t* col_block = layout.pattern.col_block;
  const Clusters strips = all.clusters();
  const Span<const int32_t> order = all.sorted.order;
  Buffer<int64_t> numbers(context, order.size() + 1);
  int64_t* before = numbers.data();
  ForEach(context, "CountStripSums", numbers.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            before[i] =
                i < order.size()
                    ? groups[col_block[strips.FirstCell(order[i])]].width
                    : 0;
          });
  ExclusiveSum(context, numbers);
  const int64_t size = Read(context, before + order.size());
  if (size <= most_scattered) return;
  IndexBuffer buffer(context, order.size(),
                     IsWide(std::max(size, layout.sizes.num_cols)));
  const MutableIndexSpan places = buffer.span();
  ForEach(context, "PlaceStrips", order.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            places.Set(
                order[i],
                before[i + 1] > before[i]
                    ? before[i]
                    : ~groups[col_block[strips.FirstCell(order[i])]].target);
          });
  plan.gather.Plan(context, groups, std::move(buffer), size,
                   plan.column_partials);
}

// Where each cell adds to, as HostTiles has it.
IndexBuffer PlaceCells(const Layout& layout, Clusters strips,
                       IndexSpan of_strip) {
  IndexBuffer buffer(layout.context, layout.pattern.num_cells, of_strip.wide());
  const MutableIndexSpan places = buffer.span();
  ForEach(
      layout.context, "PlaceCells", places.size(),
      [=] BLOCKCRS_HOST_DEVICE(int32_t c) {
        const int32_t k = strips.of_cell[c];
        places.Set(c, strips.FirstCell(k) == c ? ~of_strip[k] : of_strip[k]);
      },
      15);
  return buffer;
}

Clustering FindStrips(const Layout& layout, const int32_t* tile,
                      Strips::For purpose) {
  if (purpose == Strips::For::kWeights) {
    return {layout.context, nullptr, layout.pattern.num_cells,
            [] BLOCKCRS_HOST_DEVICE(int32_t) { return true; }};
  }
  const bool staged = purpose == Strips::For::kTeams;
  const ColumnOrder order = layout.column_order();
  const int32_t* block = layout.pattern.col_block;
  return {layout.context, order.cells, layout.pattern.num_cells,
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            const int32_t c = order.cells[i];
            const int32_t rank = i - order.start[block[c]];
            if (rank == 0 || tile[order.cells[i - 1]] != tile[c]) return true;
            return staged && rank % kCellsPerPartial == 0 &&
                   tile[order.cells[i - kCellsPerPartial]] == tile[c];
          }};
}

Sorted SortStrips(const Context& context, Tiles tiles, Clusters strips,
                  bool by_shape) {
  static_assert(2 * kCellsPerPartial * kDicedHeight <= 1 << Strips::kShapeBits);
  return SortBy(
      context, Read(context, strips.before + tiles.pattern.num_cells),
      BitsFor(tiles.count) + (by_shape ? Strips::kShapeBits : 0),
      [=] BLOCKCRS_HOST_DEVICE(int32_t k) -> int64_t {
        const int32_t c = strips.FirstCell(k);
        if (!by_shape) return tiles.of_cell[c];
        const int shape = (strips.Size(k) - 1) * kDicedHeight +
                          tiles.pattern.Height(tiles.pattern.row_block[c]);
        return ((tiles.of_cell[c] + int64_t{1}) << Strips::kShapeBits) - shape;
      });
}

Buffer<uint32_t> Zero(const Context& context) {
  return MakeOne<uint32_t>(context, [] BLOCKCRS_HOST_DEVICE() { return 0U; });
}

}  // namespace

Strips::Strips(const Layout& layout, const Tiles& tiles, For purpose)
    : clustering(FindStrips(layout, tiles.of_cell, purpose)),
      sorted(SortStrips(layout.context, tiles, clusters(),
                        purpose != For::kHost)) {}

ProductPlan::ProductPlan(const Submatrix& matrix, const TileRules* rules,
                         const Scratch& scratch)
    : context(matrix.context()) {
  {
    Diced diced(matrix);
    const Layout& layout = *diced.layout;
    sizes = layout.sizes;
    first_column = diced.first_column;
    const TileRules chosen =
        rules != nullptr ? *rules
                         : TileRules::For(layout, /*with_matrices=*/false);
    if (chosen.staged && std::max({sizes.num_rows, sizes.num_cols,
                                   sizes.num_nonzeros}) <= chosen.most_listed)
      lists = ColumnLists(diced);
    Tiling tiling(layout, chosen);
    const Strips strips(
        layout, tiling.tiles(),
        chosen.staged ? Strips::For::kTeams : Strips::For::kHost);
    Buffer<SplitRows> split_rows =
        PlanRows(context, tiling.tiles(), row_partials);
    const Buffer<PartialGroup> groups =
        GroupStrips(layout, strips.clusters(), chosen.staged);
    PlaceByTile(layout, strips, groups,
                chosen.staged ? chosen.most_scattered : 0, *this);
    const IndexBuffer by_column =
        gather.empty() ? PlaceByColumn(layout, strips, groups, column_partials)
                       : IndexBuffer();
    const IndexSpan places =
        gather.empty() ? IndexSpan(by_column.span()) : gather.places();
    if (chosen.staged) {
      staged = {diced, tiling.tiles(), strips, {places, split_rows.data()}};
    } else {
      IndexBuffer cell_partials = PlaceCells(layout, strips.clusters(), places);
      tiling.EndPlanning();
      host = std::make_unique<HostTiles>(
          HostTiles{std::move(diced), std::move(tiling), layout.Runs(),
                    std::move(cell_partials), std::move(split_rows)});
    }
  }
  if (context.is_cuda() && staged.count() <= kFewProductTiles)
    arrived = Zero(context);
  row_partials.Allocate(context);
  gather.Allocate(context, scratch);
  column_partials.Allocate(context);
  split_products =
      KeptDoubles(context, row_partials.empty() ? 0 : sizes.num_rows);
}

}  // namespace blockcrs::internal
