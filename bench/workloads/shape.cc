#include "blockcrs/bench/workloads/shape.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <set>
#include <vector>

#include "blockcrs/bench/workloads/random.h"
#include "blockcrs/bench/workloads/threads.h"
#include "blockcrs/context/error.h"

namespace blockcrs::bench {
namespace {

// At any scale there are enough column blocks for a row's steps.
constexpr int32_t kFewestColBlocks = 100;

int32_t Scaled(int32_t count, double scale, int32_t fewest) {
  return std::max(static_cast<int32_t>(count * scale), std::min(count, fewest));
}

// Row blocks that are all `height` high and have `cells` cells, not yet placed.
Shape EvenRows(int32_t count, int32_t height, int32_t cells) {
  Shape shape;
  shape.row_block_sizes.assign(count, height);
  shape.first_cell.resize(count + 1);
  for (int32_t r = 0; r <= count; ++r) shape.first_cell[r] = r * cells;
  shape.cell_col_blocks.resize(shape.num_cells());
  return shape;
}

void AddRow(Shape& shape, int32_t height, const std::vector<int32_t>& cells) {
  shape.row_block_sizes.push_back(height);
  shape.cell_col_blocks.insert(shape.cell_col_blocks.end(), cells.begin(),
                               cells.end());
  shape.first_cell.push_back(
      static_cast<int32_t>(shape.cell_col_blocks.size()));
}

}  // namespace

bool CellsAscend(const Shape& shape) {
  const int32_t* cells = shape.cell_col_blocks.data();
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    if (!std::is_sorted(cells + shape.first_cell[r],
                        cells + shape.first_cell[r + 1])) {
      return false;
    }
  }
  return true;
}

bool CanEliminate(const Shape& shape) {
  const int32_t* cells = shape.cell_col_blocks.data();
  const auto in_e = [&](int32_t block) { return block < shape.num_e_blocks; };
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    if (std::count_if(cells + shape.first_cell[r],
                      cells + shape.first_cell[r + 1], in_e) > 1)
      return false;
  }
  return true;
}

Shape Generate(const Bundle& bundle, uint64_t seed, double scale) {
  const int32_t points = Scaled(bundle.points, scale, kFewestColBlocks);
  const int32_t cameras = Scaled(bundle.cameras, scale, kFewestColBlocks);
  const auto parts = static_cast<int32_t>(bundle.camera_widths.size());

  const double mean_extra = 1.0 * bundle.observations / bundle.points - 2;
  const double log_another = std::log(mean_extra / (1 + mean_extra));
  std::vector<int32_t> first_row(points + 1);
  for (int32_t p = 0; p < points; ++p) {
    const double extra = std::log1p(-Random(seed, p).Fraction()) / log_another;
    first_row[p + 1] = first_row[p] + 2 + static_cast<int32_t>(extra);
  }

  Shape shape = EvenRows(first_row.back(), 2, 1 + parts);
  shape.num_e_blocks = points;
  shape.col_block_sizes.assign(points, bundle.point_width);
  for (const int32_t width : bundle.camera_widths) {
    shape.col_block_sizes.insert(shape.col_block_sizes.end(), cameras, width);
  }
  OnThreads(points, [&](int32_t p) {
    Random random(~seed, p);
    int32_t camera = random.Between(0, cameras - 1);
    for (int32_t r = first_row[p]; r < first_row[p + 1]; ++r) {
      int32_t* cell = &shape.cell_col_blocks[shape.first_cell[r]];
      *cell++ = p;
      for (int32_t part = 0; part < parts; ++part) {
        *cell++ = points + part * cameras + camera;
      }
      camera = (camera + random.Between(1, 3)) % cameras;
    }
  });
  return shape;
}

Shape Generate(const PoseGraph& graph, uint64_t seed, double scale) {
  constexpr int32_t kLongestSpan = 50;
  const int32_t poses = Scaled(graph.poses, scale, kFewestColBlocks);
  const int32_t edges = Scaled(graph.edges, scale, 1);

  Shape shape = EvenRows(edges, 6, 2);
  shape.num_e_blocks = poses / 2;
  shape.col_block_sizes.assign(poses, 6);
  OnThreads(edges, [&](int64_t e) {
    const auto from = static_cast<int32_t>(e * (poses - kLongestSpan) / edges);
    shape.cell_col_blocks[2 * e] = from;
    shape.cell_col_blocks[2 * e + 1] =
        from + Random(seed, e).Between(1, kLongestSpan);
  });
  return shape;
}

