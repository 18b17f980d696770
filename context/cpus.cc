#include "blockcrs/context/cpus.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <thread>
#include <vector>

// Null unless the program links OpenMP itself.
extern "C" {
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* ids);
}

namespace blockcrs::internal {
namespace {

// Version 2 has one file and version 1 two. "max" and -1 mean no limit.
std::optional<int> QuotaOf(const std::string& group) {
  double quota = 0;
  double period = 0;
  if (std::ifstream both(group + "/cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::ceil(quota / period));
}

}  // namespace

std::optional<int> CgroupQuota(const std::string& root) {
  std::optional<int> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is "number:controllers:path", with no controllers in version 2.
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') &&
       std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    const bool has_cpu = ("," + controllers + ",").contains(",cpu,");
    if (!controllers.empty() && !has_cpu) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + controllers;
    for (std::filesystem::path group = path;; group = group.parent_path()) {
      if (const std::optional<int> quota = QuotaOf(mount + group.string())) {
        least = std::min(*quota, least.value_or(*quota));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

cpu_set_t CpusOf(pid_t thread) {
  cpu_set_t cpus = {};
  sched_getaffinity(thread, sizeof(cpus), &cpus);
  const int places = omp_get_num_places != nullptr ? omp_get_num_places() : 0;
  for (int place = 0; place < places; ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cpus);
  }
  return cpus;
}

int DefaultThreadCount() {
  if (const char* variable = std::getenv("OMP_NUM_THREADS")) {
    const std::string_view text = variable;
    int count = 0;
    std::from_chars(text.begin(), text.end(), count);
    if (count > 0) return count;
  }
  static const std::optional<int> quota = CgroupQuota();
  const cpu_set_t cpus = CpusOf(0);
  // The set is empty on a machine with more CPUs than it has room for.
  const int count = CPU_COUNT(&cpus) > 0
                        ? CPU_COUNT(&cpus)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(count, 1, quota.value_or(CPU_SETSIZE));
}

}  // namespace blockcrs::internal
