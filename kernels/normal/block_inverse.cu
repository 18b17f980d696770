#include <algorithm>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/kernels/normal/block_inverse.h"
#include "blockcrs/kernels/normal/sweep.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/primitives/teams.cuh"
#include "blockcrs/kernels/primitives/warp.cuh"

namespace blockcrs::internal {
namespace {

constexpr int kNumClasses = std::size(kInverseClasses);
constexpr int kNarrow = kInverseClasses[0].width;

// Behind an entry that the caller summed, such as over ranks.
constexpr double kForeignAdditions = kTermsPerSegment * kRowsPerTerm;

// Of one row in one stage.
Nanoseconds RowCost(double width) { return 5 + width / 4; }

int WidestOf(const Context& context, int c) {
  return c + 1 == kNumClasses && !context.is_cuda() ? kWidestHostInverse
                                                    : kInverseClasses[c].width;
}

template <typename Scalar>
struct Inversion {
  BLOCKCRS_HOST_DEVICE Sweep<Scalar> SweepOf(const DiagonalBlock& block) const {
    const int64_t first_col = col_start[block.col_block];
    Scalar* result = results + block.destination;
    return {block.width,
            roots,
            std::max(block.additions, least_additions),
            block.source < 0 ? nullptr : sum + block.source,
            diagonal,
            first_col,
            result,
            block.width > kNarrow ? lines + 2 * first_col : nullptr,
            result};
  }

  BLOCKCRS_HOST_DEVICE void Run(const DiagonalBlock& block,
                                const Sweep<Scalar>& sweep, int32_t stage,
                                typename Sweep<Scalar>::Row row) const {
    if (!sweep.Run(stage, row))
      LowerTo(failed_block, static_cast<uint32_t>(block.col_block));
  }

  template <typename Team>
  BLOCKCRS_HOST_DEVICE void RunAll(const DiagonalBlock& block,
                                   const Sweep<Scalar>& sweep,
                                   int lanes) const {
    for (int32_t stage = 0; stage < sweep.n + sweep.kMoreStages; ++stage) {
      for (int32_t i = Team::rank() / lanes; i < sweep.n;
           i += Team::size() / lanes)
        Run(block, sweep, stage, {i, Team::rank() % lanes, lanes});
      Team::Sync();
    }
  }

  const DiagonalBlock* blocks;
  const int64_t* col_start;
  const Scalar* sum;
  Scalar* results;
  ValueSpan diagonal;
  bool roots;
  double least_additions;
  Scalar* lines;
  uint32_t* failed_block;  // Read as unsigned, -1 is above every block.
};

// A thread for each block from `first` on. A narrow one stays in its registers.
template <typename Scalar>
struct InvertAlone {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t i) const {
    const DiagonalBlock block = job.blocks[first + i];
    if (block.width <= kNarrow) return InvertNarrow<kNarrow>(block);
#ifndef __CUDA_ARCH__
    job.template RunAll<OneThread>(block, job.SweepOf(block), 1);
#endif
  }

  template <int kWidth>
  BLOCKCRS_HOST_DEVICE void InvertNarrow(const DiagonalBlock& block) const {
    if constexpr (kWidth > 0) {
      if (block.width < kWidth) return InvertNarrow<kWidth - 1>(block);
      Scalar work[kWidth * kWidth];
      Scalar lines[2 * kWidth];
      Sweep<Scalar> sweep = job.SweepOf(block);
      sweep.n = kWidth;
      sweep.work = work;
      sweep.lines = lines;
      BLOCKCRS_UNROLL
      for (int k = 0; k < (kWidth + Sweep<Scalar>::kMoreStages) * kWidth; ++k)
        job.Run(block, sweep, k / kWidth, {k % kWidth, 0, 1});
    }
  }

  Inversion<Scalar> job;
  int32_t first;
};

template <typename Scalar>
__global__ void __launch_bounds__(1024)
    InvertByTeams(Inversion<Scalar> job, int32_t first, int lanes) {
  const DiagonalBlock block = job.blocks[first + blockIdx.x];
  job.template RunAll<ThreadBlock>(block, job.SweepOf(block), lanes);
}

// One stage of the first `count` blocks, with a warp or a thread for each row.
template <typename Scalar>
struct RunStage {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t thread) const {
#ifdef __CUDA_ARCH__
    constexpr int kLanes = kWarpThreads;
#else
    constexpr int kLanes = 1;
#endif
    const int64_t row = thread / kLanes;
    const int32_t b = FindInterval(rows_before, 0, count, row);
    job.Run(job.blocks[b], job.SweepOf(job.blocks[b]), stage,
            {static_cast<int32_t>(row - rows_before[b]),
             static_cast<int32_t>(thread % kLanes), kLanes});
  }

  Inversion<Scalar> job;
  const int64_t* rows_before;
  int32_t count;
  int32_t stage;
};

struct Census {
  int64_t num_entries;
  int64_t num_cols;
  int32_t wider[kNumClasses];
};

struct NegatedWidths {
  BLOCKCRS_HOST_DEVICE int32_t operator[](int32_t i) const {
    return -blocks[i].width;
  }

  const DiagonalBlock* blocks;
};

