#include "blockcrs/tests/support/shapes.h"

#include <cstdint>
#include <numeric>
#include <ostream>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/kernels/tuning.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

using internal::kRowBlocksPerChunk;
using internal::kRowsPerTerm;
using internal::kStructureTile;
using internal::kTermsPerSegment;
using internal::kValueTile;

constexpr uint32_t kNumRandomShapes = 24;

struct List {
  void Add(std::string name, Shape shape) {
    shapes.push_back(Named(std::move(name), std::move(shape)));
  }

  // Adds make(n) for n from `limit` - 1 to `limit` + 1.
  void AddAround(int32_t limit, const char* what, Shape (*make)(int32_t)) {
    for (int32_t n = limit - 1; n <= limit + 1; ++n) {
      Add(std::to_string(n) + " " + what, make(n));
    }
  }

  std::vector<Shape> shapes;
};

std::vector<int32_t> Range(int32_t begin, int32_t end) {
  std::vector<int32_t> range(end - begin);
  std::iota(range.begin(), range.end(), begin);
  return range;
}

// `count` sizes: low, low + 1, ..., high, low, ...
std::vector<int32_t> Cycle(int32_t count, int32_t low, int32_t high) {
  std::vector<int32_t> sizes(count);
  for (int32_t i = 0; i < count; ++i) sizes[i] = low + (i % (high - low + 1));
  return sizes;
}

void AddPartitions(List& list) {
  const auto columns = [](int32_t num_e_blocks) {
    return Shape({2, 3, 1, 4}, num_e_blocks);
  };
  list.Add("two F cells", Shape({1, 1, 1}, 1).Rows(2, {0, 1, 2}));
  list.Add("E only, then F only", columns(2).Rows(2, {0}).Rows(3, {2, 3}));
  list.Add("two E cells", columns(2).Rows(2, {0, 1, 3}).Rows(1, {1, 2}));
  list.Add("E rows last", columns(2).Rows(2, {2, 3}, 2).Rows(3, {1, 2}));
  list.Add("no E blocks", columns(0).Rows(2, {0, 3}).Rows(3, {1, 2}));
  list.Add("no F blocks", columns(4).Rows(2, {0, 3}).Rows(3, {1, 2}));
  list.Add("E blocks unused", columns(2).Rows(2, {2, 3}, 2));
  list.Add("F blocks unused", columns(2).Rows(2, {0, 1}, 2));
}

void AddEmpties(List& list) {
  const auto columns = [] { return Shape({2, 3}, 1); };
  list.Add("first row block empty", columns().Rows(2, {}).Rows(2, {0, 1}));
  list.Add("last row block empty", columns().Rows(2, {0, 1}).Rows(3, {}));
  list.Add("every row block empty", columns().Rows(2, {}, 3));
  list.Add("0 x 0", Shape());
  list.Add("0 x n", columns());
  list.Add("m x 0", Shape().Rows(2, {}, 2));
  list.Add("0 x n with cells", columns().Rows(0, {0, 1}, 2));
  list.Add("m x 0 with cells", Shape({0, 0}, 1).Rows(2, {1, 0}, 2));
  list.Add("cells joined only by no rows",
           columns().Rows(2, {0}).Rows(0, {0, 1}).Rows(2, {1}));
  const Shape hollow = Shape({2, 0, 3}, 2).Rows(2, {0, 1, 2}).Rows(0, {0, 2});
  list.Add("empty cells inside others", At({0, 1, 4, 0, 5}, hollow));
  list.Add("empty cells past the values", At({0, 500, 4, 99, 99}, hollow));
}

