#ifndef BLOCKCRS_KERNELS_NORMAL_BLOCK_INVERSE_H_
#define BLOCKCRS_KERNELS_NORMAL_BLOCK_INVERSE_H_

#include <array>
#include <cstdint>
#include <iterator>
#include <vector>

#include "blockcrs/context/any_span.h"
#include "blockcrs/kernels/normal/plan.h"
#include "blockcrs/kernels/normal/square_blocks.h"

namespace blockcrs::internal {

// A diagonal block A, and the place of its result.
struct DiagonalBlock {
  int64_t source;  // Or -1 if it is all zeros.
  int64_t destination;
  int32_t col_block;
  int32_t width;
  double additions;  // The most that followed one another in its sum.
};

// Inverts the diagonal blocks of a sum, or finds their roots: the lower
// triangular R with RᵀR = A⁻¹. Only making it allocates or blocks.
class BlockInverter {
 public:
  struct Job {
    ValueSpan sum;             // Its values.
    MutableValueSpan results;  // Of that type: row-major, one after another.
    ValueSpan diagonal = {};   // Its square is added first.
    bool roots = false;
    bool summed_elsewhere = false;
  };

  // For the first `count` column blocks. It borrows the plan's arrays.
  BlockInverter(const SumPlan& plan, int32_t count);
  // For a sum in double that lies as the results do, of which only the lower
  // triangles are read. It borrows `blocks`, none of which is wider than
  // `widest`.
  BlockInverter(const SquareBlocks& blocks, int32_t widest);

  int64_t num_entries() const { return num_entries_; }

  // A block that is not positive definite to working precision gets zeros for
  // its inverse, or NaNs for its root.
  void Invert(const Job& job);
  // The first such block, or -1, in the context's memory.
  const int32_t* failed_block() const { return failed_block_.data(); }
  // Waits, and throws NotPositiveDefinite if there is one.
  void Check() const;

 private:
  static constexpr int kNumClasses = std::size(kInverseClasses);

  BlockInverter(const Context& context, Squares squares, int32_t widest,
                const SumPlan* plan);

  template <typename Scalar>
  void Run(const Job& job, bool really);

  Context context_;
  const int64_t* col_start_;
  Buffer<DiagonalBlock> blocks_;  // By falling width.
  // The blocks that are wider than each class.
  std::array<int32_t, kNumClasses> wider_ = {};
  // The rows before each block that is wider than all, and their total.
  std::vector<int64_t> rows_before_;
  Buffer<int64_t> device_rows_before_;
  Buffer<double> lines_;  // Two rows for each block.
  Buffer<int32_t> failed_block_;
  int64_t num_entries_ = 0;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_BLOCK_INVERSE_H_
