// Times the examples' solver beside each of Ceres's, from the same parameters
// to within 0.1% of the cost at which Ceres stops. Each run is a fresh process,
// and its clock starts with the problem in host memory.

#include <ceres/version.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/bench/solver/bal_for_ceres.h"
#include "blockcrs/bench/solver/ceres_problems.h"
#include "blockcrs/bench/solver/runs.h"
#include "blockcrs/examples/solver/bal_model.h"
#include "blockcrs/examples/solver/ceres_model.h"
#include "blockcrs/tools/io/working_directory.h"

namespace blockcrs::bench {
namespace {

using Solve =
    std::function<solver::Summary(const Context&, const solver::Options&)>;

struct Peer {
  std::string name;
  ceres::Solver::Options options;
};

// Those that this build of Ceres has, and that the problem suits. The first
// gives the final cost.
std::vector<Peer> PeersFor(const ceres::Problem& problem,
                           const std::vector<double*>& e_blocks) {
  constexpr int64_t kMostDenseBlocks = 1000;
  std::vector<Peer> peers;
  const auto add = [&](ceres::LinearSolverType type,
                       ceres::PreconditionerType preconditioner) {
    Peer peer = {std::string("Ceres ") + ceres::LinearSolverTypeToString(type),
                 {}};
    peer.options.linear_solver_type = type;
    peer.options.preconditioner_type = preconditioner;
    if (std::string problems; peer.options.IsValid(&problems))
      peers.push_back(peer);
  };
  if (e_blocks.empty()) {
    add(ceres::SPARSE_NORMAL_CHOLESKY, ceres::JACOBI);
    add(ceres::CGNR, ceres::JACOBI);
    return peers;
  }
  add(ceres::SPARSE_SCHUR, ceres::JACOBI);
  add(ceres::ITERATIVE_SCHUR, ceres::SCHUR_JACOBI);
  if (problem.NumParameterBlocks() - static_cast<int64_t>(e_blocks.size()) <=
      kMostDenseBlocks)
    add(ceres::DENSE_SCHUR, ceres::JACOBI);
  return peers;
}

// Every run is in a child, so this process keeps the first parameters.
void Compare(const std::string& name, ceres::Problem& problem,
             const std::vector<double*>& e_blocks, const Solve& solve,
             const Settings& settings, bool with_peers) {
  const std::vector<Peer> peers = PeersFor(problem, e_blocks);
  const auto with_ceres = [&](const Peer& peer, const Settings& how,
                              double target) {
    return FreshMedian(how, false, [&] {
      return WithCeres(problem, e_blocks, peer.options, how, target);
    });
  };
  const Run full = with_ceres(
      peers.at(0), {settings.threads, 1, 0, 10 * settings.max_seconds}, 0);
  const double target = full.cost * (1 + settings.margin);
  PrintHeading(name, full);
  for (const Peer& peer : peers) {
    if (with_peers)
      Print(peer.name, with_ceres(peer, settings, target), target);
  }
  const auto ours = [&](const char* row, bool gpu,
                        solver::LinearSolver method) {
    const Run run = FreshMedian(settings, gpu, [&] {
      return WithOurs(gpu, {method}, settings, target, solve);
    });
    if (!std::isnan(run.cost)) Print(row, run, target);
  };
  ours("CPU", false, solver::LinearSolver::kSchur);
  ours("GPU", true, solver::LinearSolver::kSchur);
  if (!e_blocks.empty()) ours("GPU, CGNR", true, solver::LinearSolver::kCgnr);
}

void Compare(const std::string& name, tools::BalProblem bal,
             const Settings& settings, bool with_peers) {
  BalForCeres input(bal);
  Compare(
      name, input.problem, input.points,
      [&](const Context& context, const solver::Options& options) {
        return solver::Solve(context, options, bal);
      },
      settings, with_peers);
}

void Compare(const std::string& name,
             const std::unique_ptr<CeresProblem>& input,
             const Settings& settings, bool with_peers) {
  Compare(
      name, input->problem, input->e_blocks,
      [&](const Context& context, const solver::Options& options) {
        return solver::Solve(context, options, input->problem, input->e_blocks);
      },
      settings, with_peers);
}

tools::BalProblem Scene(const std::string& name, uint64_t seed) {
  return name == "bal-1723"
             ? tools::GenerateScene(1723, 156'502, 678'718, seed)
             : tools::GenerateScene(2000, 700'000, 2'000'000, seed);
}

}  // namespace
}  // namespace blockcrs::bench

int main(int argc, char** argv) try {
  using namespace blockcrs;  // NOLINT(google-build-using-namespace)
  tools::EnterUsersDirectory();
  bench::Settings settings;
  settings.threads = Context::Cpu().num_threads();
  std::vector<std::string> problems;
  uint64_t seed = 1;
  bool no_peers = false;
  std::string save;
  CLI::App app("Times the examples' solver beside Ceres, to the same cost.");
  app.option_defaults()->always_capture_default();
  app.add_option("PROBLEMS", problems,
                 "BAL files, .g2o graphs of 3D poses, or the generated "
                 "bal-1723, ring or reconstruction")
      ->required();
  app.add_option("--seed", seed, "Of the generated problems");
  app.add_option("--margin", settings.margin,
                 "How far above Ceres's final cost the target is, as a share")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--threads", settings.threads)->check(CLI::PositiveNumber);
  app.add_option("--repeats", settings.repeats)->check(CLI::PositiveNumber);
  app.add_option("--max-seconds", settings.max_seconds,
                 "When to give up on a solve")
      ->check(CLI::PositiveNumber);
  app.add_flag("--no-peers", no_peers, "Runs Ceres only for its final cost");
  app.add_option(
      "--save", save,
      "Writes a generated scene to this BAL file instead, for other solvers");
  CLI11_PARSE(app, argc, argv);

  fmt::print("Ceres {} on {} threads\n", CERES_VERSION_STRING,
             settings.threads);
  for (const std::string& name : problems) {
    const auto compare = [&](auto problem) {
      bench::Compare(name, std::move(problem), settings, !no_peers);
    };
    if (name == "bal-1723" || name == "ring") {
      save.empty() ? compare(bench::Scene(name, seed))
                   : tools::WriteBal(bench::Scene(name, seed), save);
    } else if (name == "reconstruction") {
      compare(bench::MakeReconstruction(300, 60'000, 400'000, seed));
    } else if (std::filesystem::path(name).extension() == ".g2o") {
      compare(bench::ReadPoseGraph(name));
    } else {
      compare(tools::ReadBal(name));
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "solver: " << error.what() << '\n';
  return 1;
}
