#include <algorithm>
#include <utility>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/kernels/normal/cell_finder.h"
#include "blockcrs/kernels/normal/dense_rows.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {
namespace {

using Tile = DenseRows::Tile;

// The entries of a triangle with that side.
struct Triangles {
  BLOCKCRS_HOST_DEVICE int64_t operator[](int64_t side) const {
    return side * (side + 1) / 2;
  }
};

// What comes before each row block, in three scans.
struct Counts {
  int64_t* columns;
  int64_t* tiles;
  int64_t* products;
};

struct Totals {
  int64_t columns;
  int64_t tiles;
  int64_t products;
  Atomic64 most_products;
};

Totals Count(const Context& context, Pattern p, Bounds bounds,
             int32_t least_rows, int32_t least_columns, Counts before) {
  const int32_t n = p.num_row_blocks;
  Buffer<Totals> buffer =
      MakeOne<Totals>(context, [] BLOCKCRS_HOST_DEVICE() { return Totals{}; });
  Totals* totals = buffer.data();
  ForEach(context, "CountDenseRows", n + 1,
          [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
            int64_t width =
                r < n && p.Height(r) >= least_rows ? bounds.Row(p, r).width : 0;
            if (width < least_columns || IsWide(width)) width = 0;
            before.columns[r] = width;
            before.tiles[r] = Triangles()[CeilDiv<int64_t>(width, kGramTile)];
            before.products[r] = Triangles()[width];
            RaiseTo<Atomic64>(&totals->most_products, Triangles()[width]);
          });
  for (int64_t* counts : {before.columns, before.tiles, before.products})
    ExclusiveSum(context, {counts, n + 1});
  return Fetch<Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    return Totals{before.columns[n], before.tiles[n], before.products[n],
                  totals->most_products};
  });
}

void Describe(const Context& context, CellFinder finder, Counts before,
              Span<DenseColumn> columns, Span<Tile> tiles) {
  ForEach(
      context, "DescribeDenseRows", std::max(columns.size(), tiles.size()),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const Pattern& p = finder.pattern();
        if (i < columns.size()) {
          const int32_t r =
              FindInterval(before.columns, 0, p.num_row_blocks, i);
          const RowView<int64_t> row = finder.bounds().Row(p, r);
          const int64_t j = i - before.columns[r];
          const int32_t cell = FindInterval(p.width_before, row.first_cell,
                                            row.first_cell + row.num_cells,
                                            row.width_before + j);
          const int64_t skip = row.width_before + j - p.width_before[cell];
          const int64_t top = finder(cell, 0).source;
          columns[i] = {
              top + skip * finder.Across(cell), finder(cell, 1).source - top,
              before.products[r] + Triangles()[j] - before.columns[r]};
        }
        if (i >= tiles.size()) return;
        const int32_t r = FindInterval(before.tiles, 0, p.num_row_blocks, i);
        const int64_t k = i - before.tiles[r];
        const int32_t down =
            FindInterval(Triangles(), 0, INT32_MAX / kGramTile + 1, k);
        const auto first = static_cast<int32_t>(before.columns[r]);
        tiles[i] = {
            first + down * kGramTile,
            first + static_cast<int32_t>(k - Triangles()[down]) * kGramTile,
            static_cast<int32_t>(before.columns[r + 1]), p.Height(r)};
      },
      100);
}

// A thread stages one column of the tile's two sides, and sums kDown × kAcross
// entries, in pairs that neighbours interleave.
constexpr int kGramThreads = 2 * kGramTile;
constexpr int kDown = 8;
constexpr int kAcross = kGramTile * kGramTile / kGramThreads / kDown;

