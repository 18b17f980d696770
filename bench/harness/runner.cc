#include "blockcrs/bench/harness/runner.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "blockcrs/bench/harness/backend.h"
#include "blockcrs/bench/harness/operations.h"
#include "blockcrs/bench/harness/trial.h"
#include "blockcrs/bench/workloads/scene.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/error.h"

namespace blockcrs::bench {

std::string Runner::Row::Path(std::string_view operation_name) const {
  return workload->name + (backend->context().is_cuda() ? "/" : "/cpu/") +
         std::string(PrefixOf(load)) + std::string(operation_name);
}

void Runner::Add(const Workload& workload, const Backend& backend,
                 const Operation& operation, const std::vector<Peer>& peers,
                 Load load) {
  const auto add = [&](const Peer* peer) {
    const Row row = {&workload, &backend, &operation, peer, load};
    std::string name = row.Path(operation.name);
    if (peer != nullptr) name.append("/").append(peer->name);
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it is adopted.
    benchmark::RegisterBenchmark(
        name.c_str(), [this, row](benchmark::State& state) { Run(row, state); })
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  };
  const Runs elsewhere = backend.context().is_cuda() ? Runs::kCpu : Runs::kGpu;
  for (const Peer& peer : peers) {
    if (peer.operation == operation.name && peer.runs != elsewhere &&
        (peer.suites & workload.suite) != 0) {
      add(&peer);
    }
  }
  add(nullptr);
}

void Runner::Run(const Row& row, benchmark::State& state) {
  if (row.peer != nullptr) state.counters["is_peer"] = 1;
  while (state.KeepRunning()) {
    try {
      Measure(row, state);
    } catch (const NoResult& reason) {
      state.SetLabel(reason.what());
    } catch (const OutOfMemory& error) {
      state.SetLabel(std::string("fails: ") + error.what());
    } catch (const std::exception& error) {
      state.SetLabel(std::string("ERROR: ") + error.what());
      ++errors_;
    }
  }
}

void Runner::Measure(const Row& row, benchmark::State& state) {
  if (workload_ != row.workload) {
    workload_ = nullptr;
    scene_.reset();
    scene_ = std::make_unique<Scene>(row.workload->make(), seed_);
    workload_ = row.workload;
  }
  const auto set = [&](const char* counter, auto value) {
    state.counters[counter] = static_cast<double>(value);
  };
  const auto nonzeros = static_cast<double>(scene_->sizes().num_nonzeros);
  set("nonzeros", nonzeros);
  set("cells", scene_->shape().num_cells());

  Trial trial(*row.backend, *scene_, source_, row.load);
  const Operation& operation = *row.operation;
  Traffic traffic = operation.traffic;
  if (row.load != Load::kIdle) traffic.floor = Floor::kNone;
  trial.SetFloor(traffic.floor, traffic.floor_bytes);
  (row.peer != nullptr ? row.peer->run : operation.run)(trial);
  const Measurement& result = trial.measurement();
  const double seconds = result.ms / 1e3;

  if (traffic.floor != Floor::kNone) {
    set("floor_ms", trial.FloorMs());
  }
  set("nonzeros_per_second", nonzeros / seconds);
  set("bytes_per_second", nonzeros * traffic.least_bytes / seconds);
  set("idle_ms", result.idle_ms);
  set("held_bytes", result.held_bytes);
  set("peak_bytes", result.peak_bytes);
  set("output_bytes", result.output_bytes);
  state.SetIterationTime(seconds);

  if (row.peer != nullptr) {
    peer_ms_.emplace(row.Path(operation.name), result.ms);
    return;
  }
  std::vector<double> peers;
  for (const auto& [path, ms] : peer_ms_) {
    if (path == row.Path(operation.name) ||
        path == row.Path(operation.shares_peers_of)) {
      peers.push_back(ms);
    }
  }
  if (!peers.empty()) {
    set("peer_ms", *std::ranges::min_element(peers));
  }
}

}  // namespace blockcrs::bench
