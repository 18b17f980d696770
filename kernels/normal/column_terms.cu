#include <algorithm>

#include "blockcrs/kernels/normal/column_terms.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

constexpr int kWordBits = 64;

// Each term's slice, counted through all the row blocks.
Buffer<int64_t> NumberSlices(const Context& context, Pairing pairing,
                             int64_t count) {
  const Pattern p = pairing.pattern;
  Buffer<int64_t> counts(context, p.num_row_blocks);
  int64_t* before = counts.data();
  ForEach(context, "CountSlices", p.num_row_blocks,
          [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
            const bool has_cells = p.first_cell[r] < p.first_cell[r + 1];
            before[r] = has_cells ? pairing.NumSlices(r) : 0;
          });
  ExclusiveSum(context, counts);
  Buffer<int64_t> buffer(context, count);
  int64_t* slices = buffer.data();
  ForEach(
      context, "NumberSlices", count,
      [=] BLOCKCRS_HOST_DEVICE(int64_t t) {
        const Pairing::Term term = pairing.At(pairing.RankOf(t), t);
        slices[t] = before[p.row_block[term.cell_a]] + term.slice;
      },
      40);
  return buffer;
}

}  // namespace

Terms ListDiagonalTerms(const Submatrix& matrix, Reads reads,
                        const CountedTerms& counted) {
  const Pairing pairing = counted.pairing;
  const int64_t count = counted.count;
  const int64_t num_blocks = pairing.bounds.num_col_blocks();
  CheckBelowLimit(count, "slices of cells");
  Terms terms;
  terms.count = count;
  terms.blocks = {matrix.context(), num_blocks};
  TermBlock* blocks = terms.blocks.data();
  const TermWriter write(matrix, reads, pairing.slicing, Apart::kNot, count,
                         terms.listed);
  ForEach(
      matrix.context(), "ListTerms", std::max(count, num_blocks),
      [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
        if (i < count) write(i, pairing.At(pairing.RankOf(i), i));
        if (i >= num_blocks) return;
        blocks[i] = {i, i, static_cast<int32_t>(pairing[i]),
                     static_cast<int32_t>(pairing[i + 1] - pairing[i])};
      },
      40);
  return terms;
}

ColumnTerms MapColumns(const Submatrix& matrix, Reads reads, Slicing slicing) {
  const Context& context = matrix.context();
  const CountedTerms counted(matrix, SumShape::kDiagonal, slicing,
                             CellsBy::kColumn);
  const Pairing pairing = counted.pairing;
  const int64_t count = counted.count;
  const int32_t num_blocks = pairing.bounds.num_col_blocks();
  ColumnTerms columns;
  columns.list = ListDiagonalTerms(matrix, reads, counted).listed;

  const Buffer<int64_t> slice_buffer = NumberSlices(context, pairing, count);
  const int64_t* slices = slice_buffer.data();
  Buffer<int32_t> flags(context, count + 1);
  int32_t* words_before = flags.data();
  ForEach(
      context, "FlagWords", count + 1,
      [=] BLOCKCRS_HOST_DEVICE(int64_t t) {
        words_before[t] =
            t < count &&
            (pairing[FindInterval(pairing, 0, num_blocks, t)] == t ||
             slices[t - 1] / kWordBits != slices[t] / kWordBits);
      },
      30);
  ExclusiveSum(context, flags);

  columns.words = {context, Read(context, words_before + count)};
  columns.first_word = {context, num_blocks + 1};
  SliceWord* words = columns.words.data();
  int32_t* first_word = columns.first_word.data();
  ForEach(context, "FillWords", std::max<int64_t>(count, num_blocks + 1),
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            if (i <= num_blocks) first_word[i] = words_before[pairing[i]];
            if (i >= count || words_before[i + 1] == words_before[i]) return;
            SliceWord word = {0, static_cast<int32_t>(slices[i] / kWordBits),
                              i};
            for (int64_t t = i;
                 t < count && words_before[t + 1] == words_before[i + 1]; ++t)
              word.bits |= uint64_t{1} << slices[t] % kWordBits;
            words[words_before[i]] = word;
          });
  return columns;
}

}  // namespace blockcrs::internal