void AddPlacements(List& list) {
  const Shape mixed = Shape({0, 3, 1, 2, 0, 5, 4, 2, 0}, 3)
                          .Rows(0, {1, 5})
                          .Rows(2, {0, 1, 2, 5, 8})
                          .Rows(3, {})
                          .Rows(1, {2, 4, 7})
                          .Rows(4, {1, 5, 6, 7})
                          .Rows(2, {4})
                          .Rows(3, {6})
                          .Rows(0, {});
  list.Add("mixed", mixed);
  list.Add("mixed, unsorted", Unsorted(mixed));
  list.Add("mixed, column-major", ColumnMajor(mixed));
  list.Add("mixed, packed by positions", Spaced(0, mixed));
  list.Add("mixed, gaps", Spaced(3, mixed));
  list.Add("mixed, shuffled", Shuffled(0, mixed));
  list.Add("mixed, E first", EFirst(mixed));
  list.Add("mixed, 64-bit", Wide(mixed));
  list.Add("mixed, everything",
           Wide(ColumnMajor(Shuffled(2, Unsorted(mixed)))));

  const Shape pair = Shape({2, 3}, 1).Rows(2, {1, 0});
  list.Add("descending cells", pair);
  list.Add("descending cells, ascending positions", At({4, 0}, pair));
  list.Add("1 x 1", Shape({1}, 1).Rows(1, {0}));
  list.Add("one cell after a gap", At({5}, Shape({3}, 0).Rows(2, {0})));
  list.Add("one column-major cell", ColumnMajor(Shape({3}, 0).Rows(2, {0})));
  list.Add("single rows, column-major",
           ColumnMajor(Shape({2, 3}, 1).Rows(1, {0, 1}, 3)));
  list.Add("single columns, column-major",
           ColumnMajor(EFirst(Shape({1, 1}, 1).Rows(3, {0, 1}, 2))));
  list.Add("rows in reverse", At({12, 6, 0}, Shape({3}, 1).Rows(2, {0}, 3)));
}

void AddProblems(List& list) {
  list.Add("bundle", BundleShape(9, 4));
  list.Add("bundle, E first", EFirst(BundleShape(9, 4)));
  list.Add("bundle with intrinsics, E first", EFirst(Shape({3, 3, 6, 6, 4}, 2)
                                                         .Rows(2, {0, 2, 4})
                                                         .Rows(2, {0, 3, 4})
                                                         .Rows(2, {1, 2, 4})));
  list.Add("poses", PoseShape(8));
}

// In one chunk, with the longest row last.
Shape WithNonzeros(int32_t n) {
  constexpr int32_t kPerRowBlock = 4 * (3 + 5 + 7);
  const int32_t count = (n - 20) / kPerRowBlock;
  return Shape({3, 5, 7, n - (count * kPerRowBlock)}, 1)
      .Rows(4, {0, 1, 2}, count)
      .Rows(1, {3});
}

// Likewise.
Shape WithRows(int32_t n) {
  constexpr int32_t kHeight = 40;
  return Shape({1, 1, 9}, 1)
      .Rows(kHeight, {1}, (n - 1) / kHeight)
      .Rows((n - 1) % kHeight, {0, 1})
      .Rows(1, {0, 1, 2});
}

// As many column blocks, so that the transpose meets the same edge.
Shape WithRowBlocks(int32_t n) {
  Shape shape(Cycle(n, 1, 2), n / 2);
  for (int32_t r = 0; r < n - 1; ++r) shape.Rows(1 + (r % 3), {r, n - 1});
  return shape.Rows(2, Range(n - 20, n));
}

Shape WithChunks(int32_t n) {
  return Shape({1, 1, 2}, 1)
      .Rows(1, {1}, (n * kRowBlocksPerChunk) - 1)
      .Rows(2, {0, 1, 2});
}

Shape WithCellsInARow(int32_t n) {
  return Unsorted(
      Shape(Cycle(n, 1, 1), n / 3).Rows(1, {0, n - 1}).Rows(2, Range(0, n)));
}

Shape WithRowsInACell(int32_t n) {
  return Shape({2, 3}, 1).Rows(1, {0, 1}).Rows(n, {0, 1});
}

Shape WithSharedColumn(int32_t n) {
  return Shape({1, 2}, 1).Rows(1, {0, 1}, n);
}

// 1 x 1 cells out of order, among as many empty ones if `low` is 0.
Shape UnitCells(int32_t low) {
  const int32_t row_blocks = (kValueTile / 2) + 7;
  return Unsorted(
      Shape(Cycle(10, low, 1), 4).Rows(1, Range(0, 10), row_blocks));
}

