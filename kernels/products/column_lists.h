#ifndef BLOCKCRS_KERNELS_PRODUCTS_COLUMN_LISTS_H_
#define BLOCKCRS_KERNELS_PRODUCTS_COLUMN_LISTS_H_

#include <cstdint>

#include "blockcrs/kernels/products/diced.h"
#include "blockcrs/kernels/products/multiply.h"

namespace blockcrs::internal {

// Aᵀy for a small matrix on a GPU, whose time is that of its waits for memory.
// A few threads go down each column, by a list of its block's rows, and so
// leave no partial sums.
class ColumnLists {
 public:
  ColumnLists() = default;
  // Stays empty if a GPU could not take all the columns at once. Blocks.
  explicit ColumnLists(const Diced& diced);

  bool empty() const { return columns_.empty(); }

  // Unless `really`, it only loads the kernel.
  void Multiply(const Context& context, const Operands& operands,
                bool really) const;

  // A row of a cell.
  struct alignas(16) Row {
    int64_t position;
    int32_t across;
    int32_t number;  // In the matrix.
  };
  struct alignas(16) Column {
    int32_t first_row;  // In the list.
    int32_t num_rows;
    int32_t number;  // In its block.
  };

 private:
  Buffer<Row> rows_;
  Buffer<Column> columns_;
  int lane_bits_ = 0;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRODUCTS_COLUMN_LISTS_H_
