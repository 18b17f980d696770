#include <algorithm>
#include <numeric>

#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/primitives/unroll.h"
#include "blockcrs/kernels/primitives/warp.cuh"
#include "blockcrs/kernels/structure/repeats.h"
#include "blockcrs/kernels/tuning.h"

namespace blockcrs::internal {
namespace {

// Which repeats have an E cell in every row block, and which in some not.
struct Sides {
  bool in_e[kMostRepeats];
  bool not_in_e[kMostRepeats];
  int64_t num_e_cols;
};

struct FirstRowBlocks {
  int32_t of[kMostRepeats];
};

Sides FindSides(const Layout& layout, int32_t num_e) {
  const Context& context = layout.context;
  const Pattern p = layout.pattern;
  FirstRowBlocks first = {};
  std::fill_n(first.of, kMostRepeats, INT32_MAX);
  for (size_t k = 0; k < layout.repeats.size(); ++k)
    first.of[k] = layout.repeats[k].first_row_block;
  Buffer<Sides> buffer = MakeOne<Sides>(context, [=] BLOCKCRS_HOST_DEVICE() {
    return Sides{{}, {}, p.col_start[num_e]};
  });
  Sides* sides = buffer.data();
  ForEach(context, "FindSides", p.num_row_blocks,
          [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
            int k = -1;
            for (const int32_t begin : first.of) k += begin <= r;
            const bool in_e =
                p.NumCells(r) > 0 && p.col_block[p.first_cell[r]] < num_e;
            Raise((in_e ? sides->in_e : sides->not_in_e) + k);
          });
  return Read(context, sides);
}

// The columns are cut into periods, each of whole row blocks and of 16 bytes
// for each of `lanes` threads. A thread stores at one place in several periods,
// and so works out only once which cells it is in.
template <typename Index>
struct WriteRepeat {
  static constexpr int kVector = 16 / sizeof(Index);
  struct alignas(16) Vector {
    Index at[kVector];
  };

  BLOCKCRS_HOST_DEVICE void operator()(int64_t thread) const {
    const int64_t rows = int64_t{repeat.num_row_blocks} * repeat.height;
    for (int64_t i = thread; i <= rows; i += num_threads)
      offsets[i] = static_cast<Index>(first_nonzero + i * repeat.width);
    if (repeat.width > 0) WriteColumns(static_cast<uint32_t>(thread));
  }

  BLOCKCRS_HOST_DEVICE void WriteColumns(uint32_t thread) const {
    const uint32_t area = repeat.height * repeat.width;
    const uint32_t period = lanes * kVector;
    const int32_t step = period / area;  // In row blocks.
    const int64_t first_period = int64_t{thread / lanes} * stores;
    const int32_t place =
        static_cast<int32_t>(thread % lanes) * kVector - phase;

    int64_t row_block[kVector];
    int32_t cell[kVector];
    Index shift[kVector];
    BLOCKCRS_UNROLL
    for (int u = 0; u < kVector; ++u) {
      const uint32_t later = place + u + period;  // Never negative.
      const int64_t column =
          width_before[repeat.first_cell] + later % repeat.width;
      cell[u] = FindInterval(width_before, repeat.first_cell,
                             repeat.first_cell + num_cells, column);
      shift[u] =
          static_cast<Index>(column - width_before[cell[u]] - first_column);
      row_block[u] = (first_period - 1) * step + later / area;
    }

    const int64_t count = int64_t{repeat.num_row_blocks} * area;
    int64_t i = first_period * period + place;
    BLOCKCRS_KEEP_ROLLED
    for (int left = stores; left > 0 && i < count;
         left -= kRepeatStoresAtOnce) {
      Vector loaded[kRepeatStoresAtOnce];
      for (Vector& vector : loaded) {
        BLOCKCRS_UNROLL
        for (int u = 0; u < kVector; ++u) {
          const bool inside = static_cast<uint64_t>(row_block[u]) <
                              static_cast<uint64_t>(repeat.num_row_blocks);
          const auto r = static_cast<int32_t>(inside ? row_block[u] : 0);
          vector.at[u] =
              cell_columns[cell[u] + r * repeat.cells_each] + shift[u];
          row_block[u] += step;
        }
      }
      for (const Vector& vector : loaded) {
        if (i >= 0 && i + kVector <= count) {
          *reinterpret_cast<Vector*>(columns + i) = vector;
        } else {
          BLOCKCRS_UNROLL
          for (int u = 0; u < kVector; ++u) {
            if (i + u >= 0 && i + u < count) columns[i + u] = vector.at[u];
          }
        }
        i += period;
      }
    }
  }

