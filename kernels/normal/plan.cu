#include "blockcrs/kernels/normal/block_order.h"
#include "blockcrs/kernels/normal/plan.h"
#include "blockcrs/kernels/normal/warp_sums.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

struct Totals {
  int32_t widest = 0;
  int32_t most_terms = 0;
  Atomic64 longest_row = 0;
  int64_t num_cols = 0;
  int64_t num_nonzeros = 0;
  int64_t num_items = 0;
  int64_t num_groups = 0;
};

struct BlockRows {
  BLOCKCRS_HOST_DEVICE int32_t operator[](int32_t i) const {
    return blocks[i].a;
  }

  Span<const TermBlock> blocks;
};

// Segments cover about as many rows whatever the slices, but are longer where
// their partial sums would outgrow a quarter of J.
struct SegmentRule {
  SegmentRule(const Terms& terms, int64_t values, TermRules rules)
      : least_bits(std::max(BitsFor(int64_t{kTermsPerSegment} * kRowsPerTerm) -
                                BitsFor(terms.rows_per_slice),
                            0)),
        terms_per_entry(static_cast<double>(terms.count) /
                        static_cast<double>(std::max(values, rules.few / 2)) *
                        4) {}

  BLOCKCRS_HOST_DEVICE uint8_t Bits(int64_t entries) const {
    const double terms = terms_per_entry * static_cast<double>(entries);
    int bits = least_bits;
    while (bits < 30 && 1 << bits < terms) ++bits;
    return bits;
  }

  int least_bits;
  double terms_per_entry;
};

// Sums over the blocks before each, and over all.
struct Counts {
  Counts(const Context& context, int64_t num_blocks, bool wide)
      : size(num_blocks + 1),
        both(context, 2 * size, wide),
        widths(context, size, wide) {}

  MutableIndexSpan items() { return both.span().subspan(0, size); }
  // Plus all the items, since the two share a scan.
  MutableIndexSpan groups() { return both.span().subspan(size, size); }

  int64_t size;
  IndexBuffer both;
  // Of the blocks' parts of a row of the result; for cells, the sizes of those
  // off the diagonal.
  IndexBuffer widths;
};

void FindBlockRows(SumPlan& plan, Pattern p, int32_t col_begin) {
  plan.col_start = {plan.context, plan.num_col_blocks + 1};
  plan.first_block = {plan.context, plan.num_col_blocks + 1};
  int64_t* col_start = plan.col_start.data();
  int32_t* first_block = plan.first_block.data();
  const BlockRows rows = {plan.terms.blocks};
  ForEach(plan.context, "FindBlockRows", plan.num_col_blocks + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t a) {
            col_start[a] = p.col_start[col_begin + a] - p.col_start[col_begin];
            first_block[a] = LowerBound(
                rows, 0, static_cast<int32_t>(rows.blocks.size()), a);
          });
}

// Describes each block but for its place.
void DescribeBlocks(SumPlan& plan, SegmentRule rule, Counts& counts,
                    Totals* totals) {
  const int64_t count = plan.terms.blocks.size();
  plan.blocks = {plan.context, count};
  SumBlock* blocks = plan.blocks.data();
  const Span<const int32_t> order = plan.order;
  const MutableIndexSpan items = counts.items();
  const MutableIndexSpan groups = counts.groups();
  const MutableIndexSpan widths = counts.widths.span();
  const TermBlock* found = plan.terms.blocks.data();
  const int64_t* col_start = plan.col_start.data();
  const SumShape shape = plan.shape;
  const int side = plan.side();
  const bool by_warp = plan.by == SumBy::kWarp;
  ForEach(
      plan.context, "DescribeBlocks", count + 1,
      [=] BLOCKCRS_HOST_DEVICE(int64_t k) {
        const int64_t i = k < order.size() ? order[k] : k;
        items.Set(k, 0);
        groups.Set(i, 0);
        widths.Set(i, 0);
        if (i == count) return;
        const auto [a, b, first_term, num_terms] = found[i];
        SumBlock block = {};
        block.first_term = first_term;
        block.num_terms = num_terms;
        block.height = static_cast<int32_t>(col_start[a + 1] - col_start[a]);
        block.width = static_cast<int32_t>(col_start[b + 1] - col_start[b]);
        block.col_block = b;
        block.on_diagonal = a == b;
        block.only_diagonal =
            shape == SumShape::kDiagonal ||
            (shape != SumShape::kBlockDiagonal && block.num_terms == 0);
        block.staircase = shape == SumShape::kLower && !block.only_diagonal;
        if (shape == SumShape::kCells && num_terms == 0) block.height = 0;
        block.segment_bits = rule.Bits(block.NumPatches(side) * side * side);
        blocks[i] = block;

        const int32_t segments = block.NumSegments();
        items.Set(k, by_warp ? std::max(CeilDiv<int64_t>(num_terms,
                                                         kTermsPerWarpItem),
                                        int64_t{1})
                             : segments * block.NumPatches(side));
        if (segments > 1) groups.Set(i, block.NumPatches(side));
        if (shape == SumShape::kCells) {
          if (a != b) widths.Set(i, int64_t{block.height} * block.width);
        } else if (!block.only_diagonal && !(block.staircase && a == b)) {
          widths.Set(i, block.width);
        }
        RaiseTo(&totals->widest, block.width);
        RaiseTo(&totals->most_terms, block.num_terms);
      });
  ExclusiveSum(plan.context, counts.both.span());
  ExclusiveSum(plan.context, widths);
}

