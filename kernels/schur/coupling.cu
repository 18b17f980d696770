#include <algorithm>

#include "blockcrs/kernels/layout/validate.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/schur/coupling.h"

namespace blockcrs::internal {
namespace {

// What the rows of zeros have before each row block of J.
struct Zeros {
  int64_t* rows;
  int64_t* cells;
  int64_t* values;
};

struct Totals {
  int64_t zero_rows;
  int64_t zero_cells;
  int64_t zero_values;
  int64_t coupled_cells;
  int64_t diagonal_values;  // Of JᵀJ.
};

// The layout's arrays.
struct Arrays {
  int32_t* row_sizes;
  int32_t* col_sizes;
  int64_t* first_cell;
  int32_t* col_blocks;
  int64_t* positions;
};

Totals Count(Pattern p, int32_t num_e, const SumPlan& jtj, Zeros before) {
  const Context& context = jtj.context;
  const int32_t rows = p.num_row_blocks;
  ForEach(context, "CountZeros", rows + 1, [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
    const int32_t begin = p.first_cell[r];
    int32_t end = r < rows ? p.first_cell[r + 1] : begin;
    if (begin < end && p.col_block[begin] < num_e) end = begin;
    before.rows[r] = begin < end;
    before.cells[r] = end - begin;
    before.values[r] = p.width_before[end] - p.width_before[begin];
  });
  for (int64_t* counts : {before.rows, before.cells, before.values})
    ExclusiveSum(context, {counts, rows + 1});
  const SumBlock* blocks = jtj.blocks.data();
  const int32_t* first_block = jtj.first_block.data();
  return Fetch<Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    const SumBlock last = p.num_col_blocks > 0
                              ? blocks[first_block[p.num_col_blocks - 1]]
                              : SumBlock{};
    return Totals{before.rows[rows], before.cells[rows], before.values[rows],
                  first_block[num_e] - num_e, last.Position(last.height, 0)};
  });
}

void ListZeros(const Context& context, Pattern p, int32_t num_e, Zeros before,
               Arrays out) {
  ForEach(context, "ListZeros", p.num_cells,
          [=] BLOCKCRS_HOST_DEVICE(int32_t c) {
            const int32_t r = p.row_block[c];
            if (before.rows[r] == before.rows[r + 1]) return;
            const int32_t first = p.first_cell[r];
            const int64_t cell = before.cells[r] + (c - first);
            out.col_blocks[cell] = p.col_block[c] - num_e;
            out.positions[cell] =
                before.values[r] + p.width_before[c] - p.width_before[first];
            if (c > first) return;
            out.row_sizes[before.rows[r]] = 1;
            out.first_cell[before.rows[r]] = cell;
          });
}

// Each of an E block's cells in JᵀJ but the first is one of EᵀF.
void ListCoupled(Pattern p, int32_t num_e, SumPlan& jtj, Totals totals,
                 Arrays out) {
  SumBlock* blocks = jtj.blocks.data();
  const int32_t* first_block = jtj.first_block.data();
  ForEach(jtj.context, "ListCoupledBlocks", p.num_col_blocks + 1,
          [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
            const int64_t row = totals.zero_rows + b;
            if (b <= num_e)
              out.first_cell[row] = totals.zero_cells + first_block[b] - b;
            if (b == p.num_col_blocks) return;
            (b < num_e ? out.row_sizes[row] : out.col_sizes[b - num_e]) =
                p.Width(b);
          });
  ForEach(
      jtj.context, "ListCoupledCells", jtj.blocks.size(),
      [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
        SumBlock& block = blocks[i];
        if (block.on_diagonal) return;
        block.destination += totals.zero_values;
        if (i >= first_block[num_e]) return;
        const int64_t cell =
            totals.zero_cells + i - FindInterval(first_block, 0, num_e, i) - 1;
        out.col_blocks[cell] = block.col_block - num_e;
        out.positions[cell] = block.destination - totals.diagonal_values;
      },
      30);
}

struct SecondCell {
  int32_t row_block;
  int32_t cell;
};

}  // namespace

void RequireOneECell(const Submatrix& e) {
  const Context& context = e.context();
  const Pattern p = e.pattern();
  const int32_t num_e = e.bounds().col_end;
  if (num_e <= e.layout().most_e_blocks) return;
  const auto c = static_cast<int32_t>(FindFirst(
      context, "FindSecondECell", p.num_cells,
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        return p.col_block[i] < num_e && i > p.first_cell[p.row_block[i]];
      }));
  const auto found = Fetch<SecondCell>(context, [=] BLOCKCRS_HOST_DEVICE() {
    return SecondCell{p.row_block[c], p.CallerCell(c)};
  });
  throw InvalidLayout(found.row_block, found.cell,
                      "it is a second cell in E, where a Schur complement "
                      "allows a row block only one");
}

Coupling::Coupling(const Layout& j, int32_t num_e_blocks, SumPlan& jtj) {
  const Context& context = j.context;
  const Pattern& p = j.pattern;
  const int64_t n = p.num_row_blocks + int64_t{1};
  Buffer<int64_t> counts(context, 3 * n);
  const Zeros before = {counts.data(), counts.data() + n,
                        counts.data() + 2 * n};
  const Totals totals = Count(p, num_e_blocks, jtj, before);
  num_zero_rows = static_cast<int32_t>(totals.zero_rows);
  first_value = totals.diagonal_values;
  num_zeros = totals.zero_values;
  jtj.sizes.num_nonzeros +=
      std::min(num_zeros, INT64_MAX - jtj.sizes.num_nonzeros);

  Buffer<int32_t> row_sizes(context, totals.zero_rows + num_e_blocks);
  Buffer<int32_t> col_sizes(context, p.num_col_blocks - num_e_blocks);
  Buffer<int64_t> first_cell(context, row_sizes.size() + 1);
  Buffer<int32_t> col_blocks(context, totals.zero_cells + totals.coupled_cells);
  Buffer<int64_t> positions(context, col_blocks.size());
  const Arrays out = {row_sizes.data(), col_sizes.data(), first_cell.data(),
                      col_blocks.data(), positions.data()};
  if (num_zeros > 0) ListZeros(context, p, num_e_blocks, before, out);
  ListCoupled(p, num_e_blocks, jtj, totals, out);
  counts = {};
  layout = Validate(context, Upload(context, {row_sizes, col_sizes, first_cell,
                                              col_blocks, positions})
                                 .raw);
}

}  // namespace blockcrs::internal