Shape Generate(const Ragged& ragged, uint64_t seed, double scale) {
  constexpr int32_t kLongestStep = 9;
  const int32_t rows = Scaled(ragged.row_blocks, scale, 1);
  const int32_t cols =
      Scaled(ragged.col_blocks, scale,
             std::max(kFewestColBlocks, kLongestStep * ragged.cells.most));

  Shape shape;
  shape.num_e_blocks = cols / 2;
  shape.col_block_sizes.resize(cols);
  for (int32_t c = 0; c < cols; ++c) {
    shape.col_block_sizes[c] =
        Random(Mix(seed), c).Between(ragged.widths.least, ragged.widths.most);
  }

  shape.row_block_sizes.resize(rows);
  std::vector<int32_t>& first_cell = shape.first_cell;
  first_cell.resize(rows + 1);
  OnThreads(rows, [&](int32_t r) {
    Random random(seed, r);
    shape.row_block_sizes[r] =
        random.Between(ragged.heights.least, ragged.heights.most);
    first_cell[r + 1] = random.Between(ragged.cells.least, ragged.cells.most);
  });
  for (int32_t k = 0; k < ragged.long_row_blocks; ++k) {
    const int32_t r = rows * (2 * k + 1) / (2 * ragged.long_row_blocks);
    first_cell[r + 1] = std::min(2000, cols / kLongestStep);
  }
  std::partial_sum(first_cell.begin(), first_cell.end(), first_cell.begin());

  shape.cell_col_blocks.resize(shape.num_cells());
  OnThreads(rows, [&](int32_t r) {
    Random random(~seed, r);
    const int32_t steps = first_cell[r + 1] - first_cell[r] - 1;
    int32_t col_block = random.Between(0, cols - 1 - kLongestStep * steps);
    for (int32_t cell = first_cell[r]; cell < first_cell[r + 1]; ++cell) {
      shape.cell_col_blocks[cell] = col_block;
      col_block += random.Between(1, kLongestStep);
    }
  });
  return shape;
}

Shape Generate(const Photos& photos, uint64_t seed, double scale) {
  const int32_t points = Scaled(photos.points, scale, kFewestColBlocks);
  const int32_t cameras = Scaled(photos.cameras, scale, 500);
  const auto parts = static_cast<int32_t>(photos.camera_widths.size());
  std::vector<int32_t> by_popularity(cameras);
  std::iota(by_popularity.begin(), by_popularity.end(), 0);
  std::ranges::shuffle(by_popularity, std::mt19937_64(seed));

  std::vector<int32_t> first_row(points + 1);
  for (int32_t p = 0; p < points; ++p) {
    const double length = 2 / std::pow(1 - Random(seed, p).Fraction(), 0.62);
    first_row[p + 1] =
        first_row[p] + static_cast<int32_t>(std::min(length, 400.0));
  }
  Shape shape =
      EvenRows(first_row.back(), 2, 1 + parts + (photos.lens_width > 0));
  shape.num_e_blocks = points;
  shape.col_block_sizes.assign(points, 3);
  for (const int32_t width : photos.camera_widths) {
    shape.col_block_sizes.insert(shape.col_block_sizes.end(), cameras, width);
  }
  if (photos.lens_width > 0) shape.col_block_sizes.push_back(photos.lens_width);
  OnThreads(points, [&](int32_t p) {
    Random random(~seed, p);
    std::set<int32_t> seen;
    while (static_cast<int32_t>(seen.size()) <
           first_row[p + 1] - first_row[p]) {
      seen.insert(by_popularity[static_cast<int32_t>(
          cameras * std::pow(random.Fraction(), 2))]);
    }
    int32_t* cell = &shape.cell_col_blocks[shape.first_cell[first_row[p]]];
    for (const int32_t camera : seen) {
      *cell++ = p;
      for (int32_t part = 0; part < parts; ++part)
        *cell++ = points + part * cameras + camera;
      if (photos.lens_width > 0) *cell++ = points + parts * cameras;
    }
  });
  return shape;
}

Shape Generate(const Odometry& odometry, uint64_t /*seed*/, double scale) {
  constexpr int32_t kTrack = 5;
  const int32_t frames = Scaled(odometry.frames, scale, kFewestColBlocks);
  const int32_t depths = Scaled(odometry.depths, scale, kFewestColBlocks);
  const auto pose = [&](int32_t frame) { return depths + 2 * frame; };

  Shape shape = EvenRows(0, 0, 0);
  shape.num_e_blocks = depths;
  shape.col_block_sizes.assign(depths, 1);
  for (int32_t f = 0; f < frames; ++f)
    shape.col_block_sizes.insert(shape.col_block_sizes.end(), {6, 9});
  shape.col_block_sizes.push_back(6);
  for (int32_t d = 0; d < depths; ++d) {
    const auto host =
        static_cast<int32_t>(int64_t{d} * (frames - kTrack) / depths);
    for (int32_t k = 1; k <= kTrack; ++k)
      AddRow(shape, 2, {d, pose(host), pose(host + k), pose(frames)});
  }
  for (int32_t f = 1; f < frames; ++f)
    AddRow(shape, 15, {pose(f - 1), pose(f - 1) + 1, pose(f), pose(f) + 1});
  return shape;
}