void PlaceBlocks(SumPlan& plan, Counts& counts, Totals* totals) {
  const IndexSpan width_before = counts.widths.span();
  const int32_t rows = plan.num_col_blocks;
  const int64_t count = plan.blocks.size();
  Buffer<int64_t> buffer(plan.context, rows + 1);
  int64_t* nonzeros_before = buffer.data();
  SumBlock* blocks = plan.blocks.data();
  const int32_t* first_block = plan.first_block.data();
  const bool cells = plan.shape == SumShape::kCells;
  ForEach(plan.context, "CountBlockRows", rows + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t a) {
            nonzeros_before[a] = 0;
            if (a == rows) return;
            SumBlock first = blocks[first_block[a]];
            const int64_t length = cells ? first.width
                                         : width_before[first_block[a + 1]] -
                                               width_before[first_block[a]];
            RaiseTo<Atomic64>(&totals->longest_row, length);
            first.stride =
                static_cast<int32_t>(std::min<int64_t>(length, INT32_MAX));
            nonzeros_before[a] =
                first.Position(first.height, first.FirstCol(first.height));
          });
  ExclusiveSum(plan.context, buffer);

  const TermBlock* found = plan.terms.blocks.data();
  const int64_t* col_start = plan.col_start.data();
  const IndexSpan items_before = counts.items();
  const IndexSpan groups_before = counts.groups();
  ForEach(
      plan.context, "PlaceBlocks", count + 1,
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        if (i == count) {
          totals->num_cols = col_start[rows];
          totals->num_nonzeros =
              nonzeros_before[rows] +
              (cells ? std::min(width_before[count],
                                INT64_MAX - nonzeros_before[rows])
                     : 0);
          totals->num_items = items_before[count];
          totals->num_groups = groups_before[count] - items_before[count];
          return;
        }
        const int32_t a = found[i].a;
        if (cells) {
          blocks[i].destination = blocks[i].on_diagonal
                                      ? nonzeros_before[a]
                                      : nonzeros_before[rows] + width_before[i];
          blocks[i].stride = blocks[i].width;
          return;
        }
        const int64_t before = width_before[first_block[a]];
        blocks[i].destination = nonzeros_before[a] + width_before[i] - before;
        blocks[i].stride =
            static_cast<int32_t>(width_before[first_block[a + 1]] - before);
      });
}

void MakeGuide(SumPlan& plan, Counts& counts) {
  constexpr int kItems = ItemGuide::kItems;
  const auto num_blocks = static_cast<int32_t>(plan.blocks.size());
  plan.guide = {plan.context, CeilDiv<int64_t>(plan.num_items, kItems)};
  plan.groups_before = {plan.context, plan.num_groups > 0 ? num_blocks : 0,
                        IsWide(plan.num_groups)};
  const Span<ItemGuide> guide = plan.guide;
  const MutableIndexSpan groups_before = plan.groups_before.span();
  const IndexSpan items = counts.items();
  const IndexSpan groups = counts.groups();
  ForEach(
      plan.context, "MakeGuide", std::max(guide.size(), groups_before.size()),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        if (i < groups_before.size())
          groups_before.Set(i, groups[i] - groups[0]);
        if (i >= guide.size()) return;
        const int64_t first = i * kItems;
        int32_t b = FindInterval(items, 0, num_blocks, first);
        ItemGuide entry = {first - items[b], b, 0};
        for (++b; b < num_blocks && items[b] < first + kItems; ++b)
          entry.starts |= 1U << (items[b] - first);
        guide[i] = entry;
      },
      30);
}

