#ifndef BLOCKCRS_TOOLS_PROBLEMS_PROBLEM_H_
#define BLOCKCRS_TOOLS_PROBLEMS_PROBLEM_H_

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "blockcrs/tools/problems/bal.h"

namespace blockcrs::tools {

// A block-sparse matrix in host memory: a valid layout of row-major cells, and
// its values, which have no gaps.
struct Problem {
  std::vector<int32_t> row_block_sizes;
  std::vector<int32_t> col_block_sizes;
  std::vector<int64_t> first_cell = {0};  // One a row block, and one more.
  std::vector<int32_t> cell_col_blocks;
  std::vector<int64_t> cell_positions;  // Empty if cells are packed in order.
  std::vector<double> values;

  // The file gave no values, and `values` holds placeholders: small integers
  // that differ from their neighbours, so that a misplaced one shows.
  bool is_pattern = false;

  // How many column blocks are points or landmarks, where the format says.
  std::optional<int32_t> auto_split;
};

enum class Format : uint8_t { kBal, kG2o, kMatrixMarket };

// The lesser of the machine's memory and this process's limits, in bytes.
int64_t UsableMemory();

struct ReadOptions {
  // By default, what the content shows.
  std::optional<Format> format;

  // How a Matrix Market file is cut into blocks: one size, or else the path of
  // a file of sizes. By default, 1.
  std::optional<std::string> row_blocks;
  std::optional<std::string> col_blocks;

  // Three lines of Matrix Market can describe a matrix of any size. One whose
  // Problem would take more than this is refused before it is allocated. The
  // default leaves room to convert it.
  int64_t max_bytes = UsableMemory() / 4;
};

// ReadOptions has block sizes, and the format has blocks of its own.
class BlocksNotWanted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Reads plain, gzip or bzip2 text, from standard input for "-". Throws
// FileError or BlocksNotWanted. docs/command.md says what matrix each format
// gives.
Problem ReadProblem(const std::string& path, const ReadOptions& options = {});

// The Jacobian at the problem's parameters: a row block an observation, points
// and then cameras as column blocks, and all of E's values before F's. Throws
// std::domain_error, naming the observation, if a derivative is not finite.
Problem BalJacobian(const BalProblem& bal);

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TOOLS_PROBLEMS_PROBLEM_H_
