#ifndef BLOCKCRS_KERNELS_PRIMITIVES_PARTIALS_CUH_
#define BLOCKCRS_KERNELS_PRIMITIVES_PARTIALS_CUH_

#include <cstdint>

#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/scratch.h"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/kernels/primitives/warp.cuh"
#include "blockcrs/kernels/tuning.h"

// The one way to add into a result from many threads, with the same bits on
// every run: each contributor writes a partial sum to a place of its own, and
// those of one group, which lie side by side, are then added in a fixed order.
namespace blockcrs::internal {

// `count` partial sums for each of the results [target, target + width).
struct PartialGroup {
  int64_t target;
  int32_t count;
  int32_t width;  // At most kMaxPartialWidth. With 0 there is no group.
};

// The work of a few threads, or of a thread block.
struct PartialJob {
  int64_t first;   // Of count × width numbers.
  int64_t target;  // A result or, inverted, the place of a further partial sum.
  int32_t count;
  int32_t width;
};

// Short jobs, long jobs, and jobs that add what several long ones have left.
struct PartialJobs {
  int64_t NumBlocks() const {
    return num_long + CeilDiv<int64_t>(num_short, kPartialThreads / lanes);
  }

  const PartialJob* jobs;
  int64_t num_short;
  int64_t num_long;
  int lanes;  // For a short job.
  double* sums;
};

template <typename Store>
BLOCKCRS_HOST_DEVICE void Deliver(double* sums, const PartialJob& job, int j,
                                  double sum, const Store& store) {
  if (job.target >= 0) return store(job.target + j, sum);
  sums[~job.target + j] = sum;
}

// partial(i) is where the job's ith partial sum starts.
template <typename Store, typename Partial>
void AddJobOnHost(const PartialJob& job, double* further, const Store& store,
                  const Partial& partial) {
  double sums[kMaxPartialWidth];
  const double* first = job.count > 0 ? partial(0) : nullptr;
  for (int j = 0; j < job.width; ++j) sums[j] = first != nullptr ? first[j] : 0;
  for (int i = 1; i < job.count; ++i) {
    const double* next = partial(i);
    for (int j = 0; j < job.width; ++j) sums[j] += next[j];
  }
  for (int j = 0; j < job.width; ++j) Deliver(further, job, j, sums[j], store);
}

// Adds number(0), number(step), ... short of `count`, with several loads in
// flight.
template <typename Number>
BLOCKCRS_HOST_DEVICE double AddUp(int count, int step, Number number) {
  constexpr int kLoads = 8;
  double sum = 0;
  BLOCKCRS_KEEP_ROLLED
  for (int first = 0; first < count; first += kLoads * step) {
    double loaded[kLoads];
    for (int k = 0; k < kLoads; ++k)
      loaded[k] = first + k * step < count ? number(first + k * step) : 0;
    for (const double each : loaded) sum += each;
  }
  return sum;
}

// The work of thread block `block`. The long jobs come first, since they take
// longest. `sums` is shared memory for each thread, and await() returns once
// the partial sums have been written.
template <typename Store, typename Await>
__device__ void AddPartials(const PartialJobs& all, const Store& store,
                            int64_t block, double* sums, Await await) {
  const int thread = threadIdx.x;
  const bool is_short = block >= all.num_long;
  const int per_block = kPartialThreads / all.lanes;
  const int64_t index =
      is_short ? (block - all.num_long) * per_block + thread / all.lanes
               : all.num_short + block;
  const bool idle =
      is_short && (thread / all.lanes >= per_block || index >= all.num_short);
  const PartialJob job = idle ? PartialJob{} : all.jobs[index];
  await();
  const double* numbers = all.sums + job.first;
  const int count = job.count * job.width;
  if (is_short) {
    for (int j = thread % all.lanes; j < job.width; j += all.lanes)
      store(job.target + j,
            AddUp(count, job.width, [&](int i) { return numbers[i + j]; }));
    return;
  }
  const int step = kPartialThreads / job.width * job.width;
  sums[thread] = thread < step ? AddUp(
                                     count - thread, step,
                                     [&](int i) { return numbers[i + thread]; })
                               : 0;
  for (int rows = min(step / job.width, job.count); rows > 1;
       rows = (rows + 1) / 2) {
    __syncthreads();
    if (thread < rows / 2 * job.width)
      sums[thread] += sums[thread + (rows + 1) / 2 * job.width];
  }
  if (thread < job.width) Deliver(all.sums, job, thread, sums[thread], store);
}

template <typename Store>
__global__ void __launch_bounds__(kPartialThreads)
    AddPartialsKernel(PartialJobs all, Store store) {
  __shared__ double sums[kPartialThreads];
  AddPartials(all, store, blockIdx.x, sums, [] {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
  });
}

template <typename GroupOf>
struct WriteGroup {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t g) const {
    groups[g] = group_of(g);
  }

