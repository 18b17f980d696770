// A host thread takes a square of neighbouring items together, so that it finds
// their terms once. It sums them in panels, with code compiled for each size.

#include "blockcrs/kernels/normal/host_items.h"

#include <algorithm>
#include <array>
#include <utility>

#include "blockcrs/context/parallel.h"
#include "blockcrs/kernels/primitives/pair.h"

namespace blockcrs::internal {
namespace {

constexpr int kSquarePatches = 4;
constexpr int kSquareSide = kSquarePatches * kPatchSide;
// A panel's sums fill most of 16 vector registers.
constexpr int kPanelWidth = 6;
// So many terms' values stay in the first cache while the panels take turns.
constexpr int kTermsAtOnce = 16;
// How far ahead listed terms' values are asked for, and how much of each.
constexpr int kTermsAhead = 12;
constexpr int64_t kMostBytesAhead = int64_t{6} * kCacheLine;

using Square = double[kSquareSide][kSquareSide];

// Adds the terms' entries from (i, j) on to `sums`, or starts those with them.
template <typename In, bool kColumnMajor, int kHeight, int kWidth>
[[gnu::always_inline]] inline void AddPanel(Span<const Slices<In>> terms,
                                            int64_t i, int64_t j, bool starts,
                                            double* sums) {
  constexpr int kPairs = (kWidth + 1) / 2;
  Pair total[kHeight][kPairs] = {};
  for (const Slices<In>& term : terms) {
    const int64_t across = kColumnMajor ? term.across : 1;
    const In* a = term.a + i * across;
    const In* b = term.b + j * across;
    for (int r = 0; r < term.num_rows;
         ++r, a += term.down_a, b += term.down_b) {
#pragma GCC unroll 4
      for (int v = 0; v < kPairs; ++v) {
        const In* first = b + across * 2 * v;
        const Pair y =
            2 * v + 1 < kWidth ? PairAt(first, across) : Pair{*first, 0};
#pragma GCC unroll 4
        for (int u = 0; u < kHeight; ++u)
          total[u][v] += static_cast<double>(a[u * across]) * y;
      }
    }
  }
#pragma GCC unroll 4
  for (int u = 0; u < kHeight; ++u, sums += kSquareSide) {
#pragma GCC unroll 8
    for (int v = 0; v < kWidth; ++v)
      sums[v] = total[u][v / 2][v % 2] + (starts ? 0 : sums[v]);
  }
}

#ifdef __x86_64__
template <typename In, bool kColumnMajor, int kHeight, int kWidth>
[[gnu::target("avx,fma")]] void AddPanelFused(Span<const Slices<In>> terms,
                                              int64_t i, int64_t j, bool starts,
                                              double* sums) {
  AddPanel<In, kColumnMajor, kHeight, kWidth>(terms, i, j, starts, sums);
}
#endif

// With fused multiply-adds, if the processor has them.
template <typename In, bool kColumnMajor, int... kSizes>
auto EachPanel(std::integer_sequence<int, kSizes...> /*all*/) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) {
    return std::array{&AddPanelFused<In, kColumnMajor, kSizes / kPanelWidth + 1,
                                     kSizes % kPanelWidth + 1>...};
  }
#endif
  return std::array{&AddPanel<In, kColumnMajor, kSizes / kPanelWidth + 1,
                              kSizes % kPanelWidth + 1>...};
}

template <typename In, bool kColumnMajor>
class Worker {
 public:
  Worker(const SumPlan& plan, const SumPass& pass, const In* values)
      : pass_(pass), values_(values), num_listed_(plan.terms.listed.size()) {}

  // Takes the squares whose first items lie in [begin, end).
  void Run(int64_t begin, int64_t end) {
    const ItemPlace place = pass_.items.Find(begin);
    int64_t first = begin - place.rank;  // Of a segment.
    for (int32_t b = place.block; first < end; ++b) {
      const SumBlock& block = pass_.items.blocks[b];
      const int64_t across = block.PatchesAcross(kPatchSide);
      const int64_t patches = block.NumPatches(kPatchSide);
      int32_t segment = first < begin ? place.rank / patches : 0;
      for (first += segment * patches;
           first < end && segment < block.NumSegments();
           first += patches, ++segment) {
        for (int64_t down = 0; down * across < patches;
             down += kSquarePatches) {
          for (int64_t k = 0; k < across; k += kSquarePatches) {
            const int64_t item = first + down * across + k;
            if (item < begin || item >= end) continue;
            row_ = down * kPatchSide;
            col_ = block.only_diagonal ? row_ : k * kPatchSide;
            Sum(block, segment);
            block.NumSegments() > 1 ? Leave(b, segment) : Store(block, b);
          }
        }
      }
    }
  }

