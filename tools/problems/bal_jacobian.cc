
#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <iterator>
#include <stdexcept>

#include "blockcrs/context/cpus.h"
#include "blockcrs/context/parallel.h"
#include "blockcrs/tools/io/large_vector.h"
#include "blockcrs/tools/io/progress.h"
#include "blockcrs/tools/problems/problem.h"

namespace blockcrs::tools {
namespace {

bool AllFinite(const double* values, int64_t count) {
  return std::all_of(values, values + count,
                     [](double value) { return std::isfinite(value); });
}

}  // namespace

Problem BalJacobian(const BalProblem& bal) {
  constexpr int64_t kECell = int64_t{kBalResidualSize} * kBalPointSize;
  constexpr int64_t kFCell = int64_t{kBalResidualSize} * kBalCameraSize;
  const Progress progress("evaluating the Jacobian");
  const auto count = std::ssize(bal.observations);
  const int32_t num_points = bal.num_points();

  Problem problem;
  problem.auto_split = num_points;
  problem.row_block_sizes.assign(count, kBalResidualSize);
  problem.col_block_sizes.assign(num_points, kBalPointSize);
  problem.col_block_sizes.resize(num_points + bal.num_cameras(),
                                 kBalCameraSize);
  ResizeLarge(problem.first_cell, count + 1);
  ResizeLarge(problem.cell_col_blocks, 2 * count);
  ResizeLarge(problem.cell_positions, 2 * count);
  ResizeLarge(problem.values, count * (kECell + kFCell));

  const auto evaluate = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const BalObservation& seen = bal.observations[i];
      problem.first_cell[i + 1] = 2 * (i + 1);
      problem.cell_col_blocks[2 * i] = seen.point;
      problem.cell_col_blocks[2 * i + 1] = num_points + seen.camera;
      problem.cell_positions[2 * i] = i * kECell;
      problem.cell_positions[2 * i + 1] = count * kECell + i * kFCell;
      double* e = &problem.values[problem.cell_positions[2 * i]];
      double* f = &problem.values[problem.cell_positions[2 * i + 1]];
      std::array<double, kBalResidualSize> residual{};
      EvaluateBal(bal.camera(seen.camera), bal.point(seen.point), seen.x,
                  seen.y, residual.data(), e, f);
      if (AllFinite(e, kECell) && AllFinite(f, kFCell)) continue;
      throw std::domain_error(std::format(
          "observation {} has no finite Jacobian: point {} is at depth 0 in "
          "camera {}, or their parameters overflow",
          i, seen.point, seen.camera));
    }
  };
  constexpr internal::Nanoseconds kObservationCost = 150;
  internal::ParallelFor(internal::DefaultThreadCount(), count, kObservationCost,
                        evaluate);
  return problem;
}

}  // namespace blockcrs::tools
