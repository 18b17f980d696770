#ifndef BLOCKCRS_KERNELS_PRODUCTS_WEIGH_TILE_CUH_
#define BLOCKCRS_KERNELS_PRODUCTS_WEIGH_TILE_CUH_

#include "blockcrs/kernels/products/staging.cuh"
#include "blockcrs/kernels/tuning.h"
#include "blockcrs/sparse/types/weights.h"

// The work on one tile of a weighting, for a team and for a host thread.
namespace blockcrs::internal {

// The weights of the diced row blocks.
struct RowWeights {
  BLOCKCRS_HOST_DEVICE int32_t Origin(int32_t r) const {
    return origin == nullptr ? r : origin[r];
  }
  BLOCKCRS_HOST_DEVICE double Factor(int32_t r) const {
    return weights.row_factors.empty() ? 1 : weights.row_factors[Origin(r)];
  }
  // Where its matrix starts, or -1 if it gets none here.
  BLOCKCRS_HOST_DEVICE int64_t Matrix(int32_t r, int height) const {
    if (weights.row_matrices.empty()) return -1;
    const int64_t start = matrix_start[Origin(r)];
    return origin == nullptr || matrix_start[origin[r] + 1] - start ==
                                    int64_t{height} * height
               ? start
               : -1;
  }

  Weights weights;
  const int32_t* origin;  // Diced::row_block.
  IndexSpan matrix_start;
};

// With kExact, `height` is kMostRows.
template <int kMostRows, bool kExact = true, typename Scalar, typename Matrix,
          typename Int>
BLOCKCRS_HOST_DEVICE void MixColumn(const Scalar* in, Scalar* out, int height,
                                    Int down, const Matrix& matrix, Int at,
                                    double factor) {
  if (kExact) height = kMostRows;
  double column[kMostRows];
  for (int k = 0; k < kMostRows; ++k)
    column[k] = k < height ? factor * in[k * down] : 0;
  const auto row = [&](int i) {
    double sum = 0;
    for (int k = 0; k < kMostRows; ++k)
      sum += (k < height ? matrix[at + i * height + k] : 0) * column[k];
    return static_cast<Scalar>(sum);
  };
  if constexpr (kExact) {
    Scalar mixed[kMostRows];
    for (int i = 0; i < kMostRows; ++i) mixed[i] = row(i);
    for (int i = 0; i < kMostRows; ++i) out[i * down] = mixed[i];
  } else {
    BLOCKCRS_KEEP_ROLLED
    for (int i = 0; i < height; ++i) out[i * down] = row(i);
  }
}

template <int kHeight = 1, typename... Arguments, typename Scalar>
BLOCKCRS_HOST_DEVICE void MixAnyColumn(const Scalar* in, Scalar* out,
                                       int height, const Arguments&... rest) {
  if constexpr (kHeight > kTallestCompiledMatrix) {
    MixColumn<kDicedHeight, false>(in, out, height, rest...);
  } else {
    height == kHeight ? MixColumn<kHeight>(in, out, height, rest...)
                      : MixAnyColumn<kHeight + 1>(in, out, height, rest...);
  }
}

// One column of one cell, whose matrix is at matrix[at] unless `at` is
// negative.
template <typename Scalar, typename Matrix, typename Int>
BLOCKCRS_HOST_DEVICE void WeighColumn(const Scalar* in, Scalar* out, int height,
                                      Int down, const Matrix& matrix, Int at,
                                      double factor) {
  if (at < 0) {
    BLOCKCRS_KEEP_ROLLED
    for (int left = height; left > 0;
         left -= 2, in += 2 * down, out += 2 * down) {
      const double second = left > 1 ? in[down] : 0;
      out[0] = static_cast<Scalar>(factor * in[0]);
      if (left > 1) out[down] = static_cast<Scalar>(factor * second);
    }
  } else {
    MixAnyColumn(in, out, height, down, matrix, at, factor);
  }
}

template <typename Scalar, bool kWithMatrices>
struct WeighTile {
  static constexpr bool kLeavesSums = false;
  static constexpr TileUse kUse =
      kWithMatrices ? TileUse::kMatrices : TileUse::kFactors;
  static constexpr uint16_t kNoMatrix = 0xFFFF;