 private:
  void Sum(const SumBlock& block, int32_t segment) {
    height_ = std::min(block.height - row_, kSquareSide);
    width_ = std::min(block.width - col_, kSquareSide);
    if (col_ >= block.EndCol(row_ + height_ - 1)) return;
    if (block.height == 1 && block.width == 1) return SumOne(block, segment);
    int64_t later = block.first_term < 0
                        ? num_listed_
                        : int64_t{block.first_term} + kTermsAhead +
                              (segment << block.segment_bits);
    int count = 0;
    bool starts = true;
    pass_.terms.ForEachTerm<false>(block, segment, [&](const Term& term) {
      if (count == kTermsAtOnce)
        Add(block, std::exchange(count, 0), std::exchange(starts, false));
      terms_[count++] =
          Slices<In>::template Of<kColumnMajor>(values_, block, term);
      if (later >= num_listed_) return;
      const Term ahead = pass_.terms.Listed(later++);
      AskFor(ahead.source_a, int64_t{ahead.num_rows} * block.height);
      if (ahead.source_b != ahead.source_a)
        AskFor(ahead.source_b, int64_t{ahead.num_rows} * block.width);
    });
    Add(block, count, starts);
  }

  // Gathering the terms of a single entry would cost more than adding them.
  void SumOne(const SumBlock& block, int32_t segment) {
    double sum = 0;
    pass_.terms.ForEachTerm<false>(block, segment, [&](const Term& term) {
      const auto [a, b, down_a, down_b, across, num_rows] =
          Slices<In>::template Of<kColumnMajor>(values_, block, term);
      for (int r = 0; r < num_rows; ++r)
        sum += static_cast<double>(a[r * down_a]) * b[r * down_b];
    });
    sums_[0][0] = sum;
  }

  // GCC would drop a call that does no more than this.
  [[gnu::always_inline]] void AskFor(int64_t source, int64_t count) const {
    const auto first = reinterpret_cast<uintptr_t>(values_ + source);
    const uintptr_t end =
        first + std::min<int64_t>(count * sizeof(In), kMostBytesAhead);
    for (uintptr_t at = first & -kCacheLine; at < end; at += kCacheLine)
      __builtin_prefetch(reinterpret_cast<const void*>(at));
  }

  void Add(const SumBlock& block, int count, bool starts) {
    static const auto kPanels = EachPanel<In, kColumnMajor>(
        std::make_integer_sequence<int, kPatchSide * kPanelWidth>());
    for (int u = 0; u < height_; u += kPatchSide) {
      const int height = std::min(height_ - u, kPatchSide);
      const int end =
          std::min(block.EndCol(row_ + u + height - 1) - col_, width_);
      for (int v = 0; v < end; v += kPanelWidth) {
        const int width = std::min(end - v, kPanelWidth);
        kPanels[(height - 1) * kPanelWidth + width - 1](
            {terms_, count}, row_ + u, col_ + v, starts, &sums_[u][v]);
      }
    }
  }

  void Leave(int32_t b, int32_t segment) const {
    const int64_t across = pass_.items.blocks[b].PatchesAcross(kPatchSide);
    for (int u = 0; u < height_; u += kPatchSide) {
      for (int v = 0; v < width_; v += kPatchSide) {
        Patch<kPatchSide>& partial = pass_.Partial<kPatchSide>(
            b, (row_ + u) / kPatchSide * across + (col_ + v) / kPatchSide,
            segment);
        for (int k = 0; k < kPatchSide; ++k)
          std::copy_n(&sums_[u + k][v], kPatchSide, partial.at[k]);
      }
    }
  }

  void Store(const SumBlock& block, int32_t b) const {
    const BlockOutput out(pass_.items, pass_.out, block, b);
    pass_.out.values.Visit([&](auto* values) {
      for (int u = 0; u < height_; ++u) {
        const int32_t i = row_ + u;
        const int32_t begin = std::max(block.FirstCol(i), col_);
        const int32_t end = std::min(block.EndCol(i), col_ + width_);
        auto* row = values + block.Position(i, 0);
        const double* sums = sums_[u];
        if (out.is_plain()) {
          for (int32_t j = begin; j < end; ++j)
            row[j] = pass_.out.Signed(sums[j - col_]);
          continue;
        }
        for (int32_t j = begin; j < end; ++j)
          row[j] = out.Entry(i, j, sums[j - col_]);
      }
    });
  }

  const SumPass& pass_;
  const In* const values_;
  const int64_t num_listed_;
  // The square's place in its block.
  int32_t row_ = 0;
  int32_t col_ = 0;
  int height_ = 0;
  int width_ = 0;
  Square sums_ = {};
  Slices<In> terms_[kTermsAtOnce];
};

}  // namespace

template <typename In>
void SumOnHost(const SumPlan& plan, const SumPass& pass, const In* values) {
  ParallelFor(plan.context.num_threads(), plan.num_items, plan.item_cost,
              [&](int64_t begin, int64_t end) {
                plan.column_major
                    ? Worker<In, true>(plan, pass, values).Run(begin, end)
                    : Worker<In, false>(plan, pass, values).Run(begin, end);
              });
}

template void SumOnHost(const SumPlan&, const SumPass&, const float*);
template void SumOnHost(const SumPlan&, const SumPass&, const double*);

}  // namespace blockcrs::internal