Shape Generate(const Mesh& mesh, uint64_t /*seed*/, double scale) {
  const int32_t n = Scaled(mesh.side, std::cbrt(scale), 3);
  Shape shape = EvenRows(0, 0, 0);
  shape.num_e_blocks = n * n * n / 2;
  shape.col_block_sizes.assign(int64_t{n} * n * n, 3);
  std::vector<int32_t> cells;
  for (int32_t node = 0; node < n * n * n; ++node) {
    cells.clear();
    for (int32_t k = 0; k < 27; ++k) {
      const int32_t x = node / (n * n) + k / 9 - 1;
      const int32_t y = node / n % n + k / 3 % 3 - 1;
      const int32_t z = node % n + k % 3 - 1;
      if (std::min({x, y, z}) >= 0 && std::max({x, y, z}) < n)
        cells.push_back((x * n + y) * n + z);
    }
    AddRow(shape, 3, cells);
  }
  return shape;
}

Shape Generate(const Loops& loops, uint64_t seed, double scale) {
  const int32_t poses = Scaled(loops.poses, scale, kFewestColBlocks);
  const int32_t edges = Scaled(loops.edges, scale, 1);
  Shape shape = EvenRows(edges, 7, 2);
  shape.num_e_blocks = poses / 2;
  shape.col_block_sizes.assign(poses, 7);
  OnThreads(edges, [&](int64_t e) {
    Random random(seed, e);
    const bool chain = e < poses - 1;
    const auto from =
        static_cast<int32_t>(chain ? e : random.Between(0, poses - 1));
    const int32_t to =
        (from + (chain ? 1 : random.Between(1, poses - 1))) % poses;
    shape.cell_col_blocks[2 * e] = std::min(from, to);
    shape.cell_col_blocks[2 * e + 1] = std::max(from, to);
  });
  return shape;
}

Shape Generate(const Prior& prior, uint64_t /*seed*/, double scale) {
  const int32_t poses = Scaled(prior.poses, std::sqrt(scale), 2);
  Shape shape = EvenRows(1, 6 * poses, poses);
  shape.col_block_sizes.assign(poses, 6);
  std::iota(shape.cell_col_blocks.begin(), shape.cell_col_blocks.end(), 0);
  return shape;
}

Shape Generate(const Diagonal& diagonal, uint64_t /*seed*/, double scale) {
  Shape shape = EvenRows(0, 0, 0);
  for (const auto [count, width] : diagonal.blocks) {
    for (int32_t k = Scaled(count, scale, 1); k > 0; --k) {
      AddRow(shape, 2 * width, {shape.num_row_blocks()});
      shape.col_block_sizes.push_back(width);
    }
  }
  return shape;
}

Shape SideBySide(const Shape& one, int32_t copies) {
  const int32_t e = one.num_e_blocks;
  const auto f = static_cast<int32_t>(one.col_block_sizes.size()) - e;
  if (int64_t{copies} *
          std::max({one.num_cells(), one.num_row_blocks(), e + f}) >=
      INT32_MAX) {
    throw Overflow("so many copies would have 2^31 blocks or cells");
  }
  Shape shape = EvenRows(0, 0, 0);
  shape.num_e_blocks = copies * e;
  shape.col_block_sizes.resize(int64_t{copies} * (e + f));
  std::vector<int32_t> cells;
  for (int32_t copy = 0; copy < copies; ++copy) {
    const auto renumbered = [&](int32_t b) {
      return b < e ? copy * e + b : copies * e + copy * f + b - e;
    };
    for (int32_t b = 0; b < e + f; ++b)
      shape.col_block_sizes[renumbered(b)] = one.col_block_sizes[b];
    for (int32_t r = 0; r < one.num_row_blocks(); ++r) {
      cells.clear();
      for (int32_t c = one.first_cell[r]; c < one.first_cell[r + 1]; ++c)
        cells.push_back(renumbered(one.cell_col_blocks[c]));
      AddRow(shape, one.row_block_sizes[r], cells);
    }
  }
  return shape;
}

}  // namespace blockcrs::bench
