// Times the examples' solver beside each of Ceres's, from the same parameters
// to within 0.1% of the cost at which Ceres stops. Each run is a fresh process,
// and its clock starts with the problem in host memory.

#include <ceres/version.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <iostream>
#include <memory>
#include <print>
#include <regex>
#include <stdexcept>
#include <string>
#include <vector>

#include "blockcrs/bench/solver/bal_for_ceres.h"
#include "blockcrs/bench/solver/ceres_problems.h"
#include "blockcrs/bench/solver/runs.h"
#include "blockcrs/examples/solver/bal_model.h"
#include "blockcrs/examples/solver/ceres_model.h"
#include "blockcrs/tools/io/working_directory.h"

namespace blockcrs::bench {
namespace {

struct Peer {
  std::string name;
  ceres::Solver::Options options;
};

// A problem, as each kind of solver takes it. These are called in the child
// that solves it: pages shared with the parent would fault on the clock.
struct Entrant {
  std::function<Run(const Peer&, const Settings&, double target)> with_ceres;
  std::function<Run(const Ours&, double target)> with_ours;
  bool eliminates;
  bool few_cameras;  // Enough for a dense S.
};

// Those that this build of Ceres has, and that the problem suits. The first
// gives the final cost.
std::vector<Peer> PeersFor(const Entrant& problem) {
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
  if (!problem.eliminates) {
    add(ceres::SPARSE_NORMAL_CHOLESKY, ceres::JACOBI);
    add(ceres::CGNR, ceres::JACOBI);
    return peers;
  }
  if (problem.few_cameras) add(ceres::DENSE_SCHUR, ceres::JACOBI);
  add(ceres::ITERATIVE_SCHUR, ceres::SCHUR_JACOBI);
  add(ceres::SPARSE_SCHUR, ceres::JACOBI);
  return peers;
}

void Compare(const std::string& name, const Entrant& problem,
             const Settings& settings, const std::regex& rows) {
  const std::vector<Peer> peers = PeersFor(problem);
  const Settings once = {settings.threads, 1, 0, 10 * settings.max_seconds};
  const Run full = FreshMedian(
      once, false, [&] { return problem.with_ceres(peers.at(0), once, 0); });
  if (std::isnan(full.cost))
    throw std::runtime_error(name + ": Ceres failed, so there is no target");
  const double target = full.cost * (1 + settings.margin);
  PrintHeading(name, full);
  const auto report = [&](const std::string& row, bool gpu, const auto& solve) {
    if (!std::regex_search(row, rows)) return;
    const Run run = FreshMedian(settings, gpu, solve);
    if (!std::isnan(run.cost)) Print(row, run, target);
  };
  for (const Peer& peer : peers) {
    report(peer.name, false,
           [&] { return problem.with_ceres(peer, settings, target); });
  }
  const auto ours = [&](const char* row, const Ours& how) {
    report(row, how.gpu, [&] { return problem.with_ours(how, target); });
  };
  ours("CPU", {false});
  ours("GPU", {true});
  if (problem.eliminates)
    ours("GPU, CGNR", {true, solver::LinearSolver::kCgnr});
}

Entrant FromBal(const tools::BalProblem& bal, const Settings& settings) {
  constexpr int32_t kMostDenseCameras = 1000;
  return {[&](const Peer& peer, const Settings& how, double target) {
            BalForCeres input(bal);
            return WithCeres(input.problem, input.points, peer.options, how,
                             target);
          },
          [&](const Ours& how, double target) {
            tools::BalProblem input = bal;
            return WithOurs(how, settings, target,
                            [&](const auto& context, const auto& options) {
                              return solver::Solve(context, options, input);
                            });
          },
          /*eliminates=*/true, bal.num_cameras() <= kMostDenseCameras};
}

Entrant FromCeres(const std::function<std::unique_ptr<CeresProblem>()>& make,
                  bool eliminates, const Settings& settings) {
  return {[=](const Peer& peer, const Settings& how, double target) {
            const auto input = make();
            return WithCeres(input->problem, input->e_blocks, peer.options, how,
                             target);
          },
          [=](const Ours& how, double target) {
            const auto input = make();
            return WithOurs(how, settings, target,
                            [&](const auto& context, const auto& options) {
                              return solver::Solve(context, options,
                                                   input->problem,
                                                   input->e_blocks);
                            });
          },
          eliminates, /*few_cameras=*/true};
}

tools::BalProblem Scene(const std::string& name, uint64_t seed) {
  return name == "bal-1723"
             ? Bal1723(seed)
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
  std::string rows;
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
  app.add_option("--rows", rows,
                 "Times only the solvers that match this regex");
  app.add_option(
      "--save", save,
      "Writes a generated scene to this BAL file instead, for other solvers");
  CLI11_PARSE(app, argc, argv);

  std::print("Ceres {} on {} threads\n", CERES_VERSION_STRING,
             settings.threads);
  for (const std::string& name : problems) {
    const auto compare = [&](const bench::Entrant& problem) {
      bench::Compare(name, problem, settings, std::regex(rows));
    };
    if (name == "bal-1723" || name == "ring") {
      save.empty() ? compare(bench::FromBal(bench::Scene(name, seed), settings))
                   : tools::WriteBal(bench::Scene(name, seed), save);
    } else if (!save.empty()) {
      throw std::invalid_argument("--save takes bal-1723 or ring, not " + name);
    } else if (name == "reconstruction") {
      compare(bench::FromCeres(
          [=] { return bench::MakeReconstruction(300, 60'000, 400'000, seed); },
          /*eliminates=*/true, settings));
    } else if (std::filesystem::path(name).extension() == ".g2o") {
      compare(bench::FromCeres([=] { return bench::ReadPoseGraph(name); },
                               /*eliminates=*/false, settings));
    } else {
      compare(bench::FromBal(tools::ReadBal(name), settings));
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "solver: " << error.what() << '\n';
  return 1;
}
