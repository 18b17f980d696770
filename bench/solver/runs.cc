#include "blockcrs/bench/solver/runs.h"

#include <ceres/ordered_groups.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <memory>
#include <print>
#include <stdexcept>
#include <system_error>

namespace blockcrs::bench {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Run InChild(bool gpu, const std::function<Run()>& run) {
  std::array<int, 2> ends{};
  std::fflush(stdout);
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    try {
      if (gpu) BLOCKCRS_CUDA(cudaFree(nullptr));
      const Run result = run();
      _exit(write(ends[1], &result, sizeof(result)) < 0 ? 1 : 0);
    } catch (const std::exception& error) {
      std::print(stderr, "{}\n", error.what());
      _exit(1);
    }
  }
  close(ends[1]);
  Run result;
  if (read(ends[0], &result, sizeof(result)) != sizeof(result))
    result.cost = NAN;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return result;
}

class StopAt final : public ceres::IterationCallback {
 public:
  explicit StopAt(double target) : target_(target) {}

  ceres::CallbackReturnType operator()(
      const ceres::IterationSummary& iteration) override {
    run.iterations = iteration.iteration;
    run.cg_steps += iteration.linear_solver_iterations;
    run.seconds = iteration.cumulative_time_in_seconds;
    if (iteration.step_is_successful) run.cost = iteration.cost;
    return run.cost <= target_ ? ceres::SOLVER_TERMINATE_SUCCESSFULLY
                               : ceres::SOLVER_CONTINUE;
  }

  Run run;

 private:
  double target_;
};

}  // namespace

Run FreshMedian(const Settings& settings, bool gpu,
                const std::function<Run()>& run) {
  std::vector<Run> runs;
  const Clock::time_point start = Clock::now();
  do {
    runs.push_back(InChild(gpu, run));
    if (std::isnan(runs.back().cost)) return runs.back();
  } while (static_cast<int>(runs.size()) < settings.repeats &&
           SecondsSince(start) < settings.max_seconds / 4);
  std::ranges::sort(
      runs, [](const Run& a, const Run& b) { return a.seconds < b.seconds; });
  return runs[(runs.size() - 1) / 2];
}

Run WithCeres(ceres::Problem& problem, const std::vector<double*>& e_blocks,
              ceres::Solver::Options options, const Settings& settings,
              double target) {
  StopAt stop(target);
  options.callbacks = {&stop};
  options.num_threads = settings.threads;
  options.max_num_iterations = 100;
  options.max_solver_time_in_seconds = settings.max_seconds;
  options.logging_type = ceres::SILENT;
  if (!e_blocks.empty()) {  // Spares Ceres the search for them.
    std::vector<double*> blocks;
    problem.GetParameterBlocks(&blocks);
    options.linear_solver_ordering =
        std::make_shared<ceres::ParameterBlockOrdering>();
    for (double* block : blocks)
      options.linear_solver_ordering->AddElementToGroup(block, 1);
    for (double* block : e_blocks)
      options.linear_solver_ordering->AddElementToGroup(block, 0);
  }
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  if (!summary.IsSolutionUsable())
    throw std::runtime_error("Ceres: " + summary.message);
  stop.run.set_up = summary.preprocessor_time_in_seconds;
  return stop.run;
}

Run WithOurs(const Ours& how, const Settings& settings, double target,
             const std::function<solver::Summary(
                 const Context&, const solver::Options&)>& solve) {
  Run run;
  solver::Options options = {how.method};
  options.on_iteration = [&](const solver::Iteration& iteration) {
    run.iterations = iteration.number;
    run.cg_steps += iteration.cg_iterations;
    run.cost = iteration.cost;
    return run.cost > target && iteration.seconds < settings.max_seconds;
  };
  const Clock::time_point start = Clock::now();
  ContextOptions made;
  made.num_threads = settings.threads;
  std::shared_ptr<StatisticsResource> memory;
  if (how.gpu) {
    memory = std::make_shared<StatisticsResource>(
        std::make_shared<DeviceResource>());
    made.device_resource = memory;
  }
  const Context context = how.gpu ? Context::Cuda(made) : Context::Cpu(made);
  run.set_up = SecondsSince(start);
  run.set_up += solve(context, options).set_up;
  run.seconds = SecondsSince(start);
  if (memory) run.peak_bytes = memory->statistics().peak_bytes;
  return run;
}

void PrintHeading(const std::string& problem, const Run& to_the_end) {
  std::print("\n{}: Ceres ends at {:.6e}, after {} iterations\n", problem,
             to_the_end.cost, to_the_end.iterations);
  std::print("{:30}{:>11}{:>10}{:>14}{:>11}{:>10}{:>10}\n", "solver",
             "iterations", "CG steps", "cost", "set-up ms", "total ms",
             "GPU MiB");
}

void Print(const std::string& name, const Run& run, double target) {
  std::print("{:30}{:11}{:10}{:14.6e}{:11.1f}{:10.1f}{:>10}{}\n", name,
             run.iterations, run.cg_steps, run.cost, 1e3 * run.set_up,
             1e3 * run.seconds,
             run.peak_bytes > 0 ? std::to_string(run.peak_bytes >> 20) : "",
             run.cost <= target ? "" : "  not reached");
  std::fflush(stdout);
}

}  // namespace blockcrs::bench
