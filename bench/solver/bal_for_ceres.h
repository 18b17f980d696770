#ifndef BLOCKCRS_BENCH_SOLVER_BAL_FOR_CERES_H_
#define BLOCKCRS_BENCH_SOLVER_BAL_FOR_CERES_H_

#include <ceres/problem.h>
#include <ceres/sized_cost_function.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/tools/problems/bal.h"

// What the benchmarks that give a BAL problem to Ceres share.
namespace blockcrs::bench {

// A generated scene of Ladybug-1723's size.
inline tools::BalProblem Bal1723(uint64_t seed) {
  return tools::GenerateScene(1723, 156'502, 678'718, seed);
}

// The named files, and then that scene.
inline std::vector<std::pair<std::string, tools::BalProblem>> LoadBalProblems(
    const std::vector<std::string>& paths, uint64_t seed) {
  std::vector<std::pair<std::string, tools::BalProblem>> problems;
  problems.reserve(paths.size() + 1);
  for (const std::string& path : paths) {
    problems.emplace_back(path, tools::ReadBal(path));
  }
  problems.emplace_back("generated scene of bal-1723's size", Bal1723(seed));
  return problems;
}

// The analytic derivatives that our solver uses, rather than Ceres's slower
// automatic ones.
class Reprojection final
    : public ceres::SizedCostFunction<tools::kBalResidualSize,
                                      tools::kBalCameraSize,
                                      tools::kBalPointSize> {
 public:
  Reprojection(double x, double y) : x_(x), y_(y) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    // No block is constant, so Ceres asks for both Jacobians or for neither.
    const bool both = jacobians != nullptr && jacobians[0] != nullptr;
    tools::EvaluateBal(parameters[0], parameters[1], x_, y_, residuals,
                       both ? jacobians[1] : nullptr,
                       both ? jacobians[0] : nullptr);
    return true;
  }

 private:
  double x_;
  double y_;
};

// A ceres::Problem over its own copy of the parameters.
struct BalForCeres {
  explicit BalForCeres(tools::BalProblem from) : bal(std::move(from)) {
    const auto add = [&](std::vector<double>& parameters, int size) {
      std::vector<double*> blocks;
      for (size_t i = 0; i < parameters.size(); i += size) {
        problem.AddParameterBlock(blocks.emplace_back(&parameters[i]), size);
      }
      return blocks;
    };
    points = add(bal.points, tools::kBalPointSize);
    cameras = add(bal.cameras, tools::kBalCameraSize);
    for (const auto& [camera, point, x, y] : bal.observations) {
      problem.AddResidualBlock(new Reprojection(x, y), nullptr, cameras[camera],
                               points[point]);
    }
  }

  tools::BalProblem bal;
  std::vector<double*> points;
  std::vector<double*> cameras;
  ceres::Problem problem;
};

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_SOLVER_BAL_FOR_CERES_H_
