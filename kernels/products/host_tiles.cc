// A host thread takes its tile a row block at a time, with code compiled for
// that height, so that the rows' sums stay in registers. Along a run it reads
// no table of positions or widths.

#include "blockcrs/kernels/products/host_tiles.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>
#include <vector>

#include "blockcrs/context/parallel.h"
#include "blockcrs/kernels/primitives/pair.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {
namespace {

// How far ahead values are asked for, and the cells' entries of the vectors.
constexpr int kBytesAhead = 4 << 10;
constexpr int kCellsAhead = 32;
constexpr double kZeros[kDicedWidth] = {};

// A cell of a run's first row block, and its likes in the others.
struct RunCell {
  int64_t position;
  int64_t step;
  int32_t stride;
  int32_t width;
};

template <typename Scalar, int kHeight, bool kColumnMajor>
struct HostCell {
  // rows[i] += row i · x, in two halves.
  template <typename In>
  void AddToRows(const In* x, Pair* rows) const {
    int j = 0;
    for (; j + 1 < width; j += 2) {
      AskForLater(j);
      const Pair in = PairAt(x + j);
#pragma GCC unroll 16
      for (int i = 0; i < kHeight; ++i)
        rows[i] += PairAt(At(i, j), across()) * in;
    }
    if (j == width) return;
    AskForLater(j);
#pragma GCC unroll 16
    for (int i = 0; i < kHeight; ++i)
      rows[i] += Pair{*At(i, j) * static_cast<double>(x[j]), 0};
  }

  // out[j] = old[j] + column j · y, where both halves of each y are the same.
  void AddToColumns(const Pair* y, const double* old, double* out) const {
    int j = 0;
    for (; j + 1 < width; j += 2) {
      AskForLater(j);
      Pair sum = PairAt(At(0, j), across()) * y[0];
#pragma GCC unroll 16
      for (int i = 1; i < kHeight; ++i)
        sum += PairAt(At(i, j), across()) * y[i];
      sum += PairAt(old + j);
      out[j] = sum[0];
      out[j + 1] = sum[1];
    }
    if (j == width) return;
    AskForLater(j);
    double sum = *At(0, j) * y[0][0];
#pragma GCC unroll 16
    for (int i = 1; i < kHeight; ++i) sum += *At(i, j) * y[i][0];
    out[j] = old[j] + sum;
  }

  // For as many later values as two columns use up.
  // GCC would drop a call that does no more than this.
  [[gnu::always_inline]] void AskForLater(int j) const {
    const uintptr_t later =
        reinterpret_cast<uintptr_t>(values + j * kHeight) + kBytesAhead;
#pragma GCC unroll 4
    for (size_t at = 0; at < sizeof(Scalar) * 2 * kHeight; at += kCacheLine) {
      __builtin_prefetch(reinterpret_cast<const void*>(later + at), 0, 2);
    }
  }

  int64_t across() const { return kColumnMajor ? stride : 1; }
  const Scalar* At(int i, int j) const {
    return values + i * (kColumnMajor ? 1 : stride) + j * across();
  }

  const Scalar* values;
  int64_t stride;
  int width;
};

template <typename Scalar, typename In>
class TileWorker {
 public:
  TileWorker(const HostTiles& tiles, Operator op, const Pass& pass)
      : host_(tiles), p_(tiles.diced.pattern()), op_(op), pass_(pass) {}

  void Run(int32_t t) {
    static constexpr auto kHeights =
        std::make_integer_sequence<int, kDicedHeight>();
    static constexpr std::array kCompiled = {ForEachHeight<false>(kHeights),
                                             ForEachHeight<true>(kHeights)};
    const Tiles& tiles = host_.tiling.tiles();
    const SplitRows split = host_.split_rows.data()[t];
    const int32_t first = tiles.start[t].row_block;
    const int32_t end = tiles.EndRowBlock(t);
    const int32_t whole_end = end - (split.tail >= 0);
    const Span<const int32_t> runs = *host_.runs;
    const int32_t* run_end = std::ranges::upper_bound(runs, first);
    for (int32_t r = first, count = 0; r < end; r += count) {
      if (r == *run_end) ++run_end;
      const int64_t partial = r == whole_end ? split.tail
                              : r == first   ? split.head
                                             : -1;
      count = partial >= 0 || !host_.diced.stride.empty()
                  ? 1
                  : std::min(*run_end, whole_end) - r;
      if (p_.Height(r) == 0 || (pass_.only_split && partial < 0)) continue;
      const int32_t cell = std::max(p_.first_cell[r], tiles.start[t].cell);
      const int32_t end_cell =
          std::min(p_.first_cell[r + 1], tiles.start[t + 1].cell);
      (this->*kCompiled[p_.column_major][p_.Height(r) - 1])(
          {p_.row_start[r], count, cell, end_cell - cell, partial});
    }
  }

 private:
  // Row blocks of one run. Only one alone can be split.
  struct Rows {
    int64_t first_row;
    int32_t count;
    int32_t first_cell;
    int32_t cells_each;
    int64_t partial;  // Or -1.
  };

