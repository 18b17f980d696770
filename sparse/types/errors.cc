#include "blockcrs/sparse/types/errors.h"

#include <limits>

namespace blockcrs {
namespace {

constexpr int64_t kMax32 = std::numeric_limits<int32_t>::max();

std::string Where(int64_t row_block, int64_t cell) {
  std::string where;
  if (row_block != InvalidLayout::kNone)
    where = "row block " + std::to_string(row_block);
  if (cell != InvalidLayout::kNone)
    where += (where.empty() ? "cell " : ", cell ") + std::to_string(cell);
  return where.empty() ? where : where + ": ";
}

}  // namespace

InvalidLayout::InvalidLayout(int64_t row_block, int64_t cell,
                             const std::string& problem)
    : InvalidArgument(Where(row_block, cell) + problem),
      row_block_(row_block),
      cell_(cell) {}

NotPositiveDefinite::NotPositiveDefinite(int32_t block)
    : Error("diagonal block " + std::to_string(block) +
            " is not positive definite"),
      block_(block) {}

namespace internal {

void CheckFits(int64_t count, const char* what, bool wide_index) {
  if (wide_index || count <= kMax32) return;
  throw Overflow(std::to_string(count) + " " + what +
                 " do not fit int32_t indices: use int64_t");
}

void CheckFits(const CrsSizes& sizes, bool wide_index) {
  CheckFits(sizes.num_nonzeros, "non-zeros", wide_index);
  CheckFits(sizes.num_rows, "rows", wide_index);
  CheckFits(sizes.num_cols, "columns", wide_index);
}

void CheckBelowLimit(int64_t count, const char* what) {
  if (count < kMax32) return;
  throw Overflow(std::to_string(count) + " " + what + " pass the limit of " +
                 std::to_string(kMax32 - 1));
}

void CheckNumEBlocks(int32_t num_e_blocks, int64_t num_col_blocks) {
  if (num_e_blocks >= 0 && num_e_blocks <= num_col_blocks) return;
  throw InvalidArgument("E cannot have " + std::to_string(num_e_blocks) +
                        " of the " + std::to_string(num_col_blocks) +
                        " column blocks");
}

void RequireUpdate(bool updated, const char* call) {
  if (updated) return;
  throw InvalidArgument(std::string(call) + " needs an Update before it");
}

}  // namespace internal
}  // namespace blockcrs
