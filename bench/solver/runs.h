#ifndef BLOCKCRS_BENCH_SOLVER_RUNS_H_
#define BLOCKCRS_BENCH_SOLVER_RUNS_H_

#include <ceres/problem.h>
#include <ceres/solver.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "blockcrs/examples/solver/trust_region.h"

// Times solvers from the same parameters to the same cost.
namespace blockcrs::bench {

struct Settings {
  int threads = 1;
  int repeats = 5;
  double margin = 1e-3;
  double max_seconds = 10;
};

struct Ours {
  bool gpu = false;
  solver::LinearSolver method = solver::LinearSolver::kSchur;
};

// A solve, as far as the first iteration that met the target.
struct Run {
  int iterations = 0;
  int cg_steps = 0;
  double set_up = 0;
  double seconds = 0;
  double cost = 0;
  size_t peak_bytes = 0;
};

// The median of some runs. Each is in a child process, so that it finds nothing
// loaded or allocated; CUDA must not have started in this one. With `gpu`, CUDA
// is started before the run. If any fails, the cost is NaN.
Run FreshMedian(const Settings& settings, bool gpu,
                const std::function<Run()>& run);

// Ceres's clock covers its preprocessor. With a target of 0 it runs to its end.
Run WithCeres(ceres::Problem& problem, const std::vector<double*>& e_blocks,
              ceres::Solver::Options options, const Settings& settings,
              double target);

// Ours covers making the context, as the example makes it.
Run WithOurs(const Ours& how, const Settings& settings, double target,
             const std::function<solver::Summary(
                 const Context&, const solver::Options&)>& solve);

void PrintHeading(const std::string& problem, const Run& to_the_end);
void Print(const std::string& name, const Run& run, double target);

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_SOLVER_RUNS_H_
