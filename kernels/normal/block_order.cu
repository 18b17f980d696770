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

}  // namespace

Buffer<int32_t> OrderByLength(const Context& context,
                              Span<const TermBlock> blocks) {
  Buffer<int32_t> order(context, blocks.size());
  Launch(context, "OrderByLength", OrderByLengthKernel,
         CeilDiv<int64_t>(blocks.size(), kSumBlocksPerSort), kThreads, blocks,
         order.data());
  return order;
}

void OrderByPosition(SumPlan& plan, int64_t num_values) {
  constexpr int kKeyBits = 16;
  const int shift = std::max(BitsFor(num_values) - kKeyBits, 0);
  const Span<const ItemGuide> guide = plan.guide;
  const SumBlock* blocks = plan.blocks.data();
  const IndexSpan sources = plan.terms.listed.source_a.span();
  const Sorted sorted =
      SortBy(plan.context, guide.size() - 1, kKeyBits,
             [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
               const auto term = [&](ItemGuide entry) {
                 return blocks[entry.block].first_term +
                        entry.rank * kTermsPerWarpItem;
               };
               const int64_t middle = (term(guide[i]) + term(guide[i + 1])) / 2;
               return sources[std::min(middle, sources.size() - 1)] >> shift;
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
