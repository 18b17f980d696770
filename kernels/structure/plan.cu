#include <algorithm>

#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/structure/chunks.cuh"
#include "blockcrs/kernels/structure/plan.h"
#include "blockcrs/kernels/structure/tile.cuh"

namespace blockcrs::internal {
namespace {

// Of counting a chunk, and of filling a tile.
constexpr Nanoseconds kCountCost = 6 * kRowBlocksPerChunk;
constexpr Nanoseconds kFillCost = 6000;

int32_t NumChunks(const Submatrices& matrices) {
  const int32_t rows = std::max(matrices.front().bounds().num_row_blocks(),
                                matrices.back().bounds().num_row_blocks());
  return std::max(rows - 1, 0) / kRowBlocksPerChunk + 1;
}

template <typename P>
Chunks<P> ChunksOf(const P& pattern, const Submatrices& matrices,
                   bool wide_index, const int64_t* counts) {
  return {pattern,
          matrices.front().bounds(),
          matrices.back().bounds(),
          static_cast<int>(matrices.size()),
          NumChunks(matrices),
          wide_index ? kStructureTile<int64_t> : kStructureTile<int32_t>,
          const_cast<int64_t*>(counts)};
}

template <typename P>
void Count(const Context& context, const Chunks<P>& chunks) {
  if (context.is_cuda()) {
    Launch(context, "CountChunks", CountChunks<P>, int64_t{chunks.size},
           kRowBlocksPerChunk, chunks);
    return;
  }
  ParallelFor(context.num_threads(), chunks.size, kCountCost,
              [&](int64_t begin, int64_t end) {
                for (auto i = static_cast<int32_t>(begin); i < end; ++i) {
                  int64_t nonzeros[2] = {};
                  for (int which = 0; which < chunks.num_matrices; ++which) {
                    const Chunk chunk = chunks.At(i, which);
                    for (int r = 0; r < chunk.row_end - chunk.row_begin; ++r) {
                      nonzeros[which] +=
                          chunk.Row(chunks.pattern, r).num_nonzeros();
                    }
                  }
                  chunks.SetCounts(i, nonzeros);
                }
              });
}

StructurePlan::Totals FetchTotals(const Context& context,
                                  Chunks<Pattern> chunks) {
  return Fetch<StructurePlan::Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    const Pattern& p = chunks.pattern;
    StructurePlan::Totals totals = {};
    for (int which = 0; which < chunks.num_matrices; ++which) {
      const Bounds w = chunks.At(0, which).bounds;
      const int64_t* before = chunks.nonzeros_before(which);
      totals.sizes[which] = w.Sizes(p, before[chunks.size] - before[0]);
    }
    totals.num_tiles = chunks.tiles_before()[chunks.size];
    return totals;
  });
}

template <typename Index, typename P>
void FillOnHost(const P& p, const ChunkTile<Index, P>& tile) {
  Index offset = 0;
  for (int r = 0; r < tile.chunk.row_end - tile.chunk.row_begin; ++r) {
    const auto view = tile.chunk.Row(p, r);
    const auto width = static_cast<Index>(view.width);
    tile.WriteOffsets(static_cast<Index>(view.first_row - tile.chunk_row),
                      view.height, offset, width, 0, 1);
    Lines lines(p, view, tile.begin - offset, tile.end - offset);
    for (; lines.count > 0; --lines.count) {
      const int32_t cell = view.first_cell + lines.cell;
      const int64_t origin =
          int64_t{offset + lines.row * width} - view.width_before;
      const int64_t start = origin + p.width_before[cell];
      const int64_t stop =
          std::min<int64_t>(origin + p.width_before[cell + 1], tile.end);
      const int64_t delta = p.first_column[cell] - tile.first_column - start;
      for (int64_t i = std::max<int64_t>(start, tile.begin); i < stop; ++i) {
        tile.columns[i] = static_cast<Index>(i + delta);
      }
      if (++lines.cell == view.num_cells) {
        lines.cell = 0;
        ++lines.row;
      }
    }
    offset += view.height * width;
  }
}

template <typename Index, typename P>
void Fill(const Context& context, const Chunks<P>& chunks,
          const StructurePlan::Totals& totals, const StructureArrays* arrays) {
  const auto output = [&](int which) {
    return StructureOutput<Index>{
        static_cast<Index*>(arrays[which].row_offsets.data()),
        static_cast<Index*>(arrays[which].columns.data())};
  };
  const int last = chunks.num_matrices - 1;
  if (context.is_cuda()) {
    Launch(context, "FillTiles", FillTiles<Index, P>, totals.num_tiles,
           kRowBlocksPerChunk, chunks, totals.is_bound, output(0),
           output(last));
    return;
  }
  output(0).offsets[0] = output(last).offsets[0] = 0;
  ParallelFor(
      context.num_threads(), totals.num_tiles, kFillCost,
      [&](int64_t begin, int64_t end) {
        for (int64_t tile = begin; tile < end; ++tile) {
          const int64_t* before = chunks.tiles_before();
          const int32_t index = FindInterval(before, 0, chunks.size, tile);
          const auto rank = static_cast<int32_t>(tile - before[index]);
          for (int which = 0; which <= last; ++which) {
            FillOnHost(
                chunks.pattern,
                ChunkTile<Index, P>(chunks, index, which, rank, output(which)));
          }
        }
      });
}

}  // namespace

StructurePlan::StructurePlan(const Submatrices& matrices, bool wide_index,
                             Way way)
    : matrices_(matrices), wide_index_(wide_index) {
  if ((way == Way::kBest) == matrices[0].context().is_cuda())
    repeated_ = RepeatedStructure::Of(matrices);
  if (repeated_.empty()) PlanChunks();
  for (size_t i = 0; i < repeated_.size(); ++i)
    totals_.sizes[i] = repeated_[i].sizes();
  for (const CrsSizes& sizes : totals_.sizes) CheckFits(sizes, wide_index);
}

void StructurePlan::PlanChunks() {
  const Submatrix& first = matrices_[0];
  const Context& context = first.context();
  counts_ = {
      context,
      static_cast<int64_t>(matrices_.size() + 1) * NumChunks(matrices_) + 1};
  const auto chunks = [&](const auto& pattern) {
    return ChunksOf(pattern, matrices_, wide_index_, counts_.data());
  };
  VisitPattern(first.pattern(),
               [&](const auto& p) { Count(context, chunks(p)); });
  ExclusiveSum(context, counts_);
  const Chunks<Pattern> all = chunks(first.pattern());
  if (context.is_cuda() && matrices_.size() == 1 && first.whole()) {
    const CrsSizes sizes = first.sizes();
    if (const int64_t work = sizes.num_nonzeros + sizes.num_rows;
        work < kFewStructureEntries) {
      totals_ = {{sizes}, all.size + work / all.tile_size, true};
      return;
    }
  }
  totals_ = FetchTotals(context, all);
}

void StructurePlan::Write(
    const std::array<StructureArrays, kMaxMatrices>& arrays) const {
  const Context& context = matrices_[0].context();
  for (size_t i = 0; i < repeated_.size(); ++i)
    repeated_[i].Write(matrices_[0].layout(), arrays[i]);
  if (!repeated_.empty()) return;
  VisitPattern(matrices_[0].pattern(), [&](const auto& pattern) {
    const auto chunks =
        ChunksOf(pattern, matrices_, wide_index_, counts_.data());
    if (wide_index_) {
      Fill<int64_t>(context, chunks, totals_, arrays.data());
    } else {
      Fill<int32_t>(context, chunks, totals_, arrays.data());
    }
  });
}

}  // namespace blockcrs::internal
