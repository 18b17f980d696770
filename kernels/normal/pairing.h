#ifndef BLOCKCRS_KERNELS_NORMAL_PAIRING_H_
#define BLOCKCRS_KERNELS_NORMAL_PAIRING_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "blockcrs/context/copy.h"
#include "blockcrs/kernels/normal/cell_finder.h"
#include "blockcrs/kernels/normal/terms.h"

namespace blockcrs::internal {

// How row blocks are cut into slices. A dense one is one slice, of 0 rows.
struct Slicing {
  BLOCKCRS_HOST_DEVICE bool IsDense(int32_t r) const {
    return dense_before != nullptr && dense_before[r] < dense_before[r + 1];
  }

  int32_t rows = kRowsPerTerm;
  const int64_t* dense_before = nullptr;  // DenseRows::columns_before.
};

// Numbers the terms without listing them: cell by cell, then by partner in the
// row block, then by slice. Kernels take it by value.
struct Pairing {
  struct Term {
    int32_t cell_a;
    int32_t cell_b;
    int32_t slice;  // Of its row block.
    int32_t first_row;
    int32_t num_rows;
  };
  struct Cells {
    int32_t first;
    int32_t count;
  };

  BLOCKCRS_HOST_DEVICE bool diagonal() const {
    return shape <= SumShape::kBlockDiagonal;
  }
  BLOCKCRS_HOST_DEVICE int32_t Cell(int64_t rank) const {
    return order.cells != nullptr ? order.cells[rank]
                                  : static_cast<int32_t>(rank);
  }
  BLOCKCRS_HOST_DEVICE int32_t NumSlices(int32_t row_block) const {
    const int32_t height = pattern.Height(row_block);
    return height <= slicing.rows || slicing.IsDense(row_block)
               ? 1
               : (height - 1) / slicing.rows + 1;
  }
  BLOCKCRS_HOST_DEVICE Cells Partners(int32_t cell) const {
    if (diagonal()) return {cell, 1};
    const RowView<int64_t> row = bounds.Row(pattern, pattern.row_block[cell]);
    const int32_t first = shape == SumShape::kCells ? cell : row.first_cell;
    const int32_t end =
        shape == SumShape::kLower ? cell + 1 : row.first_cell + row.num_cells;
    return {first, end - first};
  }

  BLOCKCRS_HOST_DEVICE int32_t RankOf(int64_t term) const {
    return FindInterval(terms_before, 0, pattern.num_cells, term);
  }
  // `term` is one of the `rank`th cell's.
  BLOCKCRS_HOST_DEVICE Term At(int32_t rank, int64_t term) const {
    const int32_t cell = Cell(rank);
    const int32_t r = pattern.row_block[cell];
    const int32_t slices = NumSlices(r);
    const auto k = static_cast<int32_t>(term - terms_before[rank]);
    const int32_t partner = slices == 1 ? k : k / slices;
    const int32_t slice = k - partner * slices;
    const int32_t first_row = slice * slicing.rows;
    return {cell, Partners(cell).first + partner, slice, first_row,
            slicing.IsDense(r)
                ? 0
                : std::min(pattern.Height(r) - first_row, slicing.rows)};
  }

  // In column order only.
  BLOCKCRS_HOST_DEVICE int64_t operator[](int32_t col_block) const {
    return terms_before[order.start[col_block]];
  }

  Pattern pattern;
  Bounds bounds;
  SumShape shape;
  Slicing slicing;
  ColumnOrder order;      // Null for the pattern's own.
  int64_t* terms_before;  // For each cell in that order, and one more.
};

enum class CellsBy : uint8_t { kRow, kColumn };

// Owns a Pairing's counts. Making it blocks.
struct CountedTerms {
  CountedTerms(const Submatrix& matrix, SumShape shape, Slicing slicing,
               CellsBy order);

  Buffer<int64_t> counts;
  Pairing pairing;
  int64_t count = 0;
  int64_t widest = 0;  // Of the cells that any one is paired with, together.
  int64_t least_entries = 0;  // Of the result: those of its widest square.
};

// How far a term's second cell lies from its first.
enum class Apart : uint8_t { kNot, kNear, kFar };

// Fills in the end of a TermList. Kernels take it by value.
class TermWriter {
 public:
  // Makes room for `count` more terms.
  TermWriter(const Submatrix& matrix, Reads reads, Slicing slicing, Apart apart,
             int64_t count, TermList& list);

  BLOCKCRS_HOST_DEVICE void operator()(int64_t t, Pairing::Term term) const {
    const CellFinder::Location a = Locate(term.cell_a, term);
    source_a_.Set(t, a.source);
    if (num_rows_ != nullptr)
      num_rows_[t] = static_cast<uint16_t>(term.num_rows);
    if (!stride_.empty()) stride_.Set(t, a.stride);
    if (b_after_a_ != nullptr) {
      b_after_a_[t] =
          static_cast<int16_t>(Locate(term.cell_b, term).source - a.source);
    } else if (!source_b_.empty()) {
      source_b_.Set(t, Locate(term.cell_b, term).source);
    }
  }

 private:
  BLOCKCRS_HOST_DEVICE CellFinder::Location Locate(int32_t cell,
                                                   Pairing::Term term) const {
    if (term.num_rows > 0) return finder_(cell, term.first_row);
    const Pattern& p = finder_.pattern();
    const int32_t r = p.row_block[cell];
    return {dense_before_[r] + p.width_before[cell] -
                finder_.bounds().Row(p, r).width_before,
            0};
  }

  CellFinder finder_;
  const int64_t* dense_before_;
  MutableIndexSpan source_a_;
  MutableIndexSpan source_b_;
  int16_t* b_after_a_ = nullptr;
  MutableIndexSpan stride_;
  uint16_t* num_rows_ = nullptr;
};

// Moves an array to one that is longer by `count`, and returns the new part.
template <typename T>
Span<T> Extend(const Context& context, Buffer<T>& array, int64_t count) {
  const int64_t size = array.size();
  Buffer<T> longer(context, size + count);
  if (size > 0) Copy(context, array, longer.span().subspan(0, size));
  array = std::move(longer);
  return array.span().subspan(size, count);
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_PAIRING_H_