Census Describe(const Context& context, Squares squares, int32_t widest,
                const SumPlan* plan, Span<DiagonalBlock> blocks) {
  const int32_t count = squares.count;
  const int64_t* col_start = squares.col_start;
  const Buffer<int64_t> starts = squares.start == nullptr
                                     ? SquareStarts(context, col_start, count)
                                     : Buffer<int64_t>();
  const int64_t* before = starts.empty() ? squares.start : starts.data();
  const Sorted sorted =
      SortBy(context, widest > kNarrow ? count : 0,
             BitsFor(widest + int64_t{1}), [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
               return widest - std::max<int64_t>(
                                   col_start[b + 1] - col_start[b], +kNarrow);
             });
  const Span<const int32_t> order = sorted.order;
  const SumBlock* sum_blocks = plan ? plan->blocks.data() : nullptr;
  const int32_t* first_block = plan ? plan->first_block.data() : nullptr;
  const double rows_per_slice = plan ? plan->terms.rows_per_slice : 0;
  const double dense_rows = plan ? plan->terms.dense.tallest() : 0;
  ForEach(context, "DescribeInverses", count,
          [=] BLOCKCRS_HOST_DEVICE(int32_t i) {
            const int32_t b = order.empty() ? i : order[i];
            blocks[i] = {before[b], before[b], b,
                         static_cast<int32_t>(col_start[b + 1] - col_start[b]),
                         kForeignAdditions};
            if (sum_blocks == nullptr) return;
            const SumBlock& block = sum_blocks[first_block[b]];
            blocks[i].source = block.height > 0 ? block.destination : -1;
            // Adding up the segments takes no more than about as many again.
            blocks[i].additions =
                std::min(block.num_terms, 1 << block.segment_bits) *
                    rows_per_slice +
                dense_rows;
          });
  Census widths = {};
  for (int c = 0; c < kNumClasses; ++c) widths.wider[c] = WidestOf(context, c);
  return Fetch<Census>(context, [=] BLOCKCRS_HOST_DEVICE() {
    Census census = {before[count], col_start[count], {}};
    for (int c = 0; c < kNumClasses; ++c) {
      census.wider[c] =
          LowerBound(NegatedWidths{blocks.data()}, 0, count, -widths.wider[c]);
    }
    return census;
  });
}

void Clear(const Context& context, Span<int32_t> failed_block) {
  ForEach(context, "ClearFailedBlock", 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t) { failed_block[0] = -1; });
}

}  // namespace

BlockInverter::BlockInverter(const SumPlan& plan, int32_t count)
    : BlockInverter(plan.context, {count, plan.col_start.data()},
                    plan.widest_block, &plan) {}

BlockInverter::BlockInverter(const SquareBlocks& blocks, int32_t widest)
    : BlockInverter(blocks.context(), blocks.squares(), widest, nullptr) {}

BlockInverter::BlockInverter(const Context& context, Squares squares,
                             int32_t widest, const SumPlan* plan)
    : context_(context),
      col_start_(squares.col_start),
      blocks_(context_, squares.count),
      failed_block_(context_, 1) {
  const Census census = Describe(context, squares, widest, plan, blocks_);
  num_entries_ = census.num_entries;
  std::copy_n(census.wider, kNumClasses, wider_.begin());
  if (wider_.front() > 0) lines_ = KeptDoubles(context_, 2 * census.num_cols);
  if (wider_.back() > 0) {
    rows_before_ = {0};
    for (const DiagonalBlock& block :
         ToHost(context_, blocks_.span().subspan(0, wider_.back())))
      rows_before_.push_back(rows_before_.back() + block.width);
    device_rows_before_ = ToBuffer(context_, rows_before_);
  }
  Clear(context_, failed_block_);
  if (plan != nullptr) Run<float>({}, /*really=*/false);
  Run<double>({}, /*really=*/false);
}

// Unless `really`, it only loads its kernels.
template <typename Scalar>
void BlockInverter::Run(const Job& job, bool really) {
  const Inversion<Scalar> inversion = {
      blocks_.data(),
      col_start_,
      static_cast<const Scalar*>(job.sum.data()),
      static_cast<Scalar*>(job.results.data()),
      job.diagonal,
      job.roots,
      job.summed_elsewhere ? kForeignAdditions : 0,
      reinterpret_cast<Scalar*>(lines_.data()),
      reinterpret_cast<uint32_t*>(failed_block_.data())};
  int64_t end = blocks_.size();
  for (int c = 0; c < kNumClasses; end = wider_[c++]) {
    if (wider_[c] == end) continue;
    const int64_t count = really ? end - wider_[c] : 0;
    const auto [width, threads, lanes] = kInverseClasses[c];
    if (threads > 1 && context_.is_cuda()) {
      Launch(context_, "InvertByTeams", InvertByTeams<Scalar>, count, threads,
             inversion, wider_[c], lanes);
    } else {
      ForEach(context_, "InvertAlone", count,
              InvertAlone<Scalar>{inversion, wider_[c]},
              RowCost(width) * width * width);
    }
  }
  const auto width_of = [&](int32_t b) {
    return rows_before_[b + 1] - rows_before_[b];
  };
  const int lanes = !really ? 0 : context_.is_cuda() ? kWarpThreads : 1;
  for (int32_t count = wider_.back(), stage = 0; count > 0; ++stage) {
    ForEach(
        context_, "InvertWide", rows_before_[count] * lanes,
        RunStage<Scalar>{inversion, device_rows_before_.data(), count, stage},
        RowCost(static_cast<double>(width_of(0))));
    while (count > 0 &&
           (!really ||
            stage + 1 == width_of(count - 1) + Sweep<Scalar>::kMoreStages))
      --count;
  }
}

void BlockInverter::Invert(const Job& job) {
  Clear(context_, failed_block_);
  job.results.wide() ? Run<double>(job, /*really=*/true)
                     : Run<float>(job, /*really=*/true);
}

void BlockInverter::Check() const {
  const int32_t block = Read(context_, failed_block());
  if (block >= 0) throw NotPositiveDefinite(block);
}

}  // namespace blockcrs::internal
