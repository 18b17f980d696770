#ifndef BLOCKCRS_KERNELS_NORMAL_TERMS_H_
#define BLOCKCRS_KERNELS_NORMAL_TERMS_H_

#include <cstdint>

#include "blockcrs/kernels/layout/submatrix.h"
#include "blockcrs/kernels/normal/dense_rows.h"
#include "blockcrs/kernels/tuning.h"

// What AᵀA is made of, for a submatrix A. Its block (a, b) is a sum of terms,
// one for each slice of rows that has cells in both column blocks. A slice is a
// row block, or a part of a tall one. Column blocks count from A's first.
namespace blockcrs::internal {

// How much room terms may take, and who adds them. Tests choose others.
struct TermRules {
  // So many are always listed, and sorted at once.
  int64_t few = kFewTerms;
  // Beyond that, so many for each value of J and each entry of the result.
  double per_number = kTermsPerNumber;
  // Whether the CPU too takes a patch at a time, as a GPU does.
  bool by_patch = false;
  // A GPU takes so many blocks in their own order.
  int64_t few_blocks = kFewSumBlocks;
  // Whether warps take the sum, where they can and it pays.
  bool by_warp = true;
  // See DenseRows, which is only for sums by patch.
  int32_t dense_rows = kLeastDenseRows;
  int32_t dense_columns = kLeastDenseColumns;
  // Warps take so many terms in their blocks' order.
  int64_t few_terms_in_order = kFewWarpTerms;
};

// Where some terms lie among the values. For a term of 0 rows, the sources are
// the numbers of dense columns.
struct TermList {
  int64_t size() const { return source_a.span().size(); }

  IndexBuffer source_a;
  // One of these, unless both cells are one.
  IndexBuffer source_b;
  Buffer<int16_t> b_after_a;
  Buffer<uint16_t> num_rows;  // Empty if all have common_rows.
  int32_t common_rows = 0;
  // Between rows of a CRS matrix, or between columns of column-major cells.
  // Empty for row-major cells.
  IndexBuffer stride;
};

// Which of the 64 slices from 64 × `number` on have a cell in a column block.
struct alignas(16) SliceWord {
  uint64_t bits;
  int32_t number;
  int32_t first_term;  // That of the lowest bit.
};

// The terms of each block (a, a), with a bitmap of their slices. Two bitmaps
// have the terms of block (a, b) in common, which need then not be listed.
struct ColumnTerms {
  TermList list;
  Buffer<SliceWord> words;     // Those that are not 0.
  Buffer<int32_t> first_word;  // For each column block, and one more.
};

struct TermBlock {
  int32_t a;
  int32_t b;
  int32_t first_term;  // In the list, or ~a if its terms are not listed.
  int32_t num_terms;
};

struct Terms {
  // Whether all are listed, and none is dense.
  bool plain() const { return columns.words.empty() && dense.empty(); }

  // In CRS order, and with every (a, a), whether it has terms or not.
  Buffer<TermBlock> blocks;
  TermList listed;      // By block, and then by row.
  ColumnTerms columns;  // If any block is not listed.
  DenseRows dense;
  int64_t count = 0;
  int32_t rows_per_slice = kRowsPerTerm;
};

// Blocks. Throws Overflow as soon as the non-zeros are sure not to fit.
Terms FindTerms(const Submatrix& matrix, SumShape shape, Reads reads,
                bool wide_index, TermRules rules);

// Throws Overflow if one row block alone makes too many non-zeros. Blocks.
void RefuseLongRows(const Submatrix& matrix, SumShape shape, bool wide_index);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_TERMS_H_
