#include "blockcrs/sparse/shards.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <numeric>
#include <string>

#include "blockcrs/context/context.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/reach.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/types/errors.h"

namespace blockcrs {
namespace {

void Validate(const LayoutArrays& arrays) {
  for (const void* array : std::initializer_list<const void*>{
           arrays.row_block_sizes.data(), arrays.col_block_sizes.data(),
           arrays.first_cell.data(), arrays.cell_col_blocks.data(),
           arrays.cell_positions.data()}) {
    if (array != nullptr && !internal::HostCanRead(array)) {
      throw InvalidArgument("a layout to be cut must be in host memory");
    }
  }
  const BlockLayout checked(Context::Cpu(), arrays);
}

// Some of a valid layout's sizes or column blocks, all of which fit.
std::vector<int32_t> Part(IndexSpan array, int64_t begin, int64_t end) {
  return array.Visit([&](const auto* data) {
    return std::vector<int32_t>(data + begin, data + end);
  });
}

// A layout with no rows may have no offsets either.
int64_t FirstCell(const LayoutArrays& arrays, int64_t row_block) {
  return arrays.first_cell.empty() ? 0 : arrays.first_cell[row_block];
}

// Takes the positions in the whole to positions in the shard's own value array,
// which keeps the values' order and drops everything between them.
void Compact(Shard& shard) {
  std::vector<int64_t>& positions = shard.cell_positions;
  std::vector<int64_t> sizes;
  sizes.reserve(positions.size());
  for (size_t r = 0; r < shard.row_block_sizes.size(); ++r) {
    for (int64_t c = shard.first_cell[r]; c < shard.first_cell[r + 1]; ++c) {
      sizes.push_back(int64_t{shard.row_block_sizes[r]} *
                      shard.col_block_sizes[shard.cell_col_blocks[c]]);
    }
  }
  std::vector<int32_t> cells(positions.size());
  std::iota(cells.begin(), cells.end(), 0);
  std::ranges::stable_sort(
      cells, [&](int32_t a, int32_t b) { return positions[a] < positions[b]; });

  std::vector<ValueRange>& ranges = shard.value_ranges;
  int64_t next = 0;
  for (const int32_t cell : cells) {
    if (!ranges.empty() &&
        ranges.back().first + ranges.back().count == positions[cell]) {
      ranges.back().count += sizes[cell];
    } else if (sizes[cell] > 0) {
      ranges.push_back({positions[cell], sizes[cell]});
    }
    positions[cell] = next;
    next += sizes[cell];
  }
}

template <typename Scalar>
std::vector<Scalar> Gather(const std::vector<ValueRange>& ranges,
                           Span<const Scalar> whole) {
  if (!whole.empty() && !internal::HostCanRead(whole.data())) {
    throw InvalidArgument("the values to be cut must be in host memory");
  }
  std::vector<Scalar> values;
  for (const auto [first, count] : ranges) {
    if (first + count > whole.size()) {
      throw InvalidLayout(InvalidLayout::kNone, InvalidLayout::kNone,
                          "the shard needs " + std::to_string(first + count) +
                              " values of the whole, but there are " +
                              std::to_string(whole.size()));
    }
    const Span<const Scalar> range = whole.subspan(first, count);
    values.insert(values.end(), range.begin(), range.end());
  }
  return values;
}

}  // namespace

std::vector<double> Shard::ValuesFrom(Span<const double> whole) const {
  return Gather(value_ranges, whole);
}

std::vector<float> Shard::ValuesFrom(Span<const float> whole) const {
  return Gather(value_ranges, whole);
}

Sharding::Sharding(const LayoutArrays& whole, int num_shards,
                   int32_t num_e_blocks)
    : whole_(whole) {
  if (num_shards < 1) {
    throw InvalidArgument("cannot cut a layout into " +
                          std::to_string(num_shards) + " shards");
  }
  internal::CheckNumEBlocks(num_e_blocks, whole.col_block_sizes.size());
  Validate(whole);

  const std::vector<Cut> allowed = AllowedCuts(num_e_blocks);
  const int64_t share = allowed.back().nonzeros / num_shards;
  const int64_t rest = allowed.back().nonzeros % num_shards;
  cuts_.push_back(allowed.front());
  for (int i = 1; i < num_shards; ++i) {
    const int64_t target = (share * i) + (rest * i / num_shards);
    auto cut = std::partition_point(
        allowed.begin(), allowed.end(),
        [&](const Cut& each) { return each.nonzeros < target; });
    if (cut != allowed.begin() &&
        target - cut[-1].nonzeros < cut->nonzeros - target) {
      --cut;
    }
    cuts_.push_back(*cut);
  }
  cuts_.push_back(allowed.back());
}

// A row block with no cells stays with the one before.
std::vector<Sharding::Cut> Sharding::AllowedCuts(int32_t num_e_blocks) const {
  const auto for_blocks_of = [this](int32_t r, const auto& visit) {
    for (int64_t c = FirstCell(whole_, r); c < FirstCell(whole_, r + 1); ++c)
      visit(whole_.cell_col_blocks[c]);
  };
  // Each E block's last row block.
  std::vector<int32_t> last_with(num_e_blocks);
  for (int32_t r = 0; r < whole_.row_block_sizes.size(); ++r) {
    for_blocks_of(r, [&](int64_t block) {
      if (block < num_e_blocks && whole_.col_block_sizes[block] > 0)
        last_with[block] = r;
    });
  }

  std::vector<Cut> allowed = {Cut{}};
  // The last row block that belongs with earlier ones.
  int32_t bound_until = 0;
  Cut here;
  for (int32_t r = 0; r < whole_.row_block_sizes.size(); ++r) {
    const int64_t height = whole_.row_block_sizes[r];
    const int64_t first = FirstCell(whole_, r);
    if (r > bound_until && first > 0 && first < FirstCell(whole_, r + 1)) {
      allowed.push_back(here);
    }
    int64_t width = 0;
    for_blocks_of(r, [&](int64_t block) {
      width += whole_.col_block_sizes[block];
      if (block < num_e_blocks)
        bound_until = std::max(bound_until, last_with[block]);
    });
    here = {r + 1, here.rows + height, here.nonzeros + (height * width)};
  }
  allowed.push_back(here);
  return allowed;
}

Shard Sharding::shard(int index) const {
  if (index < 0 || index >= num_shards()) {
    throw InvalidArgument("there is no shard " + std::to_string(index) +
                          " among " + std::to_string(num_shards()));
  }
  const Cut& from = cuts_[index];
  const Cut& to = cuts_[index + 1];
  const int64_t first_cell = FirstCell(whole_, from.row_blocks);
  const int64_t end_cell = FirstCell(whole_, to.row_blocks);

  Shard shard;
  shard.first_row_block = from.row_blocks;
  shard.first_row = from.rows;
  shard.cell_order = whole_.cell_order;
  shard.row_block_sizes =
      Part(whole_.row_block_sizes, from.row_blocks, to.row_blocks);
  shard.col_block_sizes =
      Part(whole_.col_block_sizes, 0, whole_.col_block_sizes.size());
  shard.cell_col_blocks = Part(whole_.cell_col_blocks, first_cell, end_cell);
  for (int64_t r = from.row_blocks; r <= to.row_blocks; ++r) {
    shard.first_cell.push_back(FirstCell(whole_, r) - first_cell);
  }
  if (!whole_.cell_positions.empty()) {
    for (int64_t cell = first_cell; cell < end_cell; ++cell) {
      shard.cell_positions.push_back(whole_.cell_positions[cell]);
    }
    Compact(shard);
  } else if (to.nonzeros > from.nonzeros) {
    shard.value_ranges = {{from.nonzeros, to.nonzeros - from.nonzeros}};
  }
  return shard;
}

}  // namespace blockcrs