void PlanBlocks(SumPlan& plan, SegmentRule rule, int32_t widest,
                bool wide_index) {
  Buffer<Totals> buffer = MakeOne<Totals>(
      plan.context, [] BLOCKCRS_HOST_DEVICE() { return Totals{}; });
  // No count can pass that of the entries of all the segments.
  const double segments = static_cast<double>(
      plan.terms.blocks.size() +
      (plan.terms.count >> (plan.by == SumBy::kWarp ? 0 : rule.least_bits)));
  const double side = std::max(widest, 1);
  Counts counts(plan.context, plan.terms.blocks.size(),
                2 * segments * side * side > INT32_MAX);
  DescribeBlocks(plan, rule, counts, buffer.data());
  PlaceBlocks(plan, counts, buffer.data());
  plan.terms.blocks = {};
  const Totals totals = Read(plan.context, buffer.data());
  CheckFits(totals.num_nonzeros, "non-zeros", wide_index);
  CheckBelowLimit(static_cast<int64_t>(totals.longest_row),
                  "non-zeros in a row of a sum");
  plan.sizes = {totals.num_cols, totals.num_cols, totals.num_nonzeros};
  plan.widest_block = totals.widest;
  plan.most_terms = totals.most_terms;
  plan.num_items = totals.num_items;
  plan.num_groups = totals.num_groups;
  MakeGuide(plan, counts);
}

bool SuitsWarps(const SumPlan& plan, const Layout& layout) {
  const int32_t widest = layout.largest_block[1];
  return plan.shape != SumShape::kDiagonal && plan.reads == Reads::kCells &&
         !plan.column_major && plan.terms.plain() &&
         plan.terms.rows_per_slice == kRowsPerTerm &&
         !IsWide(layout.values.size) && widest >= kNarrowestWarpSum &&
         widest <= kWidestWarpSum &&
         layout.sizes.num_nonzeros >=
             int64_t{kSmallestWarpSumCell} * layout.pattern.num_cells &&
         CanSumByWarp(plan.context);
}

}  // namespace

SumPlan::SumPlan(const Submatrix& matrix, SumShape sum_shape, Reads reading,
                 bool wide_index, TermRules rules)
    : context(matrix.context()),
      shape(sum_shape),
      reads(reading),
      column_major(reads == Reads::kCells && matrix.pattern().column_major),
      num_col_blocks(matrix.bounds().num_col_blocks()),
      single_rows(matrix.layout().common_height == 1),
      terms(FindTerms(matrix, shape, reads, wide_index, rules)) {
  const Layout& layout = matrix.layout();
  FindBlockRows(*this, layout.pattern, matrix.bounds().col_begin);
  if (rules.by_patch || context.is_cuda()) by = SumBy::kPatch;
  if (rules.by_warp && SuitsWarps(*this, layout)) by = SumBy::kWarp;
  if (context.is_cuda() && by == SumBy::kPatch &&
      shape > SumShape::kBlockDiagonal &&
      terms.blocks.size() > rules.few_blocks)
    order = OrderByLength(context, terms.blocks);
  PlanBlocks(*this, {terms, layout.sizes.num_nonzeros, rules},
             layout.largest_block[1], wide_index);
  if (by == SumBy::kWarp && guide.size() > 1 &&
      terms.count > rules.few_terms_in_order)
    OrderByPosition(*this, layout);
  // A term has about as many values as a cell, and uses each for a patch's row.
  const double values = static_cast<double>(layout.sizes.num_nonzeros) /
                        std::max(layout.pattern.num_cells, 1) *
                        static_cast<double>(terms.count);
  item_cost = 30 + side() * values / std::max<double>(num_items, 1);
}

}  // namespace blockcrs::internal
