#ifndef BLOCKCRS_KERNELS_FORMATS_ASSEMBLY_H_
#define BLOCKCRS_KERNELS_FORMATS_ASSEMBLY_H_

#include <cstdint>
#include <vector>

#include "blockcrs/context/buffer.h"
#include "blockcrs/sparse/types/layout_arrays.h"

namespace blockcrs::internal {

// Block coordinates in order. Each group is the repeats of one cell.
struct Groups {
  // Blocks. Throws InvalidLayout for a block out of range, and checks no size.
  // Here and below, the coordinates are where the context can read them.
  Groups(const Context& context, const BlockCoordinates& coordinates);

  Buffer<int32_t> order;  // The caller's cells, group by group.
  Buffer<int32_t> first;  // Of each group in `order`, and one more.
  // The groups as the cells of a layout.
  Buffer<int32_t> first_cell;
  Buffer<int32_t> col_block;
};

// Adds up the values of each group. A thread adds at most kAssemblyTerms, so a
// larger group is summed in pieces, whose sums are the next round's groups.
class Assembly {
 public:
  struct Round {
    Buffer<int32_t> first_term;  // Of each piece, and one more.
    Buffer<int64_t> start;       // Likewise, of its sum in the round's output.
    int64_t size = 0;            // Of that output.
    Buffer<double> sums;         // The output, unless the round is the last.
  };

  // The sizes must be valid. Blocks.
  Assembly(const Context& context, const BlockCoordinates& coordinates,
           const Groups& groups);

  int64_t num_values() const { return num_values_; }

  void Sum(ValueSpan values, MutableValueSpan sums);

 private:
  Context context_;
  int64_t num_values_ = 0;
  Buffer<int64_t> source_;  // Where each of the first round's terms starts.
  std::vector<Round> rounds_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_FORMATS_ASSEMBLY_H_
