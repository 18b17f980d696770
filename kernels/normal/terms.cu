// The blocks of a normal matrix are found by sorting its terms, in batches of
// block rows that are about as large as J and the blocks found so far. The
// sorted terms are kept as long as they take no more room than that.

#include <algorithm>
#include <utility>

#include "blockcrs/kernels/normal/column_terms.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

// Sorting a term takes about this many times the room of listing it.
constexpr int kSortingCost = 4;
constexpr int64_t kLargestBatch = 1 << 30;
// Terms between two whose cells are searched for among all.
constexpr int kGuideStep = 64;
// Slices add at most this share to the terms that J's values have room for.
constexpr double kShareOfSlices = 1.0 / 64;

// The block rows [begin, end). Ahead of their terms stands a placeholder for
// each diagonal block, so that the sort yields those that have no terms too.
struct Batch {
  BLOCKCRS_HOST_DEVICE int32_t placeholders() const { return end - begin; }

  // A key orders blocks by a and then by b.
  BLOCKCRS_HOST_DEVICE int64_t Key(int64_t a, int64_t b) const {
    return (a - begin) << bits | b;
  }
  BLOCKCRS_HOST_DEVICE int32_t A(int64_t key) const {
    return begin + static_cast<int32_t>(key >> bits);
  }
  BLOCKCRS_HOST_DEVICE int32_t B(int64_t key) const {
    return static_cast<int32_t>(key & ((int64_t{1} << bits) - 1));
  }

  int32_t begin;
  int32_t end;
  int64_t first_term;
  int64_t num_terms;
  int bits;  // Of a column block's number.
};

// What the batches of one sum share.
struct Search {
  // How many terms may be listed for so many values and entries.
  double Room(double numbers) const { return rules.per_number * numbers; }
  double values() const {
    return static_cast<double>(matrix.layout().sizes.num_nonzeros);
  }
  int64_t BatchSize() const {
    const double room = Room(values() + static_cast<double>(entries));
    return static_cast<int64_t>(std::clamp<double>(
        room / kSortingCost, static_cast<double>(rules.few), kLargestBatch));
  }

  const Submatrix& matrix;
  Reads reads;
  bool wide_index;
  TermRules rules;
  Terms terms;
  Pairing pairing;
  int64_t entries;  // The result has at least so many.
  int64_t entries_found;
  Apart apart;
};

struct SortedTerms {
  Sorted items;            // Placeholders and terms.
  Buffer<int32_t> ranks;   // Of each term's first cell.
  Buffer<int32_t> blocks;  // That begin before each item, and one more.
};

SortedTerms SortTerms(const Context& context, Pairing pairing, Batch batch) {
  SortedTerms sorted;
  sorted.ranks = {context, batch.num_terms};
  int32_t* ranks = sorted.ranks.data();
  const int64_t size = batch.placeholders() + batch.num_terms;
  CheckBelowLimit(size, "slices of cells beside one column block");
  Buffer<int32_t> guide_buffer(context, batch.num_terms / kGuideStep + 2);
  int32_t* guide = guide_buffer.data();
  ForEach(
      context, "GuideTerms", guide_buffer.size(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        guide[i] = pairing.RankOf(batch.first_term + i * kGuideStep);
      },
      40);
  sorted.items = SortBy(
      context, size, BitsFor(batch.placeholders()) + batch.bits,
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const int64_t k = i - batch.placeholders();
        if (k < 0) return batch.Key(batch.begin + i, batch.begin + i);
        const int64_t t = batch.first_term + k;
        const int32_t* near = guide + k / kGuideStep;
        ranks[k] = FindInterval(pairing.terms_before, near[0], near[1] + 1, t);
        const Pairing::Term term = pairing.At(ranks[k], t);
        const int32_t* block = pairing.pattern.col_block;
        const int32_t first = pairing.bounds.col_begin;
        return batch.Key(block[term.cell_a] - first,
                         block[term.cell_b] - first);
      });
  guide_buffer = {};
  const IndexSpan keys = sorted.items.keys.span();
  sorted.blocks = {context, size + 1};
  int32_t* flags = sorted.blocks.data();
  ForEach(context, "FlagBlocks", size + 1, [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
    flags[i] = i < size && (i == 0 || keys[i - 1] != keys[i]);
  });
  ExclusiveSum(context, sorted.blocks);
  return sorted;
}

