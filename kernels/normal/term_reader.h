#ifndef BLOCKCRS_KERNELS_NORMAL_TERM_READER_H_
#define BLOCKCRS_KERNELS_NORMAL_TERM_READER_H_

#include <algorithm>
#include <cstdint>

#include "blockcrs/kernels/normal/plan.h"
#include "blockcrs/kernels/primitives/unroll.h"

namespace blockcrs::internal {

// Where a term's two slices of cells lie among the values.
struct Term {
  int64_t source_a;
  int64_t source_b;
  int64_t stride;  // As in TermList, or 0.
  int num_rows;
};

// Gives the terms of a segment in row order, whether they are listed or not.
// Kernels take it by value.
class TermReader {
 public:
  explicit TermReader(const Terms& terms)
      : listed_(terms.listed),
        columns_(terms.columns.list),
        words_{terms.columns.words.data()},
        first_word_(terms.columns.first_word.data()) {}

  BLOCKCRS_HOST_DEVICE Term Listed(int32_t t) const { return listed_.At(t, t); }

  template <bool kAllListed, typename F>
  BLOCKCRS_HOST_DEVICE void ForEachTerm(const SumBlock& block, int32_t segment,
                                        F f) const {
    if (!kAllListed && block.first_term < 0)
      return Intersect(block, segment, f);
    const int32_t skip = segment << block.segment_bits;
    const int32_t begin = block.first_term + skip;
    const int32_t end =
        begin + std::min(1 << block.segment_bits, block.num_terms - skip);
    BLOCKCRS_KEEP_ROLLED
    for (int32_t t = begin; t < end; ++t) f(Listed(t));
  }

 private:
  struct List {
    explicit List(const TermList& list)
        : source_a(list.source_a.span()),
          source_b(list.source_b.span().empty() ? source_a
                                                : list.source_b.span()),
          b_after_a(list.b_after_a.data()),
          stride(list.stride.span()),
          num_rows(list.num_rows.data()),
          common_rows(list.common_rows) {}

    BLOCKCRS_HOST_DEVICE Term At(int32_t a, int32_t b) const {
      const int64_t first = source_a[a];
      return {first, b_after_a != nullptr ? first + b_after_a[b] : source_b[b],
              stride.empty() ? 0 : stride[a],
              num_rows != nullptr ? num_rows[a] : common_rows};
    }

    IndexSpan source_a;
    IndexSpan source_b;
    const int16_t* b_after_a;
    IndexSpan stride;
    const uint16_t* num_rows;
    int32_t common_rows;
  };

  struct Words {
    BLOCKCRS_HOST_DEVICE int32_t operator[](int32_t i) const {
      return at[i].number;
    }

    const SliceWord* at;
  };

  // A segment is an even share of the shorter bitmap.
  template <typename F>
  BLOCKCRS_HOST_DEVICE void Intersect(const SumBlock& block, int32_t segment,
                                      F f) const {
    const int32_t* a = first_word_ + ~block.first_term;
    const int32_t* b = first_word_ + block.col_block;
    const bool swapped = a[1] - a[0] > b[1] - b[0];
    const int32_t* shorter = swapped ? b : a;
    const int32_t* longer = swapped ? a : b;
    const auto share = [&](int64_t s) {
      return shorter[0] + static_cast<int32_t>(s * (shorter[1] - shorter[0]) /
                                               block.NumSegments());
    };
    int32_t j = longer[0];
    const int32_t j_end = longer[1];
    for (int32_t i = share(segment), end = share(segment + 1);
         i < end && j < j_end; ++i) {
      const SliceWord x = words_.at[i];
      SliceWord y = words_.at[j];
      if (y.number < x.number) {
        j = LowerBoundNear(words_, j + 1, j_end, x.number, 0);
        if (j == j_end) return;
        y = words_.at[j];
      }
      if (y.number > x.number) continue;
      ++j;
      for (uint64_t both = x.bits & y.bits; both != 0; both &= both - 1) {
        const uint64_t below = ~both & (both - 1);
        const int32_t s = x.first_term + CountBits(x.bits & below);
        const int32_t t = y.first_term + CountBits(y.bits & below);
        f(columns_.At(swapped ? t : s, swapped ? s : t));
      }
    }
  }

  List listed_;
  List columns_;
  Words words_;
  const int32_t* first_word_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_TERM_READER_H_
