#include <algorithm>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/products/for_each_tile.cuh"
#include "blockcrs/kernels/products/weigh.h"
#include "blockcrs/kernels/products/weigh_tile.cuh"

namespace blockcrs::internal {
namespace {

enum class Counted : uint8_t { kMatrixEntries, kTallValues, kTallRows };

// How many come before each row block, and in all.
Buffer<int64_t> CountBefore(const Context& context, Pattern p, Counted what,
                            int64_t* total = nullptr) {
  Buffer<int64_t> buffer(context, p.num_row_blocks + 1);
  int64_t* counts = buffer.data();
  ForEach(context, "CountWeights", buffer.size(),
          [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
            counts[r] = 0;
            if (r == p.num_row_blocks) return;
            const int64_t height = p.Height(r);
            const int64_t width = p.width_before[p.first_cell[r + 1]] -
                                  p.width_before[p.first_cell[r]];
            if (what == Counted::kMatrixEntries) {
              counts[r] = height * height;
            } else if (height > kDicedHeight) {
              counts[r] = what == Counted::kTallRows ? height : height * width;
            }
          });
  ExclusiveSum(context, buffer);
  if (total != nullptr) *total = Read(context, counts + p.num_row_blocks);
  return buffer;
}

IndexBuffer Narrowed(const Context& context, Span<const int64_t> numbers,
                     int64_t largest) {
  IndexBuffer buffer(context, numbers.size(), IsWide(largest));
  const MutableIndexSpan out = buffer.span();
  ForEach(context, "Narrow", numbers.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) { out.Set(i, numbers[i]); });
  return buffer;
}

// The entries of the tall row blocks, of J or else of a vector, one an item.
struct TallEntries {
  struct Entry {
    int32_t row_block;
    int64_t row;
    int64_t top;  // Of its column, in the array.
    int64_t down;
    int64_t column;
  };

  BLOCKCRS_HOST_DEVICE Entry operator()(int64_t item) const {
    const int32_t r = FindInterval(before, 0, p.num_row_blocks, item);
    const int64_t rank = item - before[r];
    if (!of_values) return {r, rank, p.row_start[r], 1, 0};
    const int64_t first = p.width_before[p.first_cell[r]];
    const int64_t width = p.width_before[p.first_cell[r + 1]] - first;
    const int32_t c = FindInterval(p.width_before, p.first_cell[r],
                                   p.first_cell[r + 1], first + rank % width);
    const int64_t j = first + rank % width - p.width_before[c];
    return {r, rank / width,
            p.position[c] + (p.column_major ? j * p.Height(r) : j),
            p.column_major ? 1 : p.CellWidth(c), p.first_column[c] + j};
  }

  Pattern p;
  const int64_t* before;
  bool of_values;
};

// Every new entry needs a whole old column, so they wait in `scratch` while the
// other row blocks are weighed, and then replace what that pass left.
void MixTall(const Context& context, TallEntries entries, Span<double> scratch,
             Weights weights, IndexSpan matrix_start, ValueSpan in) {
  ForEach(
      context, "MixTall", scratch.size(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t item) {
        const TallEntries::Entry entry = entries(item);
        const int64_t height = entries.p.Height(entry.row_block);
        const int64_t row = matrix_start[entry.row_block] + entry.row * height;
        double sum = 0;
        for (int64_t k = 0; k < height; ++k)
          sum += weights.row_matrices[row + k] * in[entry.top + k * entry.down];
        if (!weights.row_factors.empty())
          sum *= weights.row_factors[entry.row_block];
        scratch[item] = weights.column_scale.empty()
                            ? sum
                            : sum * weights.column_scale[entry.column];
      },
      200);
}

void StoreTall(const Context& context, TallEntries entries,
               Span<const double> scratch, MutableValueSpan array) {
  ForEach(
      context, "StoreTall", scratch.size(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t item) {
        const TallEntries::Entry entry = entries(item);
        array.Set(entry.top + entry.row * entry.down, scratch[item]);
      },
      50);
}

template <typename Scalar>
void WeighOnHost(const Context& context, const Diced& diced, const Tiles& tiles,
                 const RowWeights& rows, const Scalar* in, Scalar* out) {
  const Pattern& p = diced.pattern();
  const ValueSpan scale = rows.weights.column_scale;
  const Nanoseconds cost =
      2.0 * diced.layout->sizes.num_nonzeros / std::max(tiles.count, 1);
  ParallelFor(
      context.num_threads(), tiles.count, cost,
      [&](int64_t begin, int64_t end) {
        for (int32_t c = tiles.start[begin].cell; c < tiles.start[end].cell;
             ++c) {
          const int32_t r = p.row_block[c];
          const int height = p.Height(r);
          const int width = p.CellWidth(c);
          const int64_t stride =
              !diced.stride.empty() ? diced.stride.data()[c] : p.LineLength(c);
          const int64_t matrix = rows.Matrix(r, height);
          const double factor = rows.Factor(r);
          for (int j = 0; j < width; ++j) {
            const int64_t top =
                p.position[c] + (p.column_major ? j * stride : j);
            WeighColumn(
                in + top, out + top, height, p.column_major ? 1 : stride,
                rows.weights.row_matrices, matrix,
                scale.empty() ? factor : factor * scale[p.first_column[c] + j]);
          }
        }
      });
}

template <typename Scalar>
struct WeighRowBlock {
  BLOCKCRS_HOST_DEVICE void operator()(int32_t r) const {
    const auto height = static_cast<int>(row_start[r + 1] - row_start[r]);
    WeighColumn(in + row_start[r], out + row_start[r], height, int64_t{1},
                rows.weights.row_matrices, rows.Matrix(r, height),
                rows.Factor(r));
  }