  template <typename Team>
  BLOCKCRS_HOST_DEVICE void Run(const TileTables& tables, int64_t t,
                                char* memory) const {
    const StagedTile<Team, Scalar, kUse> staged(tables, t, in, memory);
    const double* matrices = StageRows<Team>(staged);
    const ValueSpan scale = rows.weights.column_scale;
    Team::Sync();
    staged.ForEachColumn([&](int s, Strip strip, int j) {
      double* to = staged.column_vector() + strip.first_column() + j;
      if (!scale.empty())
        return StartOftenReadEntry(to, scale,
                                   staged.Index(kStripColumns, s) + j);
      *to = 1;
    });
    AwaitCopies<Team>();
    staged.ForEachColumn([&](int /*s*/, Strip strip, int j) {
      const double factor = staged.column_vector()[strip.first_column() + j];
      staged.ForEachCell(
          strip, j, [&](TileCell cell, Scalar* values, int down) {
            const int at =
                kWithMatrices ? staged.of_row()[cell.first()] : kNoMatrix;
            WeighColumn(values, values, cell.size(), down, matrices,
                        at == kNoMatrix ? -1 : at,
                        factor * staged.row_vector()[cell.first()]);
          });
    });
    Team::Sync();
    staged.ForEachStretch([&](Stretch stretch, int lane, int lanes) {
      const Scalar* from = staged.values() + stretch.first_value;
      Scalar* to = out + stretch.source();
      if (stretch.line_length() > 0) {
        return staged.ForEachValue(
            stretch, lane, lanes,
            [&](int here, int64_t there) { to[there] = from[here]; });
      }
      ForEachVector(
          to, stretch.length, staged.Aligned(stretch, out), lane, lanes,
          [&](int i) { StreamVector(to + i, from + i); },
          [&](int i) { to[i] = from[i]; });
    });
  }

  // Leaves each row block's factor, and the place of its matrix, at its first
  // row.
  template <typename Team, typename Staged>
  BLOCKCRS_HOST_DEVICE const double* StageRows(const Staged& staged) const {
    const TileHeader& tile = staged.header();
    const ValueSpan source = rows.weights.row_matrices;
    double* matrices = staged.matrices();
    // The tile's matrices lie side by side, unless a tall one comes between.
    const bool together = kWithMatrices && rows.origin == nullptr;
    if (together && source.wide()) {
      const double* from =
          static_cast<const double*>(source.data()) + tile.first_matrix_entry;
      matrices += PhaseOf(from);
      StartArray(matrices, from, tile.num_matrix_entries, true, Team::rank(),
                 Team::size());
    } else if (together) {
      BLOCKCRS_KEEP_ROLLED
      for (int e = Team::rank(); e < tile.num_matrix_entries; e += Team::size())
        matrices[e] = source[tile.first_matrix_entry + e];
    }
    staged.AwaitTables([&](const TileHeader& later) {
      if (rows.origin != nullptr) return;
      Prefetch(rows.weights.row_factors, later.first_row_block,
               later.num_row_blocks);
      if (kWithMatrices)
        Prefetch(source, later.first_matrix_entry, later.num_matrix_entries);
    });
    BLOCKCRS_KEEP_ROLLED
    for (int k = Team::size() - 1 - Team::rank(); k < tile.num_row_blocks;
         k += Team::size()) {
      const TileRowBlock block =
          staged.template table<TileRowBlock>(kRowBlocks)[k];
      const int32_t r = tile.first_row_block + k;
      if (block.height() == 0) continue;
      double* factor = staged.row_vector() + block.first_row();
      if (rows.weights.row_factors.empty()) {
        *factor = 1;
      } else {
        StartEntry(factor, rows.weights.row_factors, rows.Origin(r));
      }
      if constexpr (kWithMatrices) {
        const uint16_t at = staged.template table<uint16_t>(kMatrixStarts)[k];
        const int64_t start = together ? 0 : rows.Matrix(r, block.height());
        staged.of_row()[block.first_row()] = start < 0 ? kNoMatrix : at;
        if (together || start < 0) continue;
        BLOCKCRS_KEEP_ROLLED
        for (int e = 0; e < block.height() * block.height(); ++e)
          StartEntry(matrices + at + e, source, start + e);
      }
    }
    return matrices;
  }

  RowWeights rows;
  const Scalar* in;
  Scalar* out;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRODUCTS_WEIGH_TILE_CUH_
