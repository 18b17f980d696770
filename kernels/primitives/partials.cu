#include <algorithm>

#include "blockcrs/kernels/primitives/partials.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

// What is counted for each group. The counts are scanned as one array.
enum Count : uint8_t {
  kNumbers,
  kShortJobs,
  kLongJobs,
  kLastJobs,
  kShortWidth,
  kNumCounts
};

struct Totals {
  int64_t of[kNumCounts];
};

BLOCKCRS_HOST_DEVICE int32_t CountPerJob(const PartialGroup& group) {
  return kNumbersPerPartialJob / group.width;
}

}  // namespace

Buffer<int64_t> Partials::Plan(const Context& context,
                               Span<const PartialGroup> groups) {
  const int64_t n = groups.size();
  const int32_t longest_short =
      n < kManyPartialGroups ? kShortPartialJob[0] : kShortPartialJob[1];
  Buffer<int64_t> counts(context, kNumCounts * n + 1);
  int64_t* before = counts.data();
  ForEach(context, "CountJobs", n + 1, [=] BLOCKCRS_HOST_DEVICE(int64_t g) {
    if (g == n) {
      before[kNumCounts * n] = 0;
      return;
    }
    const PartialGroup group = groups[g];
    const bool is_short = group.width > 0 && group.count <= longest_short;
    const int64_t long_jobs =
        group.width == 0 || is_short
            ? 0
            : CeilDiv<int64_t>(group.count, CountPerJob(group));
    before[kNumbers * n + g] =
        (group.count + (long_jobs > 1 ? long_jobs : 0)) * group.width;
    before[kShortJobs * n + g] = is_short;
    before[kLongJobs * n + g] = long_jobs;
    before[kLastJobs * n + g] = long_jobs > 1;
    before[kShortWidth * n + g] = is_short ? group.width : 0;
  });
  ExclusiveSum(context, counts);
  const auto totals = Fetch<Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    Totals found = {};
    for (int k = 0; k < kNumCounts; ++k)
      found.of[k] = before[(k + 1) * n] - before[k * n];
    return found;
  });
  size_ = totals.of[kNumbers];
  num_short_ = totals.of[kShortJobs];
  num_long_ = totals.of[kLongJobs];
  lanes_ = static_cast<int>(std::max<int64_t>(
      CeilDiv(totals.of[kShortWidth], std::max<int64_t>(num_short_, 1)), 1));

  jobs_ = {context, num_short_ + num_long_ + totals.of[kLastJobs]};
  PartialJob* jobs = jobs_.data();
  ForEach(context, "ListJobs", jobs_.empty() ? 0 : n,
          [=] BLOCKCRS_HOST_DEVICE(int64_t g) {
            const PartialGroup group = groups[g];
            const int64_t first = before[kNumbers * n + g];
            const auto job = [&](Count kind, int64_t k) -> PartialJob& {
              return jobs[before[kind * n + g] - before[kShortJobs * n] + k];
            };
            const auto long_jobs = static_cast<int32_t>(
                before[kLongJobs * n + g + 1] - before[kLongJobs * n + g]);
            if (group.width == 0) return;
            if (long_jobs <= 1) {
              job(long_jobs == 0 ? kShortJobs : kLongJobs, 0) = {
                  first, group.target, group.count, group.width};
              return;
            }
            const int64_t further = first + int64_t{group.count} * group.width;
            for (int64_t k = 0; k < long_jobs; ++k) {
              const int64_t skip = k * CountPerJob(group);
              job(kLongJobs, k) = {
                  first + skip * group.width, ~(further + k * group.width),
                  std::min(static_cast<int32_t>(group.count - skip),
                           CountPerJob(group)),
                  group.width};
            }
            job(kLastJobs, 0) = {further, group.target, long_jobs, group.width};
          });
  return counts;
}

void Partials::Allocate(const Context& context, const Scratch& scratch) {
  sums_ = scratch;
  sums_.Reserve(context, size_);
}

}  // namespace blockcrs::internal
