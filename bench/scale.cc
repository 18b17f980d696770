// Converts and multiplies the largest problems, checks every element, and sets
// their speed beside that of a problem the size of BAL's Venice-1778.

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <format>
#include <memory>
#include <print>
#include <stdexcept>
#include <string>
#include <vector>

#include "blockcrs/bench/workloads/formula_bundle.h"
#include "blockcrs/bench/workloads/step_check.h"
#include "blockcrs/blockcrs.h"

namespace blockcrs::bench {
namespace {

struct Problem {
  const char* name;
  FormulaBundle bundle;
};

constexpr Problem kReference = {"bal-1778", {1'778, 993'923, 5'001'946}};
constexpr Problem kFinal = {"final-13682", {13'682, 4'456'117, 28'987'644}};
// J has more than 2^31 non-zeros, and E and F each have fewer.
constexpr Problem kHuge = {"over-2^31", {43'000, 14'100'000, 92'000'000}};

// What the run may hold at once, at full scale.
constexpr double kBudgetBytes = 60e9;

enum class Work : uint8_t {
  kUpdate,
  kHostUpdate,  // From pageable memory.
  kProduct,     // J'Jx from the blocks.
  kStep,        // Of ten iterations.
};

struct Operation {
  const char* name;
  Work work;
  bool split = false;
  bool transposed = false;
  bool e_first = false;
};

constexpr std::array<Operation, 10> kOperations = {{
    {"whole", Work::kUpdate},
    {"transposed", Work::kUpdate, false, true},
    {"E/F", Work::kUpdate, true},
    {"E/F, E first", Work::kUpdate, true, false, true},
    {"E/F transposed", Work::kUpdate, true, true},
    {"host", Work::kHostUpdate},
    {"host, E first", Work::kHostUpdate, false, false, true},
    {"host transposed", Work::kHostUpdate, false, true},
    {"J'Jx", Work::kProduct},
    {"step", Work::kStep},
}};

struct Result {
  int64_t nonzeros = 0;
  double ms = 0;
  size_t bytes_needed = 0;
  size_t peak_bytes = 0;
};

class Run {
 public:
  Run(bool cuda, double scale)
      : scale_(scale),
        pool_(cuda ? MakeDeviceResource() : std::make_shared<HostResource>()),
        memory_(std::make_shared<StatisticsResource>(
            std::make_shared<LimitResource>(pool_, budget()))),
        context_(cuda ? Context::Cuda(options()) : Context::Cpu(options())) {
    if (FreeBytes() < budget()) {
      throw std::runtime_error(std::format(
          "this needs {:.1f} GB, and {:.1f} GB are free: lower --scale",
          budget() / 1e9, FreeBytes() / 1e9));
    }
  }

  // Prints the table. False if an estimate of memory was off by over 5%.
  bool All(const std::string& only) {
    std::print("{}\n{:<12}{:<8}{:<15}{:>11}{:>10}{:>7}{:>9}{:>11}{:>10}\n",
               context_.Describe(), "problem", "types", "operation",
               "non-zeros", "ms", "GB/s", "slowdown", "needed MB", "peak MB");
    for (const Operation& operation : kOperations) {
      if (!only.empty() && only != operation.name) continue;
      Compare<double, int32_t>(kFinal, operation);
      if (operation.work == Work::kHostUpdate) continue;
      Compare<float, int64_t>(kHuge, operation);
      if (operation.split) Compare<float, int32_t>(kHuge, operation);
    }
    std::print(
        "Every element was checked. GB/s counts each value twice;\n"
        "slowdown is {}'s GB/s over the row's. At most {:.1f} GB were held.\n",
        kReference.name, most_bytes_ / 1e9);
    return estimates_hold_;
  }

 private:
  size_t budget() const {
    constexpr size_t kFixedCosts = size_t{128} << 20;
    return static_cast<size_t>(kBudgetBytes * scale_) + kFixedCosts;
  }

  ContextOptions options() const {
    ContextOptions options;
    options.device_resource = memory_;
    return options;
  }

  size_t FreeBytes() const {
    if (!context_.is_cuda()) {
      return static_cast<size_t>(sysconf(_SC_AVPHYS_PAGES) * getpagesize());
    }
    size_t free = 0;
    size_t total = 0;
    BLOCKCRS_CUDA(cudaMemGetInfo(&free, &total));
    return free;
  }

  FormulaBundle Scaled(const FormulaBundle& full, bool e_first) const {
    const auto scaled = [this](int64_t n) { return std::llround(n * scale_); };
    return {std::max<int64_t>(scaled(full.num_cameras),
                              2 * FormulaBundle::kMinCameras),
            scaled(full.num_points), scaled(full.num_observations), e_first};
  }

  template <typename Scalar, typename Index>
  void Compare(const Problem& large, const Operation& operation) {
    double reference_rate = 0;
    for (const Problem& problem : {kReference, large}) {
      // Before the work, so that an error follows the name of its row.
      std::print("{:<12}f{} i{} {:<15}", problem.name, 8 * sizeof(Scalar),
                 8 * sizeof(Index), operation.name);
      std::fflush(stdout);
      const Result r = Convert<Scalar, Index>(
          Scaled(problem.bundle, operation.e_first), operation);
      const double rate = 2e-6 * sizeof(Scalar) * r.nonzeros / r.ms;
      if (reference_rate == 0) reference_rate = rate;
      std::print("{:>11}{:>10.3f}{:>7.0f}{:>9.2f}{:>11.1f}{:>10.1f}\n",
                 r.nonzeros, r.ms, rate, reference_rate / rate,
                 r.bytes_needed / 1e6, r.peak_bytes / 1e6);
      const double error = (1.0 * r.bytes_needed / r.peak_bytes) - 1;
      if (std::abs(error) > 0.05) estimates_hold_ = false;
    }
    // Or the pool's idle blocks would add up beyond the budget.
    context_.Synchronize();
    if (auto* pool = dynamic_cast<PoolResource*>(pool_.get())) pool->Trim();
  }

  template <typename Scalar, typename Index>
  Result Convert(const FormulaBundle& bundle, const Operation& operation) {
    const BlockLayout layout = MakeLayout(context_, bundle);
    const auto points = static_cast<int32_t>(bundle.num_points);
    const auto oriented = [&](Selection selection) {
      return operation.transposed ? selection.Transposed() : selection;
    };
    Result result;
    if (operation.work == Work::kProduct) {
      Buffer<Scalar> values(context_, layout.num_values());
      FillValues(context_, values);
      auto j = Make<BlockMatrix>(result, layout);
      j.Update(values);
      CheckProducts(bundle, j);
      Buffer<double> x = ToBuffer(context_, std::vector(j.num_cols(), 1.0));
      Buffer<double> y(context_, x.size());
      result.ms = MedianMs([&] { j.MultiplyNormal(x, y); });
    } else if (operation.work == Work::kStep) {
      Solve<Scalar>(result, layout, points);
    } else if (operation.split) {
      const auto ef = Measure<Scalar, PartitionedCrs<Scalar, Index>>(
          result, operation.work, layout, points,
          operation.transposed ? Orientation::kTransposed : Orientation::kAsIs);
      Check(context_, bundle, oriented(Selection::E(points)), ef.e());
      Check(context_, bundle, oriented(Selection::F(points)), ef.f());
    } else {
      const auto j = Measure<Scalar, Crs<Scalar, Index>>(
          result, operation.work, layout, oriented(Selection::Whole()));
      Check(context_, bundle, oriented(Selection::Whole()), j.ref());
    }
    return result;
  }

  template <typename Scalar>
  void Solve(Result& result, const BlockLayout& layout, int32_t num_points) {
    Buffer<Scalar> values(context_, layout.num_values());
    FillValues(context_, values);
    Buffer<double> residuals(context_, layout.num_rows());
    FillValues(context_, residuals);
    Buffer<double> d(context_, layout.num_cols());
    Buffer<double> step(context_, d.size());
    StepResult solved;
    {
      auto solver = Make<StepSolver>(result, layout, num_points);
      result.ms = MedianMs([&] {
        solver.Update(values, residuals);
        solver.WriteDamping(1e-2, d);
        solved = solver.Solve(d, step, {0, 0, 10});
      });
    }
    if (!FallsAsPredicted(layout, values, residuals, step, solved))
      throw std::runtime_error("the step is wrong");
  }

  template <typename Matrix, typename... Arguments>
  Matrix Make(Result& result, const BlockLayout& layout,
              Arguments... arguments) {
    result.nonzeros = layout.num_nonzeros();
    result.bytes_needed = Matrix::BytesNeeded(layout, arguments...);
    const size_t before = memory_->statistics().live_bytes;
    memory_->ResetPeak();
    Matrix matrix(layout, arguments...);
    result.peak_bytes = memory_->statistics().peak_bytes - before;
    return matrix;
  }

  template <typename Scalar, typename Matrix, typename... Arguments>
  Matrix Measure(Result& result, Work work, const BlockLayout& layout,
                 Arguments... arguments) {
    auto matrix = Make<Matrix>(result, layout, arguments...);
    Buffer<Scalar> values(context_, layout.num_values());
    FillValues(context_, values);
    std::vector<Scalar> on_host;
    if (work == Work::kHostUpdate) on_host = ToHost(context_, values);
    const ValueSpan source =
        on_host.empty() ? ValueSpan(values) : ValueSpan(on_host);
    result.ms = MedianMs([&] { matrix.Update(source); });
    return matrix;
  }

  template <typename Step>
  double MedianMs(const Step& step) {
    most_bytes_ = std::max(most_bytes_, memory_->statistics().peak_bytes);
    std::array<double, 7> times = {};
    for (double& time : times) {
      const auto start = std::chrono::steady_clock::now();
      step();
      context_.Synchronize();
      const std::chrono::duration<double, std::milli> elapsed =
          std::chrono::steady_clock::now() - start;
      time = elapsed.count();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  double scale_;
  std::shared_ptr<MemoryResource> pool_;
  std::shared_ptr<StatisticsResource> memory_;
  Context context_;
  size_t most_bytes_ = 0;
  bool estimates_hold_ = true;
};

}  // namespace
}  // namespace blockcrs::bench

int main(int argc, char** argv) {
  CLI::App app("Converts and checks the largest problems.");
  std::string backend = "auto";
  double scale = 1;
  app.add_option("--backend", backend, "auto takes a GPU if there is one")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  app.add_option("--scale", scale, "Shrinks every problem")
      ->check(CLI::Range(1e-4, 1.0));
  std::string only;
  std::vector<std::string> names;
  for (const auto& operation : blockcrs::bench::kOperations)
    names.emplace_back(operation.name);
  app.add_option("--only", only, "Runs just the operation of this name")
      ->check(CLI::IsMember(names));
  CLI11_PARSE(app, argc, argv);
  try {
    const bool cuda = backend == "auto" ? blockcrs::Context::Best().is_cuda()
                                        : backend == "cuda";
    if (blockcrs::bench::Run(cuda, scale).All(only)) return 0;
    std::print(stderr, "error: BytesNeeded is more than 5% from a peak\n");
  } catch (const std::exception& error) {
    std::print(stderr, "error: {}\n", error.what());
  }
  return 1;
}
