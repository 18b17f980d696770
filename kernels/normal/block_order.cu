#include <algorithm>
#include <cub/block/block_radix_sort.cuh>
#include <utility>

#include "blockcrs/context/launch.cuh"
#include "blockcrs/kernels/normal/block_order.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"

namespace blockcrs::internal {
namespace {

constexpr int kThreads = 128;
constexpr int kEach = kSumBlocksPerSort / kThreads;
constexpr int kPlaceBits = BitsFor(kSumBlocksPerSort);
constexpr int kClassBits = 4;

// From 1 on, with two steps for each doubling.
__device__ int LengthClass(int32_t terms) {
  static_assert(2 * BitsFor(kTermsPerSegment) + 1 < 1 << kClassBits);
  const int count = std::clamp(terms, 1, +kTermsPerSegment);
  const int bits = HighestBit(count);
  return 1 + 2 * bits + (2 * count >> bits & 1);
}

// Places past the last block are in class 0, and so stay at the end.
__global__ void __launch_bounds__(kThreads)
    OrderByLengthKernel(Span<const TermBlock> blocks, int32_t* order) {
  using Sort = cub::BlockRadixSort<uint32_t, kThreads, kEach>;
  __shared__ Sort::TempStorage scratch;
  const int64_t first = int64_t{blockIdx.x} * kSumBlocksPerSort;
  const int own = static_cast<int>(threadIdx.x) * kEach;
  uint32_t keys[kEach];
  for (int k = 0; k < kEach; ++k) {
    const int64_t i = first + own + k;
    const int length = i < blocks.size() ? LengthClass(blocks[i].num_terms) : 0;
    keys[k] = length << kPlaceBits | (own + k);
  }
  Sort(scratch).SortDescending(keys, kPlaceBits, kPlaceBits + kClassBits);
  for (int k = 0; k < kEach && first + own + k < blocks.size(); ++k)
    order[first + own + k] =
        static_cast<int32_t>(first + keys[k] % kSumBlocksPerSort);
}

// Where the terms of the guide's entries lie among the values.
struct WarpSources {
  BLOCKCRS_HOST_DEVICE int64_t FirstTerm(int64_t i) const {
    return blocks[guide[i].block].first_term +
           guide[i].rank * kTermsPerWarpItem;
  }
  BLOCKCRS_HOST_DEVICE int64_t Of(int64_t term) const {
    return sources[std::min(term, sources.size() - 1)];
  }

  const ItemGuide* guide;
  const SumBlock* blocks;
  IndexSpan sources;
};

// With few terms for each cell, only a column block that most rows share makes
// a second pass. With many, the cache must hold what warps read together.
bool IsWorthOrdering(const SumPlan& plan, const Layout& layout,
                     WarpSources sources) {
  const Pattern& p = layout.pattern;
  if (plan.terms.count <= int64_t{kTermsPerOrderedCell} * p.num_cells)
    return 2 * int64_t{plan.most_terms} > p.num_row_blocks;
  const int64_t count = plan.guide.size() - 1;
  const int64_t spans = Reduce<int64_t>(plan.context)(
      "MeasureWarps", count, [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const int64_t span = sources.Of(sources.FirstTerm(i + 1)) -
                             sources.Of(sources.FirstTerm(i));
        return span < 0 ? -span : span;
      });
  return spans / count < kNearWarpValues;
}

}  // namespace

Buffer<int32_t> OrderByLength(const Context& context,
                              Span<const TermBlock> blocks) {
  Buffer<int32_t> order(context, blocks.size());
  Launch(context, "OrderByLength", OrderByLengthKernel,
         CeilDiv<int64_t>(blocks.size(), kSumBlocksPerSort), kThreads, blocks,
         order.data());
  return order;
}

void OrderByPosition(SumPlan& plan, const Layout& layout) {
  const Span<const ItemGuide> guide = plan.guide;
  const WarpSources sources = {guide.data(), plan.blocks.data(),
                               plan.terms.listed.source_a.span()};
  if (!IsWorthOrdering(plan, layout, sources)) return;
  constexpr int kKeyBits = 16;
  const int shift = std::max(BitsFor(layout.values.size) - kKeyBits, 0);
  const Sorted sorted = SortBy(
      plan.context, guide.size() - 1, kKeyBits,
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        return sources.Of((sources.FirstTerm(i) + sources.FirstTerm(i + 1)) /
                          2) >>
               shift;
      });
  Buffer<ItemGuide> buffer(plan.context, guide.size());
  ItemGuide* ordered = buffer.data();
  const Span<const int32_t> order = sorted.order;
  ForEach(plan.context, "OrderGuide", guide.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            ordered[i] = guide[i < order.size() ? order[i] : i];
          });
  plan.guide = std::move(buffer);
}

}  // namespace blockcrs::internal