// Some are long enough for a thread's stores to go through several periods.
Shape WithRepeats(int32_t n) {
  constexpr int32_t kEBlocks = 20;
  std::vector<int32_t> widths = Cycle(kEBlocks, 2, 3);
  widths.insert(widths.end(), {5, 5, 1});
  Shape shape(widths, kEBlocks);
  for (int32_t k = 0; k < n; ++k) {
    const int32_t height = 1 + (k % 3);
    if (k % 4 == 3) {
      shape.Rows(height, {kEBlocks, kEBlocks + 2}, 9);
      continue;
    }
    for (int32_t e = k % 2; e < kEBlocks; e += 2)
      shape.Rows(height, {e, kEBlocks + (e / 2 % 2), kEBlocks + 2}, 71);
  }
  return shape;
}

void AddTuningSizes(List& list) {
  list.AddAround(internal::kMostRepeats, "repeats", WithRepeats);
  list.AddAround(internal::kLargestRepeated,
                 "non-zeros in a repeated row block",
                 [](int32_t n) { return Shape({1}, 1).Rows(n, {0}, 3); });
  list.AddAround(kValueTile, "non-zeros", WithNonzeros);
  list.AddAround(2 * kValueTile, "non-zeros, shuffled",
                 [](int32_t n) { return Shuffled(0, WithNonzeros(n)); });
  list.AddAround(kValueTile, "non-zeros in order",
                 [](int32_t n) { return At({1}, Shape({1}, 1).Rows(n, {0})); });
  for (const int32_t piece :
       {kStructureTile<int32_t>, kStructureTile<int64_t>}) {
    list.AddAround(piece, "non-zeros in a chunk", WithNonzeros);
    list.AddAround(piece, "rows", WithRows);
  }
  list.AddAround(kRowBlocksPerChunk, "row blocks", WithRowBlocks);
  list.AddAround(kRowBlocksPerChunk, "cells in a row", WithCellsInARow);
  list.AddAround(kRowBlocksPerChunk, "chunks", WithChunks);
  list.AddAround(kRowsPerTerm, "rows in a cell", WithRowsInACell);
  list.AddAround(kTermsPerSegment, "terms", WithSharedColumn);
  list.AddAround(kTermsPerSegment * internal::kShortPartialJob[0], "terms",
                 WithSharedColumn);
  list.AddAround(internal::kInverseClasses[0].width, "columns in a block",
                 [](int32_t n) { return Shape({n, n}, 1).Rows(7, {0, 1}); });
  list.AddAround(internal::kDicedHeight, "rows before a cut", WithRowsInACell);
  list.AddAround(internal::kDicedWidth, "columns before a cut",
                 [](int32_t n) { return Shape({n, 2}, 1).Rows(3, {0, 1}, 2); });
  list.AddAround(2 * internal::kCellsPerPartial, "cells in a strip",
                 WithSharedColumn);
}

void AddLongRuns(List& list) {
  constexpr int32_t kLong = (2 * kValueTile) + 7;
  const Shape wide = Shape({5, kLong, 2}, 1).Rows(3, {0, 1, 2}).Rows(2, {0, 2});
  const Shape tall =
      Shape({1, 2}, 1).Rows(5, {0, 1}).Rows(kLong, {0, 1}).Rows(2, {1});
  list.Add("cell wider than a tile", wide);
  list.Add("cell wider than a tile, column-major",
           ColumnMajor(Spaced(1, wide)));
  list.Add("cell taller than a tile", tall);
  list.Add("cell taller than a tile, column-major",
           ColumnMajor(Shuffled(1, tall)));
  list.Add("square cells larger than a tile",
           Shape({3, 70, 67}, 2).Rows(2, {0, 2}).Rows(69, {2, 1}));
  list.Add("1 x 1 cells", UnitCells(1));
  list.Add("1 x 1 cells, shuffled", Shuffled(0, UnitCells(1)));
  list.Add("1 x 1 cells among empty ones", UnitCells(0));
  list.Add("more cells in a row than a tile", WithCellsInARow(kLong));
  list.Add("gaps longer than a tile", Shuffled(kLong, WithSharedColumn(3)));

  constexpr int32_t kRun = (3 * kRowBlocksPerChunk) + 5;
  list.Add("runs of empty row blocks", Shape({2, 3, 0}, 1)
                                           .Rows(1, {}, kRun)
                                           .Rows(2, {0, 1})
                                           .Rows(0, {}, kRun)
                                           .Rows(0, {0, 1}, kRun)
                                           .Rows(2, {1}, kRun)
                                           .Rows(kLong, {})
                                           .Rows(3, {0, 1})
                                           .Rows(1, {2}, kRun));
  list.Add("runs of unused column blocks", Shape(Cycle(3 * kRun, 0, 2), kRun)
                                               .Rows(2, {kRun - 1, 2 * kRun})
                                               .Rows(3, {kRun - 2, kRun}));
}

