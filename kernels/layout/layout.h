#ifndef BLOCKCRS_KERNELS_LAYOUT_LAYOUT_H_
#define BLOCKCRS_KERNELS_LAYOUT_LAYOUT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "blockcrs/context/any_buffer.h"
#include "blockcrs/kernels/layout/pattern.h"
#include "blockcrs/sparse/types/crs_arrays.h"
#include "blockcrs/sparse/types/errors.h"

namespace blockcrs::internal {

// The length of the value array, and the caller's cell that ends there.
struct ValueExtent {
  // Throws InvalidLayout unless `values` reach that far. Returns that much.
  ValueSpan Of(ValueSpan values) const {
    if (values.size() >= size) return values.subspan(0, size);
    throw InvalidLayout(row_block, cell,
                        "it ends at value " + std::to_string(size) +
                            ", but there are only " +
                            std::to_string(values.size()) + " values");
  }

  int64_t size = 0;
  int32_t row_block = 0;
  int32_t cell = 0;
};

// A submatrix's sizes, and how its values lie in the value array.
struct Survey {
  CrsSizes sizes;
  int64_t first_source = 0;  // Of its first cell, unless it is scattered.
  int32_t num_cells = 0;
  bool scattered = false;  // Its cells are not side by side, in CRS order.
  bool permuted = false;   // Its values are not.
};

// Column block b has the cells cells[start[b]] up to cells[start[b + 1]], by
// ascending row block.
struct ColumnOrder {
  const int32_t* cells;
  const int32_t* start;
};

// Neighbouring row blocks of one shape, wherever their values lie.
struct Repeat {
  int32_t first_row_block;
  int32_t num_row_blocks;
  int32_t first_cell;
  int32_t cells_each;
  int32_t height;
  int32_t width;        // Of a row block's cells together.
  int32_t first_width;  // Of its first cell, or 0.
};

// The arrays of a pattern that follow from the others.
struct DerivedArrays {
  Span<int32_t> first_cell;
  MutableIndexSpan first_column;
  MutableIndexSpan width_before;
};

// What a BlockLayout refers to: a pattern, its arrays, and what its matrices
// have found out about it. That is worked out on first use and then shared.
class Layout : public std::enable_shared_from_this<Layout> {
 public:
  explicit Layout(const Context& owner) : context(owner) {}

  // Points the pattern at the cells' blocks and positions, and makes room for
  // the rest, which the caller then writes. The pattern's block counts and
  // starts, and `sizes`, must be set. A transpose has set its first_cell too.
  DerivedArrays MakeRoom();

  size_t size_bytes() const;

  // Room for it is set aside from the start, so that a layout never grows.
  ColumnOrder column_order() const;

  // For a layout whose maker knows that order without sorting.
  void SetColumnOrder(Buffer<int32_t> cells, Buffer<int32_t> start);

  // The first row block of each run, and then the number of row blocks. In a
  // run all have one height and cells of the same widths, and each cell lies a
  // fixed step after its like in the row block before. Blocks.
  std::shared_ptr<const Buffer<int32_t>> Runs() const;

  // The transposed matrix over the same values, which borrows from this one.
  std::shared_ptr<const Layout> Transposed() const;

  // Returns make(), or what that gave for the same selection.
  template <typename Make>
  Survey SurveyOnce(const std::array<int32_t, 3>& selection,
                    const Make& make) const {
    const std::scoped_lock lock(mutex_);
    const auto found = surveys_.find(selection);
    return found != surveys_.end()
               ? found->second
               : surveys_.emplace(selection, make()).first->second;
  }

  Context context;
  Pattern pattern;
  CrsSizes sizes;
  int32_t num_caller_cells = 0;
  int32_t common_height = 0;      // Of all the row blocks, or 0.
  int32_t largest_block[2] = {};  // No row block, or column block, is larger.
  bool ascending = false;  // Whether the cells' positions are known to ascend.
  // No row block has two cells among so many column blocks.
  int32_t most_e_blocks = 0;
  std::vector<Repeat> repeats;  // If they are few.
  ValueExtent values;
  // Tells layouts apart for as long as plans made from them live.
  uint64_t id = 0;

  IndexBuffer row_start;
  IndexBuffer col_start;
  Buffer<int32_t> row_block;
  Buffer<int32_t> col_block;
  Buffer<int32_t> caller_cell;
  IndexBuffer position;
  IndexBuffer nonzeros_before;  // Each row block, and in all. Only a caller's.

 private:
  Buffer<int32_t> first_cell_;
  IndexBuffer first_column_;
  IndexBuffer width_before_;

  mutable std::recursive_mutex mutex_;
  mutable bool sorted_ = false;
  mutable Buffer<int32_t> cells_by_column_;
  mutable Buffer<int32_t> column_start_;
  mutable std::weak_ptr<const Layout> transposed_;
  mutable std::weak_ptr<const Buffer<int32_t>> runs_;
  mutable std::map<std::array<int32_t, 3>, Survey> surveys_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_LAYOUT_LAYOUT_H_
