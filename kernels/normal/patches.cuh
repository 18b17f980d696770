#ifndef BLOCKCRS_KERNELS_NORMAL_PATCHES_CUH_
#define BLOCKCRS_KERNELS_NORMAL_PATCHES_CUH_

#include <cstdint>

#include "blockcrs/kernels/normal/items.h"
#include "blockcrs/kernels/primitives/partials.cuh"
#include "blockcrs/kernels/primitives/warp.cuh"

// A thread for each item of a sum, and the adding of their partial sums.
namespace blockcrs::internal {

// It has the loads of so many rows in flight at once. With kPlain, all terms
// are listed and none is dense.
template <typename In, int kSide, int kRowsAtOnce, bool kColumnMajor,
          bool kPlain>
struct SumPatch {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t i) const {
    Patch<kSide> entries = Sum(i);
    const Item<kSide> item(pass.items, pass.items.Find(i));
    if (!Finish(item, entries)) return;
    item.ForEachEntry([&](int u, int v, int64_t position) {
      pass.out.values.Set(position, entries.at[u][v]);
    });
  }

  BLOCKCRS_HOST_DEVICE Patch<kSide> Sum(int64_t i) const {
    const Item<kSide> item(pass.items, pass.items.Find(i));
    const SumBlock& block = item.block;
    Patch<kSide> sums = {};
    if (item.col >= block.EndCol(item.row + kSide - 1)) return sums;
    // What lies past the block's edges stays zero.
    Rows x = {};
    Rows y = {};
    pass.terms.ForEachTerm</*kAllListed=*/kPlain>(
        block, item.segment, [&](const Term& term) {
          if (!kPlain && term.num_rows == 0) {
            return item.ForEachEntry([&](int u, int v, int64_t) {
              sums.at[u][v] += pass.dense(term.source_a + item.row + u,
                                          term.source_b + item.col + v);
            });
          }
          Add(item, Slices<In>::template Of<kColumnMajor>(values, block, term),
              x, kSide == 1 ? x : y, sums);
        });
    return sums;
  }

  // Turns a patch's sums into its entries; or leaves a partial, and returns
  // false.
  BLOCKCRS_HOST_DEVICE bool Finish(const Item<kSide>& item,
                                   Patch<kSide>& sums) const {
    const SumBlock& block = item.block;
    if (block.NumSegments() > 1) {
      pass.Partial<kSide>(item.index, item.patch, item.segment) = sums;
      return false;
    }
    const BlockOutput out(pass.items, pass.out, block, item.index);
    if (out.is_identity()) return true;
    item.ForEachEntry([&](int u, int v, int64_t) {
      sums.at[u][v] = out.Entry(item.row + u, item.col + v, sums.at[u][v]);
    });
    return true;
  }

  using Rows = In[kRowsAtOnce][kSide];

  BLOCKCRS_HOST_DEVICE static void Add(const Item<kSide>& item, Slices<In> term,
                                       Rows& x, Rows& y, Patch<kSide>& sums) {
    const int64_t across = term.across;
    const In* a = term.a + item.row * across;
    const In* b = term.b + item.col * across;
    const int height = item.block.height - item.row;
    const int width = item.block.width - item.col;
    BLOCKCRS_KEEP_ROLLED
    for (int left = term.num_rows; left > 0; left -= kRowsAtOnce) {
      for (int r = 0; r < kRowsAtOnce;
           ++r, a += term.down_a, b += term.down_b) {
        for (int u = 0; u < kSide; ++u) {
          if (r < left && (u == 0 || u < height)) x[r][u] = a[u * across];
          if (kSide > 1 && r < left && (u == 0 || u < width))
            y[r][u] = b[u * across];
        }
      }
      for (int r = 0; r < kRowsAtOnce && r < left; ++r) {
        for (int u = 0; u < kSide; ++u) {
          for (int v = 0; v < kSide; ++v)
            sums.at[u][v] += static_cast<double>(x[r][u]) * y[r][v];
        }
      }
    }
  }

  SumPass pass;
  const In* values;
};

// A warp stores its patches a row at a time, through shared memory, so that
// neighbouring lanes write neighbouring entries.
template <typename Patcher>
__global__ void __launch_bounds__(kLoopThreads, kPatchBlocksPerSm)
    SumPatchesKernel(int64_t count, Patcher patcher) {
  constexpr int kSide = kPatchSide;
  constexpr int kWarps = kLoopThreads / kWarpThreads;
  __shared__ double all_entries[kWarps][kWarpThreads * kSide];
  __shared__ int64_t
      all_places[kWarps][kWarpThreads];  // Above a mask of Stored.
  double* entries = all_entries[Warp()];
  int64_t* places = all_places[Warp()];

  const SumPass& pass = patcher.pass;
  const int64_t i = int64_t{blockIdx.x} * kLoopThreads + threadIdx.x;
  Patch<kSide> patch = patcher.Sum(min(i, count - 1));
  const Item<kSide> item(pass.items, pass.items.Find(min(i, count - 1)));
  const bool stores = i < count && patcher.Finish(item, patch);
  if (!__any_sync(kWholeWarp, stores)) return;
  for (int u = 0; u < kSide; ++u) {
    for (int v = 0; v < kSide; ++v)
      entries[Lane() * kSide + v] = patch.at[u][v];
    places[Lane()] = item.block.Position(item.row + u, item.col) << kSide |
                     (stores ? item.Stored(u) : 0);
    __syncwarp();
    for (int k = 0; k < kSide; ++k) {
      const unsigned e = k * kWarpThreads + Lane();
      const int64_t place = places[e / kSide];
      if (place >> e % kSide & 1)
        pass.out.values.Set((place >> kSide) + e % kSide, entries[e]);
    }
    __syncwarp();
  }
}

// Finds the block of each group of Partials, which is for one of its patches.
struct DescribeGroup {
  BLOCKCRS_HOST_DEVICE PartialGroup operator()(int64_t group) const {
    const int32_t b = group_blocks[group] =
        FindInterval(items.groups_before, 0,
                     static_cast<int32_t>(items.blocks.size()), group);
    return {group * entries, items.blocks[b].NumSegments(), entries};
  }

  Items items;
  int32_t entries;  // Of a patch.
  int32_t* group_blocks;
};

template <int kSide>
struct StoreTotal {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t result, double total) const {
    const int64_t group = result / kSide / kSide;
    const auto u = static_cast<int>(result / kSide % kSide);
    const auto v = static_cast<int>(result % kSide);
    const int32_t b = group_blocks[group];
    const Item<kSide> item(items, {b, group - items.groups_before[b]});
    if ((item.Stored(u) >> v & 1) == 0) return;
    const int32_t i = item.row + u;
    const int32_t j = item.col + v;
    out.values.Set(item.block.Position(i, j),
                   BlockOutput(items, out, item.block, b).Entry(i, j, total));
  }

  Items items;
  SumOutput out;
  const int32_t* group_blocks;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_PATCHES_CUH_