  Repeat repeat;
  int32_t num_cells;
  IndexSpan width_before;
  const int32_t* cell_columns;
  int64_t first_column;
  int64_t first_nonzero;
  Index* offsets;  // The repeat's part of the output.
  Index* columns;
  int32_t phase;  // How far `columns` is into a line of the cache.
  uint32_t lanes;
  int32_t stores;
  int64_t num_threads;
};

template <typename Index>
void Run(const Context& context, WriteRepeat<Index> write) {
  const Repeat& repeat = write.repeat;
  const int32_t area = repeat.height * repeat.width;
  const int64_t count = int64_t{repeat.num_row_blocks} * area;
  write.phase =
      reinterpret_cast<uintptr_t>(write.columns) % kLineBytes / sizeof(Index);
  write.lanes = std::lcm(std::max(area, 1), kWarpThreads);
  write.stores = count < kFewNonzeros ? kRepeatStoresAtOnce : kRepeatStores;
  const int64_t each = int64_t{write.lanes} * write.kVector * write.stores;
  write.num_threads =
      area > 0
          ? CeilDiv(count + write.phase, each) * write.lanes
          : int64_t{repeat.num_row_blocks} * repeat.height / kRepeatStores + 1;
  ForEach(context, "WriteRepeat", write.num_threads, write, 4.0 * write.stores);
}

}  // namespace

std::vector<RepeatedStructure> RepeatedStructure::Of(
    const Submatrices& matrices) {
  const Layout& layout = matrices[0].layout();
  const Bounds& bounds = matrices[0].bounds();
  const int32_t num_blocks = layout.pattern.num_col_blocks;
  if (layout.repeats.empty() || matrices[0].transposed() ||
      layout.pattern.first_column.wide() ||
      (bounds.col_begin > 0 && bounds.col_end < num_blocks))
    return {};
  // The whole is F with no E.
  const bool only_f = matrices.size() == 1 && bounds.col_end == num_blocks;
  const int32_t num_e = only_f ? bounds.col_begin : bounds.col_end;
  if (num_e > layout.most_e_blocks) return {};
  const Sides sides = num_e > 0 ? FindSides(layout, num_e) : Sides{};

  std::vector<RepeatedStructure> both(2);
  RepeatedStructure& e = both[0];
  RepeatedStructure& f = both[1];
  e.sizes_ = {layout.sizes.num_rows, sides.num_e_cols, 0};
  f.sizes_ = {layout.sizes.num_rows, layout.sizes.num_cols - sides.num_e_cols,
              0};
  f.first_column_ = sides.num_e_cols;
  for (size_t k = 0; k < layout.repeats.size(); ++k) {
    if (sides.in_e[k] && sides.not_in_e[k]) return {};
    const Repeat& repeat = layout.repeats[k];
    const int32_t e_cells = sides.in_e[k] ? 1 : 0;
    Shown left = {repeat, e_cells};
    Shown right = {repeat, repeat.cells_each - e_cells};
    left.repeat.width = e_cells * repeat.first_width;
    right.repeat.width -= left.repeat.width;
    right.repeat.first_cell += e_cells;
    const int64_t rows = int64_t{repeat.num_row_blocks} * repeat.height;
    e.shown_.push_back(left);
    f.shown_.push_back(right);
    e.sizes_.num_nonzeros += rows * left.repeat.width;
    f.sizes_.num_nonzeros += rows * right.repeat.width;
  }
  if (matrices.size() == 1) return {both[only_f ? 1 : 0]};
  return both;
}

void RepeatedStructure::Write(const Layout& layout,
                              const StructureArrays& arrays) const {
  const Pattern& p = layout.pattern;
  arrays.row_offsets.Visit([&](auto* offsets) {
    using Index = std::decay_t<decltype(*offsets)>;
    auto* columns = static_cast<Index*>(arrays.columns.data());
    int64_t nonzeros = 0;
    for (const auto& [repeat, num_cells] : shown_) {
      Run(layout.context,
          WriteRepeat<Index>{repeat, num_cells, p.width_before,
                             static_cast<const int32_t*>(p.first_column.data()),
                             first_column_, nonzeros, offsets,
                             columns + nonzeros});
      const int64_t rows = int64_t{repeat.num_row_blocks} * repeat.height;
      offsets += rows;
      nonzeros += rows * repeat.width;
    }
  });
}

}  // namespace blockcrs::internal
