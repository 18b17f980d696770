#ifndef BLOCKCRS_KERNELS_NORMAL_DENSE_ROWS_H_
#define BLOCKCRS_KERNELS_NORMAL_DENSE_ROWS_H_

#include <cstdint>

#include "blockcrs/kernels/layout/submatrix.h"

namespace blockcrs::internal {

// A column of a dense row block.
struct DenseColumn {
  int64_t source;  // Of its top, in the values that are read.
  int64_t down;
  // Its product with column h of the same row block, which is no later, is at
  // products + h.
  int64_t products;
};

// The products of the dense row blocks' columns. Kernels take it by value.
struct DenseProducts {
  BLOCKCRS_HOST_DEVICE double operator()(int64_t g, int64_t h) const {
    return values[columns[g < h ? h : g].products + (g < h ? g : h)];
  }

  const DenseColumn* columns;
  double* values;
};

// The row blocks that are so tall and wide that a sum multiplies each by itself
// first, as a dense matrix. Their terms then only pick from that. Their columns
// are numbered through them all.
class DenseRows {
 public:
  DenseRows() = default;
  // Takes those with at least so many rows and columns, or none if their
  // products would take much more room than J and the largest of them. Blocks
  // if any row block is that tall.
  DenseRows(const Submatrix& matrix, Reads reads, int32_t least_rows,
            int32_t least_columns);

  bool empty() const { return tiles_.empty(); }
  int32_t tallest() const { return tallest_; }  // No dense row block is taller.
  // For each row block, and one more; null if it is empty.
  const int64_t* columns_before() const { return counts_.data(); }
  // Frees those, and makes room for the products.
  void EndPlanning(const Context& context);

  DenseProducts products() const {
    return {columns_.data(), const_cast<double*>(values_.data())};
  }

  // With null `values`, it only loads its kernel.
  template <typename In>
  void Multiply(const Context& context, const In* values) const;

  // The products of the columns from `a` on with those from `b` on.
  struct Tile {
    int32_t a;
    int32_t b;
    int32_t end;  // Of its row block's columns.
    int32_t num_rows;
  };

 private:
  Buffer<int64_t> counts_;
  Buffer<DenseColumn> columns_;
  Buffer<Tile> tiles_;
  Buffer<double> values_;
  int64_t num_products_ = 0;
  int32_t tallest_ = 0;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_DENSE_ROWS_H_
