// Times the two ways from a ceres::Problem to its Jacobian in CRS, on the same
// threads: Problem::Evaluate, which leaves it on the host, and CeresJacobian
// with Crs::Update, which leave it in the context's memory.
//
// The arguments are BAL files to time besides the generated scene.

#include <ceres/crs_matrix.h>
#include <ceres/problem.h>
#include <ceres/version.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <print>
#include <stdexcept>
#include <string>
#include <vector>

#include "blockcrs/bench/solver/bal_for_ceres.h"
#include "blockcrs/blockcrs.h"
#include "blockcrs/sparse/interop/ceres.h"
#include "blockcrs/tools/io/working_directory.h"

namespace blockcrs::bench {
namespace {

template <typename Work>
double MedianMilliseconds(const Context& context, Work work) {
  std::array<double, 3> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    context.Synchronize();
    time = std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now() - start)
               .count();
  }
  std::ranges::sort(times);
  return times[1];
}

void Compare(const Context& context, const std::string& name,
             const tools::BalProblem& bal) {
  BalForCeres input(bal);
  ceres::Problem::EvaluateOptions options;
  options.num_threads = context.num_threads();
  options.parameter_blocks = input.points;
  options.parameter_blocks.insert(options.parameter_blocks.end(),
                                  input.cameras.begin(), input.cameras.end());

  // Those made while timing are destroyed after it.
  std::vector<CeresJacobian> jacobians;
  std::vector<Crs<double>> matrices;
  const double set_up = MedianMilliseconds(context, [&] {
    jacobians.emplace_back(context, input.problem, input.points, options);
    matrices.emplace_back(jacobians.back().layout());
  });
  const double ours = MedianMilliseconds(context, [&] {
    jacobians[0].Evaluate();
    matrices[0].Update(jacobians[0].values());
  });

  // With no list of blocks to look up, which is its fastest.
  options.parameter_blocks.clear();
  ceres::CRSMatrix expected;
  std::vector<double> residuals;
  const double theirs = MedianMilliseconds(context, [&] {
    input.problem.Evaluate(options, nullptr, &residuals, nullptr, &expected);
  });

  const CrsRef<double> j = matrices[0].ref();
  if (ToHost(context, Span(j.row_offsets, j.num_rows + 1)) != expected.rows ||
      ToHost(context, Span(j.columns, j.num_nonzeros)) != expected.cols ||
      ToHost(context, Span(j.values, j.num_nonzeros)) != expected.values) {
    throw std::runtime_error(name + ": the two Jacobians differ");
  }
  std::print("{:20.1f}{:10.1f}{:9.1f}x{:15.1f}  {}\n", theirs, ours,
             theirs / ours, set_up, name);
}

}  // namespace
}  // namespace blockcrs::bench

int main(int argc, char** argv) try {
  blockcrs::tools::EnterUsersDirectory();
  const std::vector<std::string> paths(argv + 1, argv + argc);
  const auto problems = blockcrs::bench::LoadBalProblems(paths, /*seed=*/1);
  const auto context = blockcrs::Context::Best();
  std::print("{}\nCeres {} on {} threads\n{:>20}{:>10}{:>10}{:>15}\n",
             context.Describe(), CERES_VERSION_STRING, context.num_threads(),
             "Problem::Evaluate ms", "ours ms", "ratio", "our set-up ms");
  for (const auto& [name, bal] : problems) {
    blockcrs::bench::Compare(context, name, bal);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "ceres_jacobian: " << error.what() << '\n';
  return 1;
}
