#include "blockcrs/tools/problems/matrix_market.h"

#include <algorithm>
#include <cstdint>
#include <format>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "blockcrs/tools/io/large_vector.h"
#include "blockcrs/tools/problems/blocking.h"

namespace blockcrs::tools {
namespace {

struct Header {
  bool is_array = false;
  bool is_pattern = false;
  bool is_mirrored = false;  // One triangle stands for both,
  bool is_skew = false;      // with the sign changed.
  int32_t rows = 0;
  int32_t cols = 0;
  int64_t entries = 0;  // As stored.
  int64_t banner_line = 0;
  int64_t size_line = 0;
};

std::string Keyword(TextReader& text, const char* what,
                    std::initializer_list<std::string_view> choices) {
  const std::string_view word = text.Word(what);
  std::string keyword = Lowercase(word);
  if (std::ranges::find(choices, keyword) == choices.end()) {
    text.FailExpected(what, word);
  }
  return keyword;
}

Header ReadHeader(TextReader& text) {
  constexpr const char* kBanner = "the banner, %%MatrixMarket";
  if (!FindBanner(text)) {
    if (!text.NextField()) text.Fail("the file is empty");
    text.FailExpected(kBanner, text.PeekWord());
  }
  text.Word(kBanner);
  Header header;
  header.banner_line = text.line();
  Keyword(text, "\"matrix\"", {"matrix"});
  header.is_array =
      Keyword(text, "coordinate or array", {"coordinate", "array"}) == "array";
  const std::string field = Keyword(
      text, "real, integer or pattern",
      {"real", "double", "integer", "unsigned-integer", "pattern", "complex"});
  if (field == "complex") text.Fail("complex matrices are not supported");
  header.is_pattern = field == "pattern";
  if (header.is_pattern && header.is_array) {
    text.Fail("an array cannot be a pattern");
  }
  const std::string symmetry =
      Keyword(text, "general, symmetric or skew-symmetric",
              {"general", "symmetric", "skew-symmetric", "hermitian"});
  header.is_mirrored = symmetry != "general";
  header.is_skew = symmetry == "skew-symmetric";
  text.ExpectLineEnd();

  if (!text.NextField()) text.Fail("the file ends before the matrix's size");
  header.size_line = text.line();
  constexpr int64_t kMax = std::numeric_limits<int32_t>::max();
  const int64_t rows = text.Integer("the number of rows", 0, kMax);
  const int64_t cols = text.Integer("the number of columns", 0, kMax);
  header.rows = static_cast<int32_t>(rows);
  header.cols = static_cast<int32_t>(cols);
  if (header.is_mirrored && rows != cols) {
    text.Fail(std::format("a {} matrix must be square, not {} x {}", symmetry,
                          rows, cols));
  }
  if (!header.is_array) {
    header.entries = text.Integer("the number of entries", 0,
                                  std::numeric_limits<int64_t>::max());
  } else if (header.is_mirrored) {
    header.entries = rows * (header.is_skew ? rows - 1 : rows + 1) / 2;
  } else {
    header.entries = rows * cols;
  }
  text.ExpectLineEnd();
  return header;
}

void ReadCoordinates(TextReader& text, const Header& header,
                     std::vector<Entry>& entries) {
  for (int64_t i = 0; i < header.entries; ++i) {
    text.NextPromised(i, header.entries, "entries");
    const Entry entry{
        static_cast<int32_t>(text.Integer("a row index", 1, header.rows) - 1),
        static_cast<int32_t>(text.Integer("a column index", 1, header.cols) -
                             1),
        header.is_pattern ? 1.0 : text.Real("a value")};
    // Some writers keep the values under a banner that says to ignore them.
    if (header.is_pattern && !text.AtLineEnd()) text.Real("a value");
    text.ExpectLineEnd();
    if (header.is_skew && entry.row == entry.col && entry.value != 0) {
      text.Fail("a skew-symmetric matrix must have a zero diagonal");
    }
    entries.push_back(entry);
  }
}

// Column by column. Mirrored storage starts each column at the diagonal, or
// below it if that is all zeros.
void ReadArray(TextReader& text, const Header& header,
               std::vector<Entry>& entries) {
  int64_t done = 0;
  for (int32_t col = 0; col < header.cols && header.rows > 0; ++col) {
    int32_t row = header.is_mirrored ? col : 0;
    if (header.is_skew) entries.push_back({row++, col, 0});
    for (; row < header.rows; ++row) {
      text.NextPromised(done++, header.entries, "entries");
      entries.push_back({row, col, text.Real("a value")});
      // Several values on a line would be a row to the eye and a column here.
      text.ExpectLineEnd();
    }
  }
}

// The format asks for the lower triangle, and either will do. But a file with
// an entry in both was written in full, and mirroring would double it.
void RefuseMirroredPairs(const TextReader& text, const Header& header,
                         const std::vector<Entry>& entries) {
  const auto is_lower = [](const Entry& e) { return e.row > e.col; };
  if (std::ranges::none_of(entries, is_lower)) return;
  std::vector<std::pair<int32_t, int32_t>> upper;
  for (const Entry& entry : entries) {
    if (entry.row < entry.col) upper.emplace_back(entry.row, entry.col);
  }
  std::ranges::sort(upper);
  for (const Entry& entry : entries) {
    if (std::binary_search(upper.begin(), upper.end(),
                           std::pair(entry.col, entry.row))) {
      text.FailAt(header.banner_line,
                  std::format("the banner says that one triangle is stored, "
                              "but both ({0}, {1}) and ({1}, {0}) are; change "
                              "it to \"general\"",
                              entry.row + 1, entry.col + 1));
    }
  }
}

void Mirror(bool negate, std::vector<Entry>& entries) {
  const size_t stored = entries.size();
  ReserveLarge(entries, 2 * stored);
  for (size_t i = 0; i < stored; ++i) {
    const auto [row, col, value] = entries[i];
    if (row != col) entries.push_back({col, row, negate ? -value : value});
  }
}

}  // namespace

bool FindBanner(TextReader& text) {
  while (text.NextFieldOrComment() && text.AtLineEnd()) {
    // printf("%%MatrixMarket") has left many files with one percent sign.
    const std::string word = Lowercase(text.PeekWord());
    if (word == "%%matrixmarket" || word == "%matrixmarket") return true;
    text.SkipRestOfLine();
  }
  return false;
}

Problem ParseMatrixMarket(TextReader& text, const ReadOptions& options) {
  const Header header = ReadHeader(text);
  const Partition rows(options.row_blocks.value_or("1"), header.rows, "rows");
  const Partition cols(options.col_blocks.value_or("1"), header.cols,
                       "columns");
  std::vector<Entry> entries;
  text.Reserve(entries, header.entries);
  (header.is_array ? ReadArray : ReadCoordinates)(text, header, entries);
  if (text.NextField()) {
    text.Fail(std::format(
        "the file holds more than the {} entries that its header promises",
        header.entries));
  }
  if (header.is_mirrored) {
    RefuseMirroredPairs(text, header, entries);
    Mirror(header.is_skew, entries);
  }
  try {
    return CutIntoBlocks(std::move(entries), rows, cols, options.max_bytes);
  } catch (const std::length_error& error) {
    text.FailAt(header.size_line, error.what());
  } catch (const std::range_error& error) {
    text.Fail(error.what());
  }
}

}  // namespace blockcrs::tools
