#include "blockcrs/tests/support/shape.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace blockcrs::test {
namespace {

std::vector<size_t> CellNumbers(const Shape& shape) {
  std::vector<size_t> numbers(shape.cell_col_blocks.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Shape PlacedInOrder(const std::vector<size_t>& order, int64_t gap,
                    Shape shape) {
  const std::vector<PlacedCell> cells = CellsOf(shape);
  shape.cell_positions.resize(cells.size());
  int64_t end = 0;
  for (const size_t cell : order) {
    shape.cell_positions[cell] = end + gap;
    end += gap + cells[cell].size();
  }
  return shape;
}

}  // namespace

Shape::Shape(std::vector<int32_t> widths, int32_t e_blocks)
    : col_block_sizes(std::move(widths)), num_e_blocks(e_blocks) {}

Shape& Shape::Rows(int32_t size, const std::vector<int32_t>& col_blocks,
                   int32_t count) {
  for (int32_t i = 0; i < count; ++i) {
    row_block_sizes.push_back(size);
    cell_col_blocks.insert(cell_col_blocks.end(), col_blocks.begin(),
                           col_blocks.end());
    first_cell.push_back(std::ssize(cell_col_blocks));
  }
  return *this;
}

std::vector<PlacedCell> CellsOf(const Shape& shape) {
  const std::vector<int64_t> rows = Starts(shape.row_block_sizes);
  const std::vector<int64_t> cols = Starts(shape.col_block_sizes);
  std::vector<PlacedCell> cells(shape.cell_col_blocks.size());
  int64_t packed = 0;
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    for (int64_t c = shape.first_cell[r]; c < shape.first_cell[r + 1]; ++c) {
      const int32_t block = shape.cell_col_blocks[c];
      cells[c] = {
          rows[r],
          cols[block],
          shape.cell_positions.empty() ? packed : shape.cell_positions[c],
          block,
          shape.row_block_sizes[r],
          shape.col_block_sizes[block],
          shape.column_major};
      packed += cells[c].size();
    }
  }
  return cells;
}

std::vector<int64_t> Starts(const std::vector<int32_t>& sizes) {
  std::vector<int64_t> starts = {0};
  for (const int32_t size : sizes) starts.push_back(starts.back() + size);
  return starts;
}

int64_t NumValues(const Shape& shape) {
  int64_t end = 0;
  for (const PlacedCell& cell : CellsOf(shape)) {
    if (cell.size() > 0) end = std::max(end, cell.position + cell.size());
  }
  return end;
}

std::vector<double> CountingValues(const Shape& shape) {
  std::vector<double> values(NumValues(shape));
  std::iota(values.begin(), values.end(), 1.0);
  return values;
}

std::vector<double> RandomValues(const Shape& shape, uint32_t seed) {
  std::vector<double> values(NumValues(shape),
                             std::numeric_limits<double>::quiet_NaN());
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (const PlacedCell& cell : CellsOf(shape)) {
    for (int64_t k = 0; k < cell.size(); ++k) {
      values[cell.position + k] = uniform(random);
    }
  }
  return values;
}

std::vector<double> RandomVector(int64_t size, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<double> vector(size);
  for (double& entry : vector)
    entry = (static_cast<double>(random() >> 11) * 0x1p-20) - 1;
  return vector;
}

Shape Named(std::string name, Shape shape) {
  shape.name = std::move(name);
  return shape;
}

Shape ColumnMajor(Shape shape) {
  shape.column_major = true;
  return shape;
}

Shape Unsorted(Shape shape) {
  std::mt19937 random(shape.cell_col_blocks.size());
  const auto cells = shape.cell_col_blocks.begin();
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    std::shuffle(cells + shape.first_cell[r], cells + shape.first_cell[r + 1],
                 random);
  }
  shape.cell_positions.clear();
  return shape;
}

Shape At(std::vector<int64_t> positions, Shape shape) {
  shape.cell_positions = std::move(positions);
  return shape;
}

Shape Spaced(int64_t gap, Shape shape) {
  const std::vector<size_t> order = CellNumbers(shape);
  return PlacedInOrder(order, gap, std::move(shape));
}

Shape Shuffled(int64_t gap, Shape shape) {
  std::vector<size_t> order = CellNumbers(shape);
  std::ranges::shuffle(order, std::mt19937(order.size()));
  return PlacedInOrder(order, gap, std::move(shape));
}

Shape EFirst(Shape shape) {
  std::vector<size_t> order = CellNumbers(shape);
  std::stable_partition(order.begin(), order.end(), [&shape](size_t cell) {
    return shape.cell_col_blocks[cell] < shape.num_e_blocks;
  });
  return PlacedInOrder(order, 0, std::move(shape));
}

Shape Wide(Shape shape) {
  shape.wide_offsets = true;
  shape.wide_positions = true;
  return shape;
}

}  // namespace blockcrs::test
