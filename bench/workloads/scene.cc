#include "blockcrs/bench/workloads/scene.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "blockcrs/bench/workloads/shape.h"
#include "blockcrs/bench/workloads/threads.h"
#include "blockcrs/context/error.h"
#include "blockcrs/sparse/types/layout_arrays.h"

namespace blockcrs::bench {
namespace {

int64_t Total(const std::vector<int32_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
}

std::vector<int32_t> Starts(const std::vector<int32_t>& sizes) {
  std::vector<int32_t> starts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  return starts;
}

}  // namespace

Scene::Scene(Shape shape, uint64_t seed)
    : shape_(std::move(shape)), seed_(seed) {
  const auto nonzeros = SumOnThreads<int64_t>(
      shape_.num_row_blocks(), [&](int32_t r, int64_t& sum) {
        for (int32_t c = shape_.first_cell[r]; c < shape_.first_cell[r + 1];
             ++c) {
          sum += int64_t{shape_.row_block_sizes[r]} * shape_.width(c);
        }
      });
  sizes_ = {Total(shape_.row_block_sizes), Total(shape_.col_block_sizes),
            nonzeros};
  if (std::max({sizes_.num_rows, sizes_.num_cols, nonzeros}) >=
      std::numeric_limits<int32_t>::max()) {
    throw Overflow("the benchmark takes only matrices with 32-bit indices");
  }
  first_row_ = Starts(shape_.row_block_sizes);
  first_col_ = Starts(shape_.col_block_sizes);
}

const std::vector<int32_t>& Scene::positions(Packing packing) {
  auto& positions = positions_[static_cast<size_t>(packing)];
  if (!positions) positions = Pack(packing);
  return *positions;
}

LayoutArrays Scene::arrays(Packing packing) {
  LayoutArrays arrays = {shape_.row_block_sizes, shape_.col_block_sizes,
                         shape_.first_cell, shape_.cell_col_blocks};
  if (packing == Packing::kSplit || shape_.shuffled) {
    arrays.cell_positions = positions(packing);
  }
  arrays.cell_order = shape_.cell_order;
  return arrays;
}

std::vector<int32_t> Scene::Pack(Packing packing) const {
  // Each entry is the cell's size until the cell is placed.
  std::vector<int32_t> cells(shape_.num_cells());
  OnThreads(shape_.num_row_blocks(), [&](int32_t r) {
    for (int32_t c = shape_.first_cell[r]; c < shape_.first_cell[r + 1]; ++c) {
      cells[c] = shape_.row_block_sizes[r] * shape_.width(c);
    }
  });
  int32_t next = 0;
  const auto place = [&](int32_t c) { next += std::exchange(cells[c], next); };

  if (packing == Packing::kSplit) {
    for (const bool in_e : {true, false}) {
      for (int32_t c = 0; c < shape_.num_cells(); ++c) {
        if ((shape_.cell_col_blocks[c] < shape_.num_e_blocks) == in_e) place(c);
      }
    }
  } else if (shape_.shuffled) {
    std::vector<int32_t> order(cells.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937_64(seed_));
    for (const int32_t c : order) place(c);
  } else {
    for (int32_t c = 0; c < shape_.num_cells(); ++c) place(c);
  }
  return cells;
}

}  // namespace blockcrs::bench
