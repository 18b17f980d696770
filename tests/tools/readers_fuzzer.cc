// A libFuzzer target, which fuzz.sh builds and readers_test.cc replays. Any
// bytes, read as any format, must give a FileError or a valid Problem.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>

#include "blockcrs/tools/io/file_error.h"
#include "blockcrs/tools/problems/problem.h"

namespace blockcrs::tools {
namespace {

void Require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void RequireValid(const Problem& problem) {
  const size_t num_rows = problem.row_block_sizes.size();
  Require(problem.first_cell.size() == num_rows + 1, "an offset a row block");
  size_t cell = 0;
  size_t num_values = 0;
  for (size_t row = 0; row < num_rows; ++row) {
    Require(problem.first_cell[row] == static_cast<int64_t>(cell),
            "offsets ascend from 0");
    std::set<int32_t> seen;
    for (; static_cast<int64_t>(cell) < problem.first_cell[row + 1]; ++cell) {
      const int32_t col = problem.cell_col_blocks.at(cell);
      Require(seen.insert(col).second, "no column block twice in a row");
      num_values += static_cast<size_t>(problem.row_block_sizes[row]) *
                    problem.col_block_sizes.at(col);
    }
  }
  Require(cell == problem.cell_col_blocks.size(), "every cell is in a row");
  Require(num_values == problem.values.size(), "the cells hold every value");
}

void ReadEveryWay(const std::string& path) {
  constexpr int64_t kMaxBytes = 1 << 20;
  for (const ReadOptions& options :
       {ReadOptions{{}, {}, {}, kMaxBytes}, ReadOptions{Format::kBal, {}, {}},
        ReadOptions{Format::kG2o, {}, {}},
        ReadOptions{Format::kMatrixMarket, "3", "2000000000", kMaxBytes}}) {
    try {
      RequireValid(ReadProblem(path, options));
    } catch (const FileError& error) {
      const std::string message = error.what();
      Require(message.starts_with(path + ":"), "a message names the file");
      Require(std::ranges::all_of(message,
                                  [](char c) { return c >= ' ' && c <= '~'; }),
              "a message is plain text");
    }
  }
}

}  // namespace
}  // namespace blockcrs::tools

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const int descriptor = memfd_create("input", 0);
  blockcrs::tools::Require(
      ftruncate(descriptor, 0) == 0 &&
          pwrite(descriptor, data, size, 0) == static_cast<ssize_t>(size),
      "the input is stored");
  blockcrs::tools::ReadEveryWay("/proc/self/fd/" + std::to_string(descriptor));
  return 0;
}
