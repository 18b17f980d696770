#ifndef BLOCKCRS_SPARSE_TYPES_ERRORS_H_
#define BLOCKCRS_SPARSE_TYPES_ERRORS_H_

#include <cstdint>
#include <string>

#include "blockcrs/context/error.h"
#include "blockcrs/sparse/types/crs_arrays.h"

namespace blockcrs {

// A layout that describes no matrix, or values too few for their layout.
class InvalidLayout : public InvalidArgument {
 public:
  static constexpr int64_t kNone = -1;

  // The message is "row block R, cell C: problem", less any part that is kNone.
  InvalidLayout(int64_t row_block, int64_t cell, const std::string& problem);

  int64_t row_block() const { return row_block_; }
  // As the caller numbered it.
  int64_t cell() const { return cell_; }

 private:
  int64_t row_block_;
  int64_t cell_;
};

// A diagonal block that has no inverse.
class NotPositiveDefinite : public Error {
 public:
  explicit NotPositiveDefinite(int32_t block);

  // Counts from the selection's first column block.
  int32_t block() const { return block_; }

 private:
  int32_t block_;
};

namespace internal {

// Throws Overflow unless `count` of `what` fits the index type.
void CheckFits(int64_t count, const char* what, bool wide_index);
void CheckFits(const CrsSizes& sizes, bool wide_index);

// Throws Overflow unless there are fewer than 2^31 - 1 of `what`.
void CheckBelowLimit(int64_t count, const char* what);

// These throw InvalidArgument.
void CheckNumEBlocks(int32_t num_e_blocks, int64_t num_col_blocks);
void RequireUpdate(bool updated, const char* call);

}  // namespace internal
}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_TYPES_ERRORS_H_