std::vector<Shape> Tour() {
  List list;
  list.Add("bundle, E first", EFirst(BundleShape(100, 4)));
  list.Add("scrambled",
           Wide(ColumnMajor(Shuffled(1, Unsorted(Shape({2, 0, 1, 40, 3, 5}, 3)
                                                     .Rows(2, {0, 1, 2, 4}, 300)
                                                     .Rows(3, {})
                                                     .Rows(110, {0, 3, 4})
                                                     .Rows(0, {2, 3}))))));
  return list.shapes;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, ShapeGroup group) {
  if (group == ShapeGroup::kSmall) return out << "small";
  if (group == ShapeGroup::kEdges) return out << "edges";
  return out << (group == ShapeGroup::kRandom ? "random" : "tour");
}

std::vector<Shape> ShapesOf(ShapeGroup group) {
  List list;
  switch (group) {
    case ShapeGroup::kSmall:
      AddPartitions(list);
      AddEmpties(list);
      AddPlacements(list);
      AddProblems(list);
      break;
    case ShapeGroup::kEdges:
      AddTuningSizes(list);
      AddLongRuns(list);
      break;
    case ShapeGroup::kRandom:
      for (uint32_t seed = 0; seed < kNumRandomShapes; ++seed) {
        list.shapes.push_back(RandomShape(seed));
      }
      break;
    case ShapeGroup::kTour:
      return Tour();
  }
  return list.shapes;
}

Shape RandomShape(uint32_t seed) {
  std::mt19937 random(seed);
  const auto between = [&random](int32_t low, int32_t high) {
    return low + static_cast<int32_t>(random() % (high - low + 1));
  };
  const auto coin = [&between] { return between(0, 1) == 1; };

  const int32_t smallest = between(0, 1);
  const int32_t largest = between(1, 9);
  Shape shape;
  shape.col_block_sizes.resize(between(1, 40));
  for (int32_t& size : shape.col_block_sizes) size = between(smallest, largest);
  shape.num_e_blocks = between(0, shape.num_col_blocks());
  for (int32_t r = between(1, 4000 / (largest + 3)); r > 0; --r) {
    std::vector<int32_t> cells;
    for (int32_t block = between(0, shape.num_col_blocks());
         block < shape.num_col_blocks(); block += between(1, 12)) {
      cells.push_back(block);
    }
    shape.Rows(between(smallest, largest), cells);
  }

  if (coin()) shape = Unsorted(shape);
  const int32_t placement = between(0, 3);
  if (placement == 1) shape = EFirst(shape);
  if (placement == 2) shape = Spaced(between(0, 3), shape);
  if (placement == 3) shape = Shuffled(between(0, 3), shape);
  shape.column_major = coin();
  shape.wide_offsets = coin();
  shape.wide_positions = coin();
  return Named("random " + std::to_string(seed), shape);
}

Shape BundleShape(int32_t num_points, int32_t num_cameras) {
  Shape shape(std::vector<int32_t>(num_points, 3), num_points);
  shape.col_block_sizes.resize(num_points + num_cameras, 9);
  std::mt19937 random(num_points);
  for (int32_t point = 0; point < num_points; ++point) {
    const auto first = static_cast<int32_t>(random() % num_cameras);
    for (int32_t k = 0; k < 2 + (point % 3); ++k) {
      shape.Rows(2, {point, num_points + ((first + k) % num_cameras)});
    }
  }
  return Named("bundle", shape);
}

Shape PoseShape(int32_t num_poses) {
  Shape shape(std::vector<int32_t>(num_poses, 6), num_poses / 2);
  for (int32_t from = 0; from < num_poses; ++from) {
    for (int32_t k = 1; k <= (from % 4 == 0 ? 3 : 4); ++k) {
      const int32_t to = from + (k * k);
      if (to < num_poses) shape.Rows(6, {from, to});
    }
  }
  return Named("poses", shape);
}

}  // namespace blockcrs::test