// Sets each block's a and b. Returns the batch's terms before each, and in all.
Buffer<int32_t> NameBlocks(const Context& context, Batch batch,
                           const SortedTerms& sorted, Span<TermBlock> blocks) {
  const IndexSpan keys = sorted.items.keys.span();
  const int32_t* blocks_before = sorted.blocks.data();
  Buffer<int32_t> buffer(context, blocks.size() + 1);
  int32_t* terms_before = buffer.data();
  ForEach(context, "NameBlocks", keys.size() + 1,
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            const int32_t k = blocks_before[i];
            if (i == keys.size()) {
              terms_before[k] = i - batch.placeholders();
            } else if (blocks_before[i + 1] > k) {
              const int32_t a = blocks[k].a = batch.A(keys[i]);
              const int32_t b = blocks[k].b = batch.B(keys[i]);
              terms_before[k] = i - (a - batch.begin) - (b > a);
            }
          });
  return buffer;
}

// Returns the listed terms before each block, and in all; or nothing if the
// batch has room for all of them.
Buffer<int32_t> ChooseBlocks(Search& search, Batch batch,
                             Span<const TermBlock> blocks,
                             const int32_t* terms_before) {
  const Context& context = search.matrix.context();
  const Pairing pairing = search.pairing;
  const int64_t n = blocks.size();
  Buffer<int64_t> counts(context, n + 1);
  int64_t* entries = counts.data();
  ForEach(context, "CountEntries", n + 1, [=] BLOCKCRS_HOST_DEVICE(int64_t k) {
    entries[k] = 0;
    if (k == n || terms_before[k] == terms_before[k + 1]) return;
    const int32_t first = pairing.bounds.col_begin;
    const int64_t height = pairing.pattern.Width(first + blocks[k].a);
    const int64_t width = pairing.pattern.Width(first + blocks[k].b);
    const bool halved =
        pairing.shape == SumShape::kLower && blocks[k].a == blocks[k].b;
    entries[k] = halved ? width * (width + 1) / 2 : height * width;
  });
  ExclusiveSum(context, counts);
  const int64_t found = Read(context, entries + n);
  search.entries_found += std::min(found, INT64_MAX - search.entries_found);
  search.entries = std::max(search.entries, search.entries_found);
  CheckFits(search.entries, "or more non-zeros", search.wide_index);

  const auto count = static_cast<double>(batch.num_terms);
  const double share = count / static_cast<double>(search.terms.count);
  const bool countable = !IsWide(search.terms.listed.size() + batch.num_terms);
  if (countable && count <= search.Room(search.values() * share +
                                        static_cast<double>(found)))
    return {};

  const double per_entry = countable ? search.Room(1) : 0;
  Buffer<int32_t> buffer(context, n + 1);
  int32_t* listed = buffer.data();
  ForEach(context, "ChooseBlocks", n + 1, [=] BLOCKCRS_HOST_DEVICE(int64_t k) {
    listed[k] = 0;
    if (k == n) return;
    const int32_t terms = terms_before[k + 1] - terms_before[k];
    if (terms <= per_entry * static_cast<double>(entries[k + 1] - entries[k]))
      listed[k] = terms;
  });
  ExclusiveSum(context, buffer);
  return buffer;
}

void AddBatch(Search& search, Batch batch, bool lists_all) {
  const Context& context = search.matrix.context();
  const Pairing pairing = search.pairing;
  Terms& terms = search.terms;
  SortedTerms sorted = SortTerms(context, pairing, batch);
  const IndexSpan keys = sorted.items.keys.span();
  const int64_t n = Read(context, sorted.blocks.data() + keys.size());
  CheckBelowLimit(terms.blocks.size() + n, "blocks in a sum");
  const Span<TermBlock> blocks = Extend(context, terms.blocks, n);
  const Buffer<int32_t> all = NameBlocks(context, batch, sorted, blocks);
  const Buffer<int32_t> chosen =
      lists_all ? Buffer<int32_t>()
                : ChooseBlocks(search, batch, blocks, all.data());
  if (chosen.empty()) sorted.blocks = {};

  const int32_t* terms_before = all.data();
  const int32_t* listed_before = chosen.empty() ? all.data() : chosen.data();
  const int32_t* blocks_before = sorted.blocks.data();
  const int32_t* order = sorted.items.order.data();
  const int32_t* ranks = sorted.ranks.data();
  const auto earlier = static_cast<int32_t>(terms.listed.size());
  const TermWriter write(
      search.matrix, search.reads, pairing.slicing, search.apart,
      chosen.empty() ? batch.num_terms : Read(context, listed_before + n),
      terms.listed);
  ForEach(
      context, "ListTerms", keys.size(),
      [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
        if (i < n) {
          TermBlock& block = blocks[i];
          block.num_terms = terms_before[i + 1] - terms_before[i];
          block.first_term =
              listed_before[i + 1] - listed_before[i] == block.num_terms
                  ? earlier + listed_before[i]
                  : ~block.a;
        }
        const int32_t term = order[i] - batch.placeholders();
        if (term < 0) return;
        const int32_t a = batch.A(keys[i]);
        int32_t place = i - (a - batch.begin) - (batch.B(keys[i]) >= a);
        if (blocks_before != nullptr) {
          const int32_t k = blocks_before[i + 1] - 1;
          if (listed_before[k] == listed_before[k + 1]) return;
          place -= terms_before[k] - listed_before[k];
        }
        write(place, pairing.At(ranks[term], batch.first_term + term));
      },
      20);
}