  GroupOf group_of;
  PartialGroup* groups;
};

class Partials {
 public:
  // Plans for the groups group_of(0), group_of(1), ... Blocks. Returns where
  // each group's partial sums will start in data(), one after another.
  template <typename GroupOf>
  Buffer<int64_t> Plan(const Context& context, int64_t count,
                       GroupOf group_of) {
    Buffer<PartialGroup> groups(context, count);
    ForEach(context, "DescribeGroups", count,
            WriteGroup<GroupOf>{group_of, groups.data()});
    return Plan(context, groups);
  }
  Buffer<int64_t> Plan(const Context& context, Span<const PartialGroup> groups);

  // Apart from Plan, so that a planner can free its scratch first.
  void Allocate(const Context& context, const Scratch& scratch = {});

  double* data() { return sums_.data(); }
  bool empty() const { return jobs_.empty(); }
  int64_t size() const { return size_; }

  // Calls store(result, total) for each result of each group, which is 0 if it
  // has no partial sums. Call it once without `really` first, which loads its
  // kernel.
  template <typename Store>
  void Add(const Context& context, const Store& store, bool really) {
    if (empty()) return;
    Run(context, first_jobs(), store, really);
    AddRest(context, store, really);
  }

  // The two parts of Add, for a kernel that does the first itself.
  PartialJobs first_jobs() {
    return {jobs_.data(), num_short_, num_long_, lanes_, data()};
  }
  template <typename Store>
  void AddRest(const Context& context, const Store& store, bool really) {
    const int64_t first_level = num_short_ + num_long_;
    if (jobs_.size() == first_level) return;
    Run(context,
        {jobs_.data() + first_level, 0, jobs_.size() - first_level, 1, data()},
        store, really);
  }

 private:
  template <typename Store>
  void Run(const Context& context, const PartialJobs& all, const Store& store,
           bool really) {
    if (context.is_cuda()) {
      if (!really) {
        starts_early_ = CompiledFor(context, AddPartialsKernel<Store>) >= 90;
        return;
      }
      BlockShape shape = kPartialThreads;
      shape.starts_early = starts_early_;
      return Launch(context, "AddPartials", AddPartialsKernel<Store>,
                    all.NumBlocks(), shape, all, store);
    }
    const auto add = [&](int64_t begin, int64_t end) {
      for (const PartialJob& job : Span(all.jobs + begin, end - begin)) {
        AddJobOnHost(job, all.sums, store, [&](int64_t i) {
          return all.sums + job.first + i * job.width;
        });
      }
    };
    if (!really) return;
    const Nanoseconds long_cost =
        static_cast<double>(size_) / std::max<int64_t>(all.num_long, 1);
    ParallelFor(
        context.num_threads(), all.num_short + all.num_long,
        [&](int64_t i) {
          return 20.0 * i + long_cost * std::max<int64_t>(i - all.num_short, 0);
        },
        add);
  }

  Buffer<PartialJob> jobs_;
  Scratch sums_;
  int64_t size_ = 0;
  int64_t num_short_ = 0;
  int64_t num_long_ = 0;
  int lanes_ = 1;
  bool starts_early_ = false;  // Only a kernel that can wait may.
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_PARTIALS_CUH_
