#include "blockcrs/bench/workloads/workloads.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/bench/workloads/shape.h"
#include "blockcrs/sparse/types/layout_arrays.h"
#include "blockcrs/tools/problems/problem.h"

namespace blockcrs::bench {
namespace {

Ragged Uniform(int32_t row_blocks, int32_t col_blocks, int32_t height,
               int32_t width, int32_t cells) {
  return {
      row_blocks, col_blocks, {height, height}, {width, width}, {cells, cells}};
}

}  // namespace

std::vector<Workload> GeneratedWorkloads(uint64_t seed, double scale) {
  const auto from = [=](const auto& recipe) {
    return [=] { return Generate(recipe, seed, scale); };
  };
  const auto ragged = from(Ragged{1'000'000, 200'000});
  const auto shuffled = [=] {
    Shape shape = ragged();
    shape.shuffled = true;
    return shape;
  };
  const auto column_major = [=] {
    Shape shape = ragged();
    shape.cell_order = CellOrder::kColumnMajor;
    return shape;
  };
  Ragged skewed = {200'000, 200'000};
  skewed.long_row_blocks = 8;

  return {
      {"bal-49", kMain, from(Bundle{49, 7'776, 31'843})},
      {"bal-1723", kMain, from(Bundle{1'723, 156'502, 678'718})},
      {"bal-1778", kMain, from(Bundle{1'778, 993'923, 5'001'946})},
      {"split-1778", kMain, from(Bundle{1'778, 993'923, 5'001'946, 3, {6, 4}})},
      {"pose", kMain, from(PoseGraph{400'000, 1'500'000})},
      {"ragged", kMain, ragged},
      {"skewed", kMain, from(skewed)},
      {"rows-200", kMain, from(Bundle{5, 50, 100})},

      {"photos", kSolver, from(Photos{3'000, 950'000})},
      {"photos-500", kSolver, from(Photos{500, 150'000})},
      {"rig", kSolver, from(Photos{3'000, 900'000, {3, 3}, 4})},
      {"vio", kSolver, from(Odometry{20'000, 550'000})},
      {"window", kSolver, from(Odometry{20, 200})},
      {"mesh", kSolver, from(Mesh{76})},
      {"loops", kSolver, from(Loops{300'000, 1'100'000})},

      {"vary-1x1", kVariation, from(Uniform(10'000'000, 2'000'000, 1, 1, 10))},
      {"vary-128x128", kVariation, from(Uniform(1'526, 500, 128, 128, 4))},
      {"vary-shuffled", kVariation, shuffled},
      {"vary-column-major", kVariation, column_major},
      {"vary-f32", kFloats, ragged},
      {"vary-i64", kWideIndices, ragged},

      {"shape-2x2-2x3", kUntuned,
       from(Bundle{2'000, 2'000'000, 10'000'000, 2, {3}})},
      {"shape-3x3", kUntuned, from(Uniform(3'700'000, 1'000'000, 3, 3, 3))},
      {"shape-15x15", kUntuned, from(Uniform(222'000, 60'000, 15, 15, 2))},
      {"shape-1x1000", kUntuned, from(Uniform(50'000, 1'000, 1, 1'000, 2))},

      {"dense-prior", kDenseRows, from(Prior{1'500})},
      {"dense-1x1", kDenseRows, from(Uniform(20'000, 8'000, 1, 1, 300))},

      {"inverse-3", kInverses, from(Diagonal{{{1'000'000, 3}}})},
      {"inverse-9", kInverses, from(Diagonal{{{100'000, 9}}})},
      {"inverse-200", kInverses, from(Diagonal{{{100, 200}}})},
      {"inverse-1000", kInverses, from(Diagonal{{{1, 1'000}}})},
      {"inverse-mixed", kInverses,
       from(Diagonal{{{1'000'000, 3}, {100'000, 9}, {1, 1'000}}})},

      {"growth-x1", kGrowth, from(Ragged{100'000, 20'000})},
      {"growth-x10", kGrowth, ragged},
  };
}

Workload FileWorkload(const std::string& path, int32_t copies) {
  tools::Problem problem = tools::ReadProblem(path);
  Shape shape;
  shape.num_e_blocks = problem.auto_split.value_or(0);
  if (shape.num_e_blocks == 0) {
    shape.num_e_blocks =
        static_cast<int32_t>(problem.col_block_sizes.size() / 2);
  }
  shape.row_block_sizes = std::move(problem.row_block_sizes);
  shape.col_block_sizes = std::move(problem.col_block_sizes);
  shape.first_cell.assign(problem.first_cell.begin(), problem.first_cell.end());
  shape.cell_col_blocks = std::move(problem.cell_col_blocks);

  std::string name = std::filesystem::path(path).filename();
  std::ranges::replace_if(
      name,
      [](unsigned char c) { return !std::isalnum(c) && c != '.' && c != '-'; },
      '_');
  if (copies > 1) name += "-x" + std::to_string(copies);
  return {
      "file-" + name, copies > 1 ? kSolver : kMain,
      [shape = std::move(shape), copies] { return SideBySide(shape, copies); }};
}

}  // namespace blockcrs::bench