// As many block rows after `last` as have `size` terms, and at least one.
Batch NextBatch(const Context& context, Pairing pairing, Batch last,
                int64_t size) {
  return Fetch<Batch>(context, [=] BLOCKCRS_HOST_DEVICE() {
    const int64_t first = pairing[last.end];
    const int32_t limit = static_cast<int32_t>(
        std::min<int64_t>(pairing.bounds.num_col_blocks(), last.end + size));
    const int32_t end =
        FindInterval(pairing, last.end + 1, limit + 1, first + size);
    return Batch{last.end, end, first, pairing[end] - first, last.bits};
  });
}

// Thin slices share a tall cell out among threads, but multiply the terms.
int32_t RowsPerSlice(const Search& search, SumShape shape) {
  const int32_t tallest = search.matrix.layout().largest_block[0];
  if (tallest <= kRowsPerTerm) return kRowsPerTerm;
  const auto rows = static_cast<double>(
      CountedTerms(search.matrix, shape,
                   {1, search.terms.dense.columns_before()}, CellsBy::kRow)
          .count);
  const double room = std::max(search.Room(search.values()),
                               static_cast<double>(search.rules.few));
  return static_cast<int32_t>(
      std::clamp<double>(rows / (kShareOfSlices * room), kRowsPerTerm,
                         std::min<int32_t>(tallest, UINT16_MAX)));
}

Apart HowFarApart(const Layout& layout, Reads reads, int64_t widest) {
  const bool packed =
      layout.ascending && layout.values.size == layout.sizes.num_nonzeros;
  const int64_t rows = reads == Reads::kCrs ? 1 : layout.largest_block[0];
  return (packed || reads == Reads::kCrs) && rows * widest <= INT16_MAX
             ? Apart::kNear
             : Apart::kFar;
}

CountedTerms Count(const Submatrix& matrix, SumShape shape, bool wide_index,
                   Slicing slicing, CellsBy order) {
  CountedTerms counted(matrix, shape, slicing, order);
  CheckFits(counted.least_entries, "or more non-zeros", wide_index);
  return counted;
}

}  // namespace

void RefuseLongRows(const Submatrix& matrix, SumShape shape, bool wide_index) {
  Count(matrix, shape, wide_index, {}, CellsBy::kRow);
}

Terms FindTerms(const Submatrix& matrix, SumShape shape, Reads reads,
                bool wide_index, TermRules rules) {
  if (shape <= SumShape::kBlockDiagonal) {
    return ListDiagonalTerms(
        matrix, reads, Count(matrix, shape, wide_index, {}, CellsBy::kColumn));
  }
  Search search = {matrix, reads, wide_index, rules};
  Terms& terms = search.terms;
  if (rules.by_patch || matrix.context().is_cuda()) {
    // So that a result too large is refused before its tiles are listed.
    if (matrix.layout().largest_block[0] >= rules.dense_rows)
      RefuseLongRows(matrix, shape, wide_index);
    terms.dense = {matrix, reads, rules.dense_rows, rules.dense_columns};
  }
  terms.rows_per_slice = RowsPerSlice(search, shape);
  const Slicing slicing = {terms.rows_per_slice, terms.dense.columns_before()};
  const int32_t num_blocks = matrix.bounds().num_col_blocks();
  {
    CountedTerms counted =
        Count(matrix, shape, wide_index, slicing, CellsBy::kRow);
    terms.count = counted.count;
    search.entries = counted.least_entries;
    search.apart = HowFarApart(matrix.layout(), reads, counted.widest);
    Batch batch = {0, 0, 0, 0, BitsFor(num_blocks)};
    if (terms.count <= search.BatchSize()) {
      search.pairing = counted.pairing;
      batch = {0, num_blocks, 0, terms.count, batch.bits};
      AddBatch(search, batch, /*lists_all=*/true);
    } else {
      counted = {matrix, shape, slicing, CellsBy::kColumn};
      search.pairing = counted.pairing;
    }
    while (batch.end < num_blocks) {
      batch = NextBatch(matrix.context(), search.pairing, batch,
                        search.BatchSize());
      AddBatch(search, batch, /*lists_all=*/false);
    }
  }
  if (terms.listed.size() < terms.count)
    terms.columns = MapColumns(matrix, reads, slicing);
  return std::move(terms);
}

}  // namespace blockcrs::internal
