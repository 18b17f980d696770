#ifndef BLOCKCRS_KERNELS_PRIMITIVES_GATHER_CUH_
#define BLOCKCRS_KERNELS_PRIMITIVES_GATHER_CUH_

#include <cstdint>

#include "blockcrs/kernels/primitives/partials.cuh"

namespace blockcrs::internal {

// A few neighbouring threads for each number of a job's sum. That makes jobs
// short, so that the cache still has what one read when its neighbour wants it.
template <typename Store>
struct GatherNumber {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t thread) const {
    const int lanes = 1 << lane_bits;
    const int lane = static_cast<int>(thread) & (lanes - 1);
    const int64_t item = thread >> lane_bits;
    const PartialJob job = jobs[job_of[item]];
    const auto j = static_cast<int>(item - items_before[job_of[item]]);
    const auto add = [&](const auto* place) {
      return AddUp(job.count - lane, lanes, [&](int i) {
        return sums[place[job.first + lane + i] + j];
      });
    };
    const double sum = SumOverLanes(
        places.wide() ? add(static_cast<const int64_t*>(places.data()))
                      : add(static_cast<const int32_t*>(places.data())),
        lane_bits);
    if (lane == 0) Deliver(further, job, j, sum, store);
  }

  int lane_bits;
  const int32_t* job_of;
  const int64_t* items_before;
  const PartialJob* jobs;
  IndexSpan places;
  const double* sums;
  double* further;
  Store store;
};

// A step before Partials, for partial sums too many for a GPU's cache, or that
// host threads write. Scattered writes would be slow, so each contributor
// leaves its sums side by side, and this gathers a few of a group at a time. On
// a GPU, jobs that read neighbours run together.
class Gather {
 public:
  // `places` says where each of the groups' partial sums lies, in turn, among
  // `size` numbers. Plans `rest` for what is left to add. Blocks.
  void Plan(const Context& context, Span<const PartialGroup> groups,
            IndexBuffer places, int64_t size, Partials& rest);
  void Allocate(const Context& context, const Scratch& scratch);

  double* data() { return sums_.data(); }
  bool empty() const { return jobs_.empty(); }
  IndexSpan places() const { return places_.span(); }

  // As Partials::Add, which must follow.
  template <typename Store>
  void Add(const Context& context, const Store& store, Partials& rest,
           bool really) {
    if (empty()) return;
    if (!context.is_cuda()) {
      if (really) AddOnHost(context, store, rest.data());
      return;
    }
    ForEach(context, "Gather", really ? job_of_.size() << lane_bits_ : 0,
            GatherNumber<Store>{lane_bits_, job_of_.data(),
                                items_before_.data(), jobs_.data(), places(),
                                data(), rest.data(), store});
  }

 private:
  template <typename Store>
  void AddOnHost(const Context& context, const Store& store, double* further) {
    constexpr int kAhead = 16;
    const Span<const PartialJob> jobs = jobs_;
    const IndexSpan place = places();
    const double* const sums = data();
    ParallelFor(
        context.num_threads(), jobs.size(),
        [&](int64_t i) {
          return 10.0 * (i + (i < jobs.size() ? jobs[i].first : place.size()));
        },
        [&](int64_t begin, int64_t end) {
          for (const PartialJob& job : jobs.subspan(begin, end - begin)) {
            AddJobOnHost(job, further, store, [&](int i) {
              const double* ahead =
                  sums +
                  place[std::min(job.first + i + kAhead, place.size() - 1)];
              __builtin_prefetch(ahead);
              __builtin_prefetch(ahead + 8);
              return sums + place[job.first + i];
            });
          }
        });
  }

  // The first two are for a GPU.
  Buffer<int32_t> job_of_;
  Buffer<int64_t> items_before_;
  Buffer<PartialJob> jobs_;  // Each one's `first` counts in places_.
  IndexBuffer places_;
  Scratch sums_;
  int64_t size_ = 0;
  int lane_bits_ = 0;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_GATHER_CUH_
