#include "blockcrs/bench/harness/driver.h"

#include <benchmark/benchmark.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/bench/harness/backend.h"
#include "blockcrs/bench/harness/operations.h"
#include "blockcrs/bench/harness/runner.h"
#include "blockcrs/bench/harness/table_reporter.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/device.h"
#include "blockcrs/tools/io/working_directory.h"

namespace blockcrs::bench {
namespace {

struct Flags {
  std::vector<std::string> files;
  std::string backend = "auto";
  uint64_t seed = 1;
  double scale = 1;
  int32_t copies = 1;
  bool busy = true;
  bool no_peers = false;
  bool compact = false;
};

void Declare(CLI::App& app, Flags& flags) {
  app.add_option("files", flags.files,
                 "BAL, g2o or Matrix Market files whose layouts are measured "
                 "instead of the generated workloads");
  app.add_option("--backend", flags.backend,
                 "cuda or cpu: every operation there. auto: the GPU, if there "
                 "is one, and the CPU's main operations")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  app.add_option("--seed", flags.seed, "For the workloads and the values");
  app.add_option("--scale", flags.scale, "Shrinks the generated workloads")
      ->check(CLI::Range(0.0, 1.0));
  app.add_option("--copies", flags.copies,
                 "Lays so many copies of each file side by side, and times the "
                 "products")
      ->check(CLI::PositiveNumber);
  app.add_flag("!--no-busy", flags.busy,
               "No rows with one core busy, or half of them");
  app.add_flag("--no-peers", flags.no_peers, "Only the library and the floors");
  app.add_flag("--compact", flags.compact,
               "Prints neither rates nor the peers' own times");
  app.footer(
      "Google Benchmark's flags work too: --benchmark_list_tests, "
      "--benchmark_filter=REGEX, --benchmark_out=FILE.json");
  app.allow_extras();
}

std::vector<Workload> WorkloadsOf(const Flags& flags) {
  if (flags.files.empty()) return GeneratedWorkloads(flags.seed, flags.scale);
  std::vector<Workload> workloads;
  for (const std::string& path : flags.files) {
    Workload workload = FileWorkload(path, flags.copies);
    const auto same = [&](const Workload& w) {
      return w.name == workload.name;
    };
    while (std::ranges::any_of(workloads, same)) {
      workload.name += '_';
    }
    workloads.push_back(std::move(workload));
  }
  return workloads;
}

void Record(const std::string& key, const std::string& value) {
  benchmark::AddCustomContext(key, value);
  std::cout << key << " = " << value << '\n';
}

int Run(const Flags& flags, const std::vector<Operation>& operations,
        const std::vector<Peer>& peers) {
  const std::vector<Workload> workloads = WorkloadsOf(flags);

  std::optional<Backend> gpu;
  if (flags.backend != "cpu") {
    const DeviceCount devices = CountDevices();
    if (devices.count > 0 || flags.backend == "cuda") gpu = Backend::Cuda();
    Record("gpu", gpu ? gpu->context().Describe() : "none: " + devices.reason);
  }
  const Backend cpu = Backend::Cpu();
  Record("cpu", cpu.context().Describe());
  Record("seed", std::to_string(flags.seed));
  if (flags.scale != 1) Record("scale", std::to_string(flags.scale));

  Runner runner(flags.seed);
  for (const Workload& workload : workloads) {
    const auto add = [&](const Backend& backend, const auto& wanted) {
      for (const Operation& operation : operations) {
        if ((operation.suites & workload.suite) != 0 &&
            wanted(operation.runs)) {
          runner.Add(workload, backend, operation, peers);
          if (flags.busy && workload.suite == kMain &&
              (operation.uses_host || !backend.context().is_cuda())) {
            runner.Add(workload, backend, operation, peers, Load::kOneCore);
            runner.Add(workload, backend, operation, peers,
                       Load::kHalfTheCores);
          }
        }
      }
    };
    if (gpu) add(*gpu, [](Runs runs) { return runs != Runs::kCpu; });
    if (flags.backend == "cpu") {
      add(cpu, [](Runs runs) { return runs != Runs::kGpu; });
    } else if (flags.backend == "auto" &&
               (workload.suite & (kMain | kSolver | kDenseRows | kInverses)) !=
                   0) {
      add(cpu, [](Runs runs) { return runs == Runs::kBoth; });
    }
  }

  TableReporter table(flags.compact);
  if (benchmark::RunSpecifiedBenchmarks(&table) == 0) return 2;
  if (runner.errors() == 0) return 0;
  std::cerr << runner.errors() << " rows ended in an ERROR\n";
  return 1;
}

}  // namespace

int Main(int argc, char** argv, const std::vector<Operation>& operations,
         std::vector<Peer> peers) {
  try {
    tools::EnterUsersDirectory();
    Flags flags;
    CLI::App app("Times blockcrs beside its floors and its peers.");
    Declare(app, flags);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }

    std::vector<std::string> extras = app.remaining();
    std::vector<char*> rest = {argv[0]};
    for (std::string& extra : extras) rest.push_back(extra.data());
    int count = static_cast<int>(rest.size());
    benchmark::Initialize(&count, rest.data());
    if (benchmark::ReportUnrecognizedArguments(count, rest.data())) return 2;

    if (flags.no_peers) peers.clear();
    return Run(flags, operations, peers);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}

}  // namespace blockcrs::bench
