#include "blockcrs/tools/problems/blocking.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <iterator>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "blockcrs/tools/io/file_error.h"
#include "blockcrs/tools/io/large_vector.h"
#include "blockcrs/tools/io/text_reader.h"

namespace blockcrs::tools {

Partition::Partition(const std::string& spec, int32_t extent, const char* unit)
    : extent_(extent) {
  const char* end = spec.data() + spec.size();
  if (std::from_chars(spec.data(), end, size_).ptr != end) {
    size_ = 0;
    ReadStarts(spec, unit);
  } else if (size_ > 0) {
    num_blocks_ = static_cast<int32_t>((int64_t{extent} + size_ - 1) / size_);
  } else {
    throw FileError(std::format("blocks of {} {}", spec, unit),
                    "a size must be from 1 to 2147483647");
  }
}

void Partition::ReadStarts(const std::string& path, const char* unit) {
  constexpr int64_t kMax = std::numeric_limits<int32_t>::max();
  TextReader text(path);
  starts_ = {0};
  int64_t total = 0;
  while (total <= extent_ && num_blocks_ < kMax && text.NextField()) {
    total += text.Integer("a block size", 0, kMax);
    starts_.push_back(static_cast<int32_t>(total));
    ++num_blocks_;
  }
  if (total != extent_) {
    text.Fail(std::format(
        "the sizes up to here add up to {}, but the matrix has {} {}", total,
        extent_, unit));
  }
}

int32_t Partition::BlockOf(int32_t index) const {
  if (size_ > 0) return size_ == 1 ? index : index / size_;
  const auto after = std::ranges::upper_bound(starts_, index);
  return static_cast<int32_t>(after - starts_.begin() - 1);
}

int32_t Partition::Start(int32_t block) const {
  if (size_ == 0) return starts_[block];
  return block == num_blocks_ ? extent_ : block * size_;
}

std::vector<int32_t> Partition::Sizes() const {
  std::vector<int32_t> sizes(num_blocks_);
  for (int32_t block = 0; block < num_blocks_; ++block) {
    sizes[block] = Size(block);
  }
  return sizes;
}

namespace {

// A stable counting sort. Returns where each row block's entries start.
std::vector<int64_t> GroupByRowBlock(std::vector<Entry>& entries,
                                     const Partition& rows) {
  std::vector<int64_t> starts(int64_t{rows.num_blocks()} + 1);
  bool is_grouped = true;
  int32_t previous = 0;
  for (const Entry& entry : entries) {
    const int32_t block = rows.BlockOf(entry.row);
    is_grouped = is_grouped && block >= previous;
    previous = block;
    ++starts[block + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (!is_grouped) {
    std::vector<int64_t> next = starts;
    std::vector<Entry> grouped;
    ResizeLarge(grouped, entries.size());
    for (const Entry& entry : entries) {
      grouped[next[rows.BlockOf(entry.row)]++] = entry;
    }
    entries.swap(grouped);
  }
  return starts;
}

// Lists each row block's cells, ascending. Returns how many values they hold.
int64_t FindCells(const std::vector<Entry>& entries,
                  const std::vector<int64_t>& starts, const Partition& cols,
                  Problem& problem) {
  std::vector<int32_t>& cells = problem.cell_col_blocks;
  std::vector<int32_t> last_seen_in(cols.num_blocks(), -1);
  problem.first_cell.reserve(starts.size());
  ReserveLarge(cells, entries.size());
  int64_t num_values = 0;
  for (size_t row = 0; row + 1 < starts.size(); ++row) {
    for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
      const int32_t col = cols.BlockOf(entries[i].col);
      if (last_seen_in[col] == static_cast<int32_t>(row)) continue;
      last_seen_in[col] = static_cast<int32_t>(row);
      cells.push_back(col);
      num_values += int64_t{problem.row_block_sizes[row]} * cols.Size(col);
    }
    std::sort(cells.begin() + problem.first_cell.back(), cells.end());
    problem.first_cell.push_back(std::ssize(cells));
  }
  return num_values;
}

void FillCells(const std::vector<Entry>& entries,
               const std::vector<int64_t>& starts, const Partition& rows,
               const Partition& cols, Problem& problem) {
  // Of the current row block's cells, by column block.
  std::vector<int64_t> positions(cols.num_blocks());
  // A first entry is stored, not added to 0, which would lose the sign of -0.
  std::vector<bool> is_set(problem.values.size());
  int64_t next_position = 0;
  for (int32_t row = 0; row < rows.num_blocks(); ++row) {
    for (int64_t cell = problem.first_cell[row];
         cell < problem.first_cell[row + 1]; ++cell) {
      const int32_t col = problem.cell_col_blocks[cell];
      positions[col] = next_position;
      next_position += int64_t{rows.Size(row)} * cols.Size(col);
    }
    for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
      const Entry& entry = entries[i];
      const int32_t col = cols.BlockOf(entry.col);
      const int64_t at = positions[col] + (entry.col - cols.Start(col)) +
                         int64_t{entry.row - rows.Start(row)} * cols.Size(col);
      double& value = problem.values[at];
      const double sum = is_set[at] ? value + entry.value : entry.value;
      if (std::isinf(sum) && std::isfinite(value) &&
          std::isfinite(entry.value)) {
        throw std::range_error(std::format(
            "the entries at ({}, {}) add up to more than a double holds",
            entry.row + 1, entry.col + 1));
      }
      value = sum;
      is_set[at] = true;
    }
  }
}

}  // namespace

Problem CutIntoBlocks(std::vector<Entry> entries, const Partition& rows,
                      const Partition& cols, int64_t max_bytes) {
  // A block has a size and an offset. Doubles, as the bytes can pass 2^63.
  const auto require_room = [&](int64_t num_values) {
    const double bytes = 12.0 * rows.num_blocks() + 12.0 * cols.num_blocks() +
                         8.0 * static_cast<double>(num_values);
    if (bytes <= static_cast<double>(max_bytes)) return;
    throw std::length_error(std::format(
        "the matrix is too large for this memory: its {} x {} blocks{} take "
        "{:.0f} MiB, and the limit is {} MiB",
        rows.num_blocks(), cols.num_blocks(),
        num_values > 0 ? std::format(" and {} values", num_values) : "",
        bytes / (1 << 20), max_bytes >> 20));
  };
  require_room(0);
  Problem problem;
  problem.row_block_sizes = rows.Sizes();
  problem.col_block_sizes = cols.Sizes();
  const std::vector<int64_t> starts = GroupByRowBlock(entries, rows);
  const int64_t num_values = FindCells(entries, starts, cols, problem);
  require_room(num_values);
  ResizeLarge(problem.values, num_values);
  FillCells(entries, starts, rows, cols, problem);
  return problem;
}

}  // namespace blockcrs::tools
