#include <algorithm>

#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/products/tiling.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {
namespace {

// The most that each takes of a tile's shared memory: see TileMemory.
constexpr int64_t kValueBytes = 8;
constexpr int64_t kColumnBytes = 10;
constexpr int64_t kCellBytes = 44;
constexpr int64_t kRowBytes = 10;
constexpr int64_t kRowBlockBytes = 6;

// What a row block takes, up to each of its cells.
struct RowBytes {
  BLOCKCRS_HOST_DEVICE RowBytes(const Pattern& pattern, int32_t r,
                                bool with_matrix)
      : p(pattern),
        first(p.first_cell[r]),
        height(p.Height(r)),
        own(kRowBlockBytes +
            height * (kRowBytes + (with_matrix ? height * kValueBytes : 0))) {}

  BLOCKCRS_HOST_DEVICE int64_t operator[](int32_t cell) const {
    return own + (cell - first) * kCellBytes +
           (p.width_before[cell] - p.width_before[first]) *
               (height * kValueBytes + kColumnBytes);
  }

  const Pattern& p;
  int32_t first;
  int64_t height;
  int64_t own;
};

struct FirstCells {
  BLOCKCRS_HOST_DEVICE int32_t operator[](int32_t t) const {
    return start[t].cell;
  }

  const TileStart* start;
};

Buffer<TileStart> CutTiles(const Layout& layout, TileRules rules) {
  const Context& context = layout.context;
  const Pattern p = layout.pattern;
  const int32_t rows = p.num_row_blocks;
  Buffer<int64_t> bytes(context, rows + 1);
  int64_t* before = bytes.data();
  ForEach(
      context, "WeighRowBlocks", rows + 1, [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
        before[r] =
            r < rows ? RowBytes(p, r, rules.with_matrices)[p.first_cell[r + 1]]
                     : 0;
      });
  ExclusiveSum(context, bytes);
  const auto count =
      static_cast<int32_t>(CeilDiv(Read(context, before + rows), rules.bytes));

  Buffer<TileStart> buffer(context, count + 1);
  TileStart* start = buffer.data();
  ForEach(
      context, "CutTiles", count + 1,
      [=] BLOCKCRS_HOST_DEVICE(int32_t t) {
        const int64_t at = t * rules.bytes;
        const int32_t next = LowerBound(before, 0, rows, at);
        start[t] = {next, p.first_cell[next]};
        if (t == count || before[next] == at ||
            before[next] - before[next - 1] <= rules.whole_row_bytes)
          return;
        const RowBytes row(p, next - 1, rules.with_matrices);
        const int32_t cell = LowerBound(row, row.first, p.first_cell[next],
                                        at - before[next - 1]);
        if (cell < p.first_cell[next]) start[t] = {next - 1, cell};
      },
      200);
  return buffer;
}

Buffer<int32_t> FindTiles(const Layout& layout, Span<const TileStart> start) {
  const int32_t cells = layout.pattern.num_cells;
  const auto count = static_cast<int32_t>(start.size() - 1);
  Buffer<int32_t> buffer(layout.context, cells);
  int32_t* of_cell = buffer.data();
  ForEach(layout.context, "FindTiles", cells,
          [=] BLOCKCRS_HOST_DEVICE(int32_t c) {
            of_cell[c] = FindIntervalNear(FirstCells{start.data()}, 0, count, c,
                                          static_cast<double>(c) / cells);
          });
  return buffer;
}

}  // namespace

TileRules TileRules::For(const Layout& layout, bool with_matrices) {
  const Pattern& p = layout.pattern;
  const auto [rows, cols, nonzeros] = layout.sizes;
  const double height = std::max((rows + 1.0) / (p.num_row_blocks + 1.0), 1.0);
  const int64_t bytes =
      static_cast<int64_t>(nonzeros * (kValueBytes + kColumnBytes / height)) +
      p.num_cells * kCellBytes + rows * kRowBytes;
  if (!layout.context.is_cuda()) {
    const int64_t each = std::max<int64_t>(bytes / kHostTiles, kHostTileBytes);
    return {each, each / 2, false, with_matrices};
  }
  const int64_t tiles =
      std::max<int64_t>(nonzeros / kProductTileValues, kManyProductTiles);
  return {std::clamp<int64_t>(bytes / tiles, kSmallProductTileBytes,
                              kProductTileBytes),
          kWholeRowBytes, true, with_matrices};
}

Tiling::Tiling(const Layout& layout, const TileRules& rules)
    : start_(CutTiles(layout, rules)),
      of_cell_(FindTiles(layout, start_)),
      tiles_{layout.pattern, static_cast<int32_t>(start_.size() - 1),
             start_.data(), of_cell_.data()} {}

}  // namespace blockcrs::internal
