// What the tests of the readers share.

#ifndef BLOCKCRS_TESTS_TOOLS_READING_H_
#define BLOCKCRS_TESTS_TOOLS_READING_H_

#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "blockcrs/tests/tools/scratch.h"
#include "blockcrs/tools/io/file_error.h"
#include "blockcrs/tools/problems/problem.h"

namespace blockcrs::tools {

inline std::string Replace(std::string text, const std::string& from,
                           const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline std::string Repeat(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

inline auto Contents(const Problem& p) {
  return std::tuple(p.row_block_sizes, p.col_block_sizes, p.first_cell,
                    p.cell_col_blocks, p.cell_positions, p.values,
                    p.auto_split.value_or(-1));
}

class ReadingTest : public ::testing::Test {
 protected:
  Problem Read(const std::string& name, const std::string& bytes) const {
    return ReadProblem(scratch_.Write(name, bytes), options_);
  }

  // The message, less the folder.
  std::string Refusal(const std::string& name, const std::string& bytes) const {
    try {
      Read(name, bytes);
    } catch (const FileError& error) {
      return Replace(error.what(), scratch_.Path(""), "");
    }
    return "it was read";
  }

  Scratch scratch_;
  ReadOptions options_;
};

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TESTS_TOOLS_READING_H_
