#include "blockcrs/kernels/normal/square_blocks.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

struct Totals {
  int64_t num_cols;
  int64_t num_entries;
};

Buffer<int64_t> ColStarts(const Layout& layout, int32_t begin, int32_t end) {
  Buffer<int64_t> buffer(layout.context, end - begin + 1);
  int64_t* start = buffer.data();
  const IndexSpan all = layout.pattern.col_start;
  ForEach(layout.context, "FindSquares", buffer.size(),
          [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
            start[b] = all[begin + b] - all[begin];
          });
  return buffer;
}

Totals TotalsOf(const Context& context, Squares squares) {
  return Fetch<Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    return Totals{squares.col_start[squares.count],
                  squares.start[squares.count]};
  });
}

void MapColumns(const Context& context, Squares squares, int32_t* block_of) {
  ForEach(context, "MapSquares", squares.count,
          [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
            const int64_t end = squares.col_start[b + 1];
            for (int64_t col = squares.col_start[b]; col < end; ++col)
              block_of[col] = b;
          });
}

}  // namespace

Buffer<int64_t> SquareStarts(const Context& context, const int64_t* col_start,
                             int32_t count) {
  Buffer<int64_t> buffer(context, count + 1);
  int64_t* before = buffer.data();
  ForEach(context, "SizeSquares", count + 1,
          [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
            const int64_t n = b < count ? col_start[b + 1] - col_start[b] : 0;
            before[b] = n * n;
          });
  ExclusiveSum(context, buffer);
  return buffer;
}

SquareBlocks::SquareBlocks(const Layout& layout, int32_t begin, int32_t end)
    : context_(layout.context),
      col_start_(ColStarts(layout, begin, end)),
      start_(SquareStarts(context_, col_start_.data(), end - begin)),
      squares_{end - begin, col_start_.data(), start_.data()} {
  const Totals totals = TotalsOf(context_, squares_);
  num_entries_ = totals.num_entries;
  block_of_ = {context_, totals.num_cols};
  squares_.block_of = block_of_.data();
  MapColumns(context_, squares_, block_of_.data());
}

}  // namespace blockcrs::internal