template <typename In>
__global__ void __launch_bounds__(kGramThreads, 4)
    MultiplyDenseTiles(const Tile* tiles, DenseProducts out, const In* values) {
  __shared__ __align__(16) double staged[kGramRows][2 * kGramTile];
  const Tile tile = tiles[blockIdx.x];
  const int thread = threadIdx.x;
  const int64_t own =
      int64_t{thread < kGramTile ? tile.a : tile.b} + thread % kGramTile;
  const DenseColumn column = out.columns[min(own, tile.end - int64_t{1})];
  constexpr int kThreadsAcross = kGramTile / kAcross;
  const auto row_of = [&](int u) {
    return u / 2 * (2 * kGramTile / kDown) + thread / kThreadsAcross * 2 +
           u % 2;
  };
  const auto col_of = [&](int v) {
    return v / 2 * (2 * kThreadsAcross) + thread % kThreadsAcross * 2 + v % 2;
  };

  double sums[kDown][kAcross] = {};
  const In* next = values + column.source;
  for (int left = tile.num_rows; left > 0; left -= kGramRows) {
#pragma unroll
    for (int r = 0; r < kGramRows; ++r, next += column.down)
      staged[r][thread] = r < left ? __ldg(next) : 0;
    __syncthreads();
#pragma unroll 4
    for (const double* row : staged) {
#pragma unroll
      for (int u = 0; u < kDown; ++u) {
#pragma unroll
        for (int v = 0; v < kAcross; ++v)
          sums[u][v] += row[row_of(u)] * row[kGramTile + col_of(v)];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int u = 0; u < kDown; ++u) {
    const int64_t g = int64_t{tile.a} + row_of(u);
    if (g >= tile.end) continue;
    double* products = out.values + out.columns[g].products;
#pragma unroll
    for (int v = 0; v < kAcross; ++v) {
      if (const int64_t h = int64_t{tile.b} + col_of(v); h <= g)
        products[h] = sums[u][v];
    }
  }
}

// For tests of the planning on a machine with no GPU.
template <typename In>
void MultiplyOnHost(Span<const Tile> tiles, DenseProducts out,
                    const In* values) {
  for (const Tile& tile : tiles) {
    for (int32_t g = tile.a; g < std::min(tile.a + kGramTile, tile.end); ++g) {
      for (int32_t h = tile.b; h < std::min(tile.b + kGramTile, g + 1); ++h) {
        const DenseColumn a = out.columns[g];
        const DenseColumn b = out.columns[h];
        double& sum = out.values[a.products + h] = 0;
        for (int32_t r = 0; r < tile.num_rows; ++r)
          sum += double{values[a.source + r * a.down]} *
                 values[b.source + r * b.down];
      }
    }
  }
}

}  // namespace

DenseRows::DenseRows(const Submatrix& matrix, Reads reads, int32_t least_rows,
                     int32_t least_columns) {
  const Layout& layout = matrix.layout();
  if (layout.largest_block[0] < least_rows ||
      layout.sizes.num_cols < least_columns)
    return;
  const Context& context = matrix.context();
  const int64_t n = layout.pattern.num_row_blocks + int64_t{1};
  Buffer<int64_t> counts(context, 3 * n);
  const Counts before = {counts.data(), counts.data() + n,
                         counts.data() + 2 * n};
  const Totals totals = Count(context, layout.pattern, matrix.bounds(),
                              least_rows, least_columns, before);
  if (totals.columns == 0 || IsWide(std::max(totals.columns, totals.tiles)) ||
      totals.products - static_cast<int64_t>(totals.most_products) >
          layout.sizes.num_nonzeros)
    return;
  columns_ = {context, totals.columns};
  tiles_ = {context, totals.tiles};
  num_products_ = totals.products;
  tallest_ = layout.largest_block[0];
  Describe(context, CellFinder(matrix, reads), before, columns_, tiles_);
  counts_ = std::move(counts);
}

void DenseRows::EndPlanning(const Context& context) {
  counts_ = {};
  values_ = KeptDoubles(context, num_products_);
}

template <typename In>
void DenseRows::Multiply(const Context& context, const In* values) const {
  if (empty()) return;
  const Span<const Tile> tiles =
      tiles_.span().subspan(0, values == nullptr ? 0 : tiles_.size());
  if (!context.is_cuda()) return MultiplyOnHost(tiles, products(), values);
  Launch(context, "MultiplyDenseTiles", MultiplyDenseTiles<In>, tiles.size(),
         kGramThreads, tiles.data(), products(), values);
}

template void DenseRows::Multiply(const Context&, const float*) const;
template void DenseRows::Multiply(const Context&, const double*) const;

}  // namespace blockcrs::internal
