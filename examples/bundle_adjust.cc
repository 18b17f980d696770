// Bundle adjustment of a BAL file, on a GPU or on the CPU. The solver is in
// solver/; start reading at trust_region.cc.

#include <CLI/CLI.hpp>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <iostream>
#include <print>
#include <string>

#include "blockcrs/context/context.h"
#include "blockcrs/examples/solver/bal_model.h"
#include "blockcrs/tools/io/working_directory.h"
#include "blockcrs/tools/problems/bal.h"

namespace {

using blockcrs::Context;
using solver::LinearSolver;

// The CPU solves a smaller problem before a GPU has loaded its kernels.
constexpr size_t kFewestObservationsForGpu = 10'000;

Context MakeContext(const std::string& backend, size_t num_observations) {
  // One solve reuses too little memory to repay the making of a pool.
  blockcrs::ContextOptions options;
  options.use_memory_pool = false;
  if (backend == "cuda") return Context::Cuda(options);
  return backend == "cpu" || num_observations < kFewestObservationsForGpu
             ? Context::Cpu()
             : Context::Best(options);
}

bool PrintIteration(const solver::Iteration& iteration) {
  if (iteration.number == 0) {
    std::print("iteration          cost    radius  CG steps   seconds\n");
  }
  std::print("{:9}  {:12.6e}  {:8.2e}  {:8}  {:8.4f}{}\n", iteration.number,
             iteration.cost, iteration.radius, iteration.cg_iterations,
             iteration.seconds, iteration.accepted ? "" : "  rejected");
  std::fflush(stdout);
  return true;
}

void Adjust(const std::string& path, const std::string& backend,
            solver::Options options) {
  blockcrs::tools::BalProblem problem = blockcrs::tools::ReadBal(path);
  const Context context = MakeContext(backend, problem.observations.size());
  std::print("{}\n{} cameras, {} points, {} observations\n", context.Describe(),
             problem.num_cameras(), problem.num_points(),
             problem.observations.size());

  options.on_iteration = PrintIteration;
  const auto summary = solver::Solve(context, options, problem);

  std::print("{}\n",
             summary.converged ? "converged" : "stopped at --max-iterations");
  std::print(
      "seconds: {:.4f} set-up, {:.4f} evaluation, {:.4f} matrix updates, "
      "{:.4f} linear solves\n",
      summary.set_up, summary.evaluation, summary.updates, summary.steps);
  std::print("final cost: {:.9e}\n", summary.final_cost);
}

}  // namespace

int main(int argc, char** argv) try {
  blockcrs::tools::EnterUsersDirectory();
  std::string path;
  std::string backend = "auto";
  std::string method = "schur";
  solver::Options options;

  CLI::App app("Bundle adjustment by Levenberg-Marquardt.");
  app.option_defaults()->always_capture_default();
  app.add_option("FILE", path, "A BAL file: plain, .gz or .bz2, or - for stdin")
      ->required();
  app.add_option("--backend", backend,
                 "auto takes any GPU, unless the problem is tiny")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  app.add_option("--solver", method,
                 "Iterate on the Schur complement, or on the normal equations")
      ->check(CLI::IsMember({"schur", "cgnr"}));
  app.add_option("--max-iterations", options.max_iterations)
      ->check(CLI::NonNegativeNumber);
  CLI11_PARSE(app, argc, argv);

  if (method == "cgnr") options.linear_solver = LinearSolver::kCgnr;
  Adjust(path, backend, options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bundle_adjust: " << error.what() << '\n';
  return 1;
}