  RowWeights rows;
  IndexSpan row_start;
  const Scalar* in;
  Scalar* out;
};

template <bool kWithMatrices, typename Scalar>
void WeighStaged(const Context& context, const StagedTiles& tiles,
                 const RowWeights& rows, const Scalar* in, Scalar* out,
                 bool really) {
  ForEachTile<Scalar>(context, "WeighTiles", tiles,
                      WeighTile<Scalar, kWithMatrices>{rows, in, out}, really);
}

template <typename Scalar>
void LoadKernels(const Context& context, const StagedTiles& tiles,
                 bool with_matrices) {
  WeighStaged<false, Scalar>(context, tiles, {}, nullptr, nullptr,
                             /*really=*/false);
  ForEach(context, "WeighRows", 0, WeighRowBlock<Scalar>{});
  if (!with_matrices) return;
  WeighStaged<true, Scalar>(context, tiles, {}, nullptr, nullptr,
                            /*really=*/false);
  MixTall(context, {}, {}, {}, {}, {});
  StoreTall(context, {}, {}, {});
}

}  // namespace

WeightPlan::WeightPlan(const Layout& layout, bool with_matrices,
                       const TileRules* rules)
    : context_(layout.context),
      layout_(layout.shared_from_this()),
      diced_(Submatrix(layout, {})) {
  const Context& context = layout.context;
  const TileRules chosen =
      rules != nullptr ? *rules : TileRules::For(*diced_.layout, with_matrices);
  tiling_ = {*diced_.layout, chosen};
  if (chosen.staged) {
    const Buffer<int64_t> starts =
        with_matrices
            ? CountBefore(context, diced_.pattern(), Counted::kMatrixEntries)
            : Buffer<int64_t>();
    staged_ = std::make_unique<StagedTiles>(
        diced_, tiling_.tiles(),
        Strips(*diced_.layout, tiling_.tiles(), Strips::For::kWeights),
        StagedTiles::Extras{{}, nullptr, starts.data()});
    LoadKernels<float>(context, *staged_, with_matrices);
    LoadKernels<double>(context, *staged_, with_matrices);
  }
  tiling_.EndPlanning();
  if (!with_matrices) return;
  const Buffer<int64_t> starts = CountBefore(
      context, layout.pattern, Counted::kMatrixEntries, &num_matrix_entries_);
  matrix_start_ = Narrowed(context, starts, num_matrix_entries_);
  if (diced_.row_block.empty()) return;
  tall_values_before_ = CountBefore(context, layout.pattern,
                                    Counted::kTallValues, &num_tall_values_);
  tall_rows_before_ =
      CountBefore(context, layout.pattern, Counted::kTallRows, &num_tall_rows_);
  tall_scratch_ =
      KeptDoubles(context, std::max(num_tall_values_, num_tall_rows_));
}

WeightPlan::~WeightPlan() = default;

void WeightPlan::KeepOnlyForValues() {
  if (!staged_ || !diced_.row_block.empty()) return;
  layout_.reset();
  diced_.layout.reset();
}

template <typename F>
void WeightPlan::Weigh(bool of_values, const Weights& weights, ValueSpan in,
                       MutableValueSpan out, const F& weigh_diced) {
  const Context& context = context_;
  const TallEntries entries = {
      layout_ ? layout_->pattern : Pattern(),
      (of_values ? tall_values_before_ : tall_rows_before_).data(), of_values};
  const Span<double> tall =
      tall_scratch_.span().subspan(0, weights.row_matrices.empty() ? 0
                                      : of_values ? num_tall_values_
                                                  : num_tall_rows_);
  if (!tall.empty())
    MixTall(context, entries, tall, weights, matrix_start_.span(), in);
  out.Visit([&](auto* to) {
    using Scalar = std::decay_t<decltype(*to)>;
    weigh_diced(
        RowWeights{weights, diced_.row_block.data(), matrix_start_.span()},
        static_cast<const Scalar*>(in.data()), to);
  });
  if (!tall.empty()) StoreTall(context, entries, tall, out);
}

void WeightPlan::WeighValues(const Weights& weights, ValueSpan in,
                             MutableValueSpan out) {
  Weigh(true, weights, in, out,
        [&](const RowWeights& rows, auto* from, auto* to) {
          const Context& context = context_;
          if (!staged_)
            return WeighOnHost(context, diced_, tiling_.tiles(), rows, from,
                               to);
          weights.row_matrices.empty()
              ? WeighStaged<false>(context, *staged_, rows, from, to,
                                   /*really=*/true)
              : WeighStaged<true>(context, *staged_, rows, from, to,
                                  /*really=*/true);
        });
}

void WeightPlan::WeighRows(const Weights& weights, ValueSpan in,
                           MutableValueSpan out) {
  Weigh(false, weights, in, out,
        [&](const RowWeights& rows, auto* from, auto* to) {
          const Pattern& p = diced_.pattern();
          ForEach(context_, "WeighRows", p.num_row_blocks,
                  WeighRowBlock<std::decay_t<decltype(*to)>>{rows, p.row_start,
                                                             from, to},
                  20);
        });
}

}  // namespace blockcrs::internal
