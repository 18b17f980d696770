#include <algorithm>
#include <utility>

#include "blockcrs/kernels/primitives/gather.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

// Jobs that start within one such stretch of numbers keep their groups' order.
constexpr int kNeighbourBits = 14;

// In the order of their groups.
Buffer<PartialJob> ListJobs(const Context& context,
                            Span<const PartialGroup> groups, Partials& rest) {
  const int64_t n = groups.size();
  constexpr int kEach = kPartialsPerGather;
  Buffer<int64_t> buffer(context, 2 * (n + 1));
  Buffer<PartialGroup> left_buffer(context, n);
  int64_t* sums_before = buffer.data();
  int64_t* jobs_before = sums_before + n + 1;
  PartialGroup* left = left_buffer.data();
  ForEach(context, "CountGathers", n + 1, [=] BLOCKCRS_HOST_DEVICE(int64_t g) {
    const PartialGroup group = g < n ? groups[g] : PartialGroup{};
    const int32_t jobs =
        group.width == 0
            ? 0
            : std::max<int64_t>(CeilDiv<int64_t>(group.count, +kEach), 1);
    sums_before[g] = group.count;
    jobs_before[g] = jobs;
    if (g < n) left[g] = {group.target, jobs, jobs > 1 ? group.width : 0};
  });
  ExclusiveSum(context, {sums_before, n + 1});
  ExclusiveSum(context, {jobs_before, n + 1});
  const Buffer<int64_t> further_buffer = rest.Plan(context, left_buffer);
  const int64_t* further = further_buffer.data();
  Buffer<PartialJob> job_buffer(context, Read(context, jobs_before + n));
  if (job_buffer.size() >= INT32_MAX)
    throw Overflow("there are 2^31 or more sums to gather");
  PartialJob* jobs = job_buffer.data();
  ForEach(
      context, "ListGathers", job_buffer.size(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const int32_t g =
            FindInterval(jobs_before, 0, static_cast<int32_t>(n), i);
        const PartialGroup group = groups[g];
        const int64_t k = i - jobs_before[g];
        jobs[i] = {
            sums_before[g] + k * kEach,
            left[g].width == 0 ? group.target : ~(further[g] + k * group.width),
            std::min(static_cast<int32_t>(group.count - k * kEach), +kEach),
            group.width};
      },
      50);
  return job_buffer;
}

}  // namespace

void Gather::Plan(const Context& context, Span<const PartialGroup> groups,
                  IndexBuffer places, int64_t size, Partials& rest) {
  places_ = std::move(places);
  size_ = size;
  jobs_ = ListJobs(context, groups, rest);
  if (!context.is_cuda()) return;
  const Buffer<PartialJob> listed_buffer = std::move(jobs_);
  const Span<const PartialJob> listed = listed_buffer;
  const IndexSpan place = places_.span();
  const Sorted sorted = SortBy(
      context, listed.size(), BitsFor((size >> kNeighbourBits) + 1),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        return listed[i].count == 0 ? 0
                                    : place[listed[i].first] >> kNeighbourBits;
      });
  jobs_ = {context, listed.size()};
  items_before_ = {context, listed.size() + 1};
  const int32_t* order = sorted.order.data();
  PartialJob* jobs = jobs_.data();
  int64_t* before = items_before_.data();
  ForEach(context, "OrderGathers", listed.size() + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            before[i] =
                i < listed.size() ? (jobs[i] = listed[order[i]]).width : 0;
          });
  ExclusiveSum(context, items_before_);
  job_of_ = {context, Read(context, before + listed.size())};
  while (size > (job_of_.size() * kPartialsPerGatherThread << lane_bits_))
    ++lane_bits_;
  int32_t* job_of = job_of_.data();
  ForEach(context, "MapGathers", listed.size(),
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            for (int64_t item = before[i]; item < before[i + 1]; ++item)
              job_of[item] = i;
          });
}

void Gather::Allocate(const Context& context, const Scratch& scratch) {
  sums_ = scratch;
  sums_.Reserve(context, size_);
}

}  // namespace blockcrs::internal