  template <bool kColumnMajor, int... kLess>
  static constexpr auto ForEachHeight(
      std::integer_sequence<int, kLess...> /*all*/) {
    return std::array{&TileWorker::RunRows<kLess + 1, kColumnMajor>...};
  }

  template <int kHeight, bool kColumnMajor>
  void RunRows(Rows rows) {
    const RunCell* const cells = Describe(rows, kColumnMajor ? kHeight : 0);
    const Operands operands = pass_.operands;
    const auto* values = static_cast<const Scalar*>(operands.values.data());
    const auto* x = static_cast<const In*>(operands.x.data());
    const IndexSpan columns = p_.first_column;
    const IndexSpan partials = host_.cell_partials.span();
    double* const sums = pass_.partials;
    const bool split = rows.partial >= 0;
    for (int64_t b = 0; b < rows.count; ++b) {
      const int64_t row = rows.first_row + b * kHeight;
      const int64_t first = rows.first_cell + b * rows.cells_each;
      // Cells whose entries of the vectors are worth asking for now.
      const int64_t later = std::min<int64_t>(first + kCellsAhead,
                                              p_.num_cells - rows.cells_each);
      const auto cell = [&](int32_t k) {
        return HostCell<Scalar, kHeight, kColumnMajor>{
            values + cells[k].position + b * cells[k].step, cells[k].stride,
            cells[k].width};
      };
      Pair y[kHeight] = {};
      const auto set_y = [&](const auto& entry) {
#pragma GCC unroll 16
        for (int i = 0; i < kHeight; ++i)
          y[i] = Pair{} + static_cast<double>(entry(i));
      };
      if (op_ == Operator::kTransposed) {
        set_y([&](int i) { return x[row + i]; });
      } else if (op_ == Operator::kNormal && split) {
        set_y([&](int i) { return pass_.split_products[row + i]; });
      } else {
        for (int32_t k = 0; k < rows.cells_each; ++k) {
          const In* ahead = x + columns[later + k];
          __builtin_prefetch(ahead);
          __builtin_prefetch(ahead + 7);
          cell(k).AddToRows(x + columns[first + k], y);
        }
        set_y([&](int i) { return y[i][0] + y[i][1]; });
      }
      if (op_ == Operator::kAsIs) {
#pragma GCC unroll 16
        for (int i = 0; i < kHeight; ++i) {
          split ? static_cast<void>(pass_.partials[rows.partial + i] = y[i][0])
                : operands(row + i, y[i][0]);
        }
        continue;
      }
      for (int32_t k = 0; k < rows.cells_each; ++k) {
        const double* ahead = sums + Place(partials[later + k]);
        __builtin_prefetch(ahead, 1);
        __builtin_prefetch(ahead + 7, 1);
        const int64_t partial = partials[first + k];
        double* out = sums + Place(partial);
        // A branch would be mispredicted.
        const double* olds[] = {out, kZeros};
        cell(k).AddToColumns(y, olds[partial < 0], out);
      }
    }
  }

  static int64_t Place(int64_t partial) { return partial ^ (partial >> 63); }

  const RunCell* Describe(const Rows& rows, int column_length) {
    if (cells_.size() < static_cast<size_t>(rows.cells_each))
      cells_.resize(rows.cells_each);
    const Span<const int32_t> strides = host_.diced.stride;
    for (int32_t k = 0; k < rows.cells_each; ++k) {
      const int32_t c = rows.first_cell + k;
      const auto width = static_cast<int32_t>(p_.CellWidth(c));
      cells_[k] = {p_.position[c],
                   rows.count > 1
                       ? p_.position[c + rows.cells_each] - p_.position[c]
                       : 0,
                   !strides.empty()    ? strides[c]
                   : column_length > 0 ? column_length
                                       : width,
                   width};
    }
    return cells_.data();
  }

  const HostTiles& host_;
  const Pattern p_;
  const Operator op_;
  const Pass pass_;
  std::vector<RunCell> cells_;
};

}  // namespace

void MultiplyOnHost(const Context& context, const HostTiles& tiles, Operator op,
                    const Pass& pass) {
  const int32_t count = tiles.tiling.tiles().count;
  const CrsSizes& sizes = tiles.diced.layout->sizes;
  const Nanoseconds cost =
      static_cast<double>(sizes.num_nonzeros + sizes.num_rows) /
      std::max(count, 1);
  pass.operands.values.Visit([&](auto* values) {
    pass.operands.x.Visit([&](auto* x) {
      ParallelFor(context.num_threads(), count, cost,
                  [&](int64_t begin, int64_t end) {
                    TileWorker<std::decay_t<decltype(*values)>,
                               std::decay_t<decltype(*x)>>
                        worker(tiles, op, pass);
                    for (int64_t i = begin; i < end; ++i)
                      worker.Run(static_cast<int32_t>(i));
                  });
    });
  });
}

}  // namespace blockcrs::internal
