#ifndef BLOCKCRS_KERNELS_NORMAL_ITEMS_H_
#define BLOCKCRS_KERNELS_NORMAL_ITEMS_H_

#include <algorithm>
#include <cstdint>

#include "blockcrs/context/any_span.h"
#include "blockcrs/kernels/normal/term_reader.h"

// The items of a SumPlan, and where their sums go. No two items write one
// number, and each adds in a fixed order.
namespace blockcrs::internal {

struct ItemPlace {
  int32_t block;
  int64_t rank;  // Among that block's items.
};

// A SumPlan's arrays.
struct Items {
  explicit Items(const SumPlan& plan)
      : blocks(plan.blocks),
        groups_before(plan.groups_before.span()),
        order(plan.order.data()),
        guide(plan.guide.data()),
        col_start(plan.col_start.data()),
        first_block(plan.first_block.data()) {}

  BLOCKCRS_HOST_DEVICE ItemPlace Find(uint64_t item) const {
    const ItemGuide near = guide[item / ItemGuide::kItems];
    const int k = static_cast<int>(item % ItemGuide::kItems);
    const uint32_t starts = near.starts & ((2U << k) - 1);
    const int32_t place = near.block + CountBits(starts);
    return {order != nullptr ? order[place] : place,
            starts == 0 ? near.rank + k : k - HighestBit(starts)};
  }

  Span<const SumBlock> blocks;
  IndexSpan groups_before;
  const int32_t* order;
  const ItemGuide* guide;
  const int64_t* col_start;
  const int32_t* first_block;
};

template <int kSide>
struct Item {
  BLOCKCRS_HOST_DEVICE Item(const Items& items, ItemPlace place)
      : block(items.blocks[place.block]),
        index(place.block),
        patch(place.rank) {
    const int64_t patches = block.NumPatches(kSide);
    const int64_t across = block.PatchesAcross(kSide);
    if (patch >= patches) {
      segment = static_cast<int32_t>(patch / patches);
      patch -= segment * patches;
    }
    const int64_t down = patch / across;
    row = static_cast<int32_t>(down * kSide);
    col = block.only_diagonal
              ? row
              : static_cast<int32_t>((patch - down * across) * kSide);
  }

  // A bit for each v for which entry (row + u, col + v) is stored.
  BLOCKCRS_HOST_DEVICE int Stored(int u) const {
    if (u >= block.height - row) return 0;
    if (block.only_diagonal) return 1 << u;
    return (1 << std::clamp(block.EndCol(row + u) - col, 0, kSide)) - 1;
  }

  // Calls f(u, v, position) for each entry (row + u, col + v) that is stored.
  template <typename F>
  BLOCKCRS_HOST_DEVICE void ForEachEntry(F f) const {
    for (int u = 0; u < kSide; ++u) {
      const int stored = Stored(u);
      const int64_t position = block.Position(row + u, col);
      for (int v = 0; v < kSide; ++v) {
        if (stored >> v & 1) f(u, v, position + v);
      }
    }
  }

  SumBlock block;
  int32_t index;  // Of the block.
  int64_t patch;
  int32_t segment = 0;
  int32_t row;
  int32_t col;
};

template <int kSide>
struct Patch {
  double at[kSide][kSide];
};

// A matrix to subtract a product from. Block i of the plan, (a, b), has the
// entries of the row-major cell (min(a, b), max(a, b)) at start[i], or zeros if
// that is -1.
struct Minuend {
  const double* values = nullptr;
  const int64_t* start = nullptr;
};

struct SumOutput {
  BLOCKCRS_HOST_DEVICE double WithDiagonal(double product, int64_t col) const {
    return diagonal.empty() ? product : product + diagonal[col] * diagonal[col];
  }

  BLOCKCRS_HOST_DEVICE double Signed(double sum) const {
    return minuend.start != nullptr ? 0 - sum : sum;
  }

  MutableValueSpan values;
  ValueSpan diagonal;
  double* product_diagonal;
  Minuend minuend;
};

// Turns one block's sums into its entries.
class BlockOutput {
 public:
  BLOCKCRS_HOST_DEVICE BlockOutput(const Items& items, const SumOutput& out,
                                   const SumBlock& block, int32_t index)
      : out_(out),
        negated_(out.minuend.start != nullptr),
        first_col_(block.on_diagonal ? items.col_start[block.col_block] : -1) {
    if (!negated_) return;
    if (out.minuend.start[index] < 0) return;
    minuend_ = out.minuend.values + out.minuend.start[index];
    const bool lower = index >= items.first_block[block.col_block];
    down_ = lower ? 1 : block.width;
    across_ = lower ? block.height : 1;
  }

  // Whether every entry is SumOutput::Signed(sum).
  BLOCKCRS_HOST_DEVICE bool is_plain() const {
    return minuend_ == nullptr && first_col_ < 0;
  }
  BLOCKCRS_HOST_DEVICE bool is_identity() const {
    return is_plain() && !negated_;
  }

  BLOCKCRS_HOST_DEVICE double Entry(int32_t i, int32_t j, double sum) const {
    sum = out_.Signed(sum);
    if (minuend_) sum += minuend_[i * down_ + j * across_];
    if (first_col_ < 0 || i != j) return sum;
    if (out_.product_diagonal) out_.product_diagonal[first_col_ + i] = sum;
    return out_.WithDiagonal(sum, first_col_ + i);
  }

 private:
  const SumOutput& out_;
  bool negated_;
  int64_t first_col_;  // If it is on the diagonal.
  const double* minuend_ = nullptr;
  int64_t down_ = 0;
  int64_t across_ = 0;
};

// What one run over the items reads and writes.
struct SumPass {
  // Where a segment's sums wait for those of its block's other segments.
  template <int kSide>
  BLOCKCRS_HOST_DEVICE Patch<kSide>& Partial(int32_t block, int64_t patch,
                                             int32_t segment) const {
    return reinterpret_cast<Patch<kSide>*>(
        partial_sums +
        group_start[items.groups_before[block] + patch])[segment];
  }

  Items items;
  TermReader terms;
  DenseProducts dense;
  SumOutput out;
  double* partial_sums;
  const int64_t* group_start;
};

// A term's slices among the values. Row r of a has a[r × down_a + i × across].
template <typename In>
struct Slices {
  template <bool kColumnMajor>
  BLOCKCRS_HOST_DEVICE static Slices Of(const In* values, const SumBlock& block,
                                        const Term& term) {
    const auto down = [&](int64_t width) {
      return kColumnMajor ? 1 : term.stride > 0 ? term.stride : width;
    };
    return {values + term.source_a,
            values + term.source_b,
            down(block.height),
            down(block.width),
            kColumnMajor ? term.stride : 1,
            term.num_rows};
  }

  const In* a;
  const In* b;
  int64_t down_a;
  int64_t down_b;
  int64_t across;
  int num_rows;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_ITEMS_H_
