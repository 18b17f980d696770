#include <utility>

#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/step/track_tile.cuh"
#include "blockcrs/kernels/step/tracks.h"

namespace blockcrs::internal {
namespace {

// So that every count of a plan, and its partial sums, stay within 32 bits.
constexpr int64_t kMostPairs = 2'000'000'000;
static_assert(kLargestTrackBytes / sizeof(ValuePair) < 1 << 16);

// What is counted for each row block. The counts are scanned as one array.
enum Count : uint8_t { kSlices, kESlices, kFCells, kRowPairs, kNumCounts };

struct Totals {
  int64_t of[kNumCounts];
};

// A row block with two E cells counts as too large, and is refused elsewhere.
Totals CountSlices(const Context& context, Pattern p, int32_t num_e,
                   Span<int64_t> before) {
  const int64_t n = p.num_row_blocks;
  ForEach(
      context, "CountSlices", n + 1,
      [=] BLOCKCRS_HOST_DEVICE(int64_t r) {
        if (r == n) {
          before[kNumCounts * n] = 0;
          return;
        }
        const int32_t begin = p.first_cell[r];
        const int32_t end = p.first_cell[r + 1];
        const int64_t slices = begin < end ? (p.Height(r) + int64_t{1}) / 2 : 0;
        const int in_e = begin < end && p.col_block[begin] < num_e;
        const bool unfit = begin + 1 < end && p.col_block[begin + 1] < num_e;
        before[kSlices * n + r] = slices;
        before[kESlices * n + r] = slices * in_e;
        before[kFCells * n + r] = slices * (end - begin - in_e);
        before[kRowPairs * n + r] =
            unfit ? kMostPairs
                  : slices * (p.width_before[end] - p.width_before[begin]);
      },
      10);
  ExclusiveSum(context, before);
  return Fetch<Totals>(context, [=] BLOCKCRS_HOST_DEVICE() {
    Totals found = {};
    for (int k = 0; k < kNumCounts; ++k)
      found.of[k] = before[(k + 1) * n] - before[k * n];
    if (before[kNumCounts * n] == INT64_MAX) found.of[kRowPairs] = kMostPairs;
    return found;
  });
}

void SortSlices(const Context& context, const int64_t* slices_before,
                TrackOrder& order) {
  Tracks& tracks = order.tracks;
  const Pattern p = tracks.p;
  const int32_t count = tracks.num_slices;
  const int32_t num_e = tracks.e.count;
  Buffer<int32_t> row_blocks(context, count);
  int32_t* row_block = row_blocks.data();
  Sorted sorted = SortBy(
      context, count, BitsFor(num_e + int64_t{1}),
      [=] BLOCKCRS_HOST_DEVICE(int32_t s) {
        row_block[s] = FindIntervalNear(slices_before, 0, p.num_row_blocks, s,
                                        static_cast<double>(s) / count);
        return std::min(p.col_block[p.first_cell[row_block[s]]], num_e);
      });
  order.track_of = std::move(sorted.keys);
  order.slices = {context, count};
  const int64_t n = count + int64_t{1};
  order.counts = {context, 3 * n + num_e + 1};
  Slice* slices = order.slices.data();
  int32_t* f_cells = order.counts.data();
  int32_t* e_pairs = f_cells + n;
  int32_t* f_pairs = e_pairs + n;
  int32_t* first_slice = f_pairs + n;
  const int32_t* track_of = order.track_of.data<int32_t>();
  const int32_t* from = sorted.order.data();
  ForEach(
      context, "DescribeSlices", std::max(count, num_e) + int64_t{1},
      [=] BLOCKCRS_HOST_DEVICE(int32_t s) {
        if (s <= num_e) {
          first_slice[s] =
              LowerBoundNear(track_of, 0, count, s, s / (num_e + 1.0));
        }
        if (s == count) f_cells[s] = e_pairs[s] = f_pairs[s] = 0;
        if (s >= count) return;
        const int32_t r = row_block[from[s]];
        const int32_t begin = p.first_cell[r];
        const int32_t f = begin + (track_of[s] < num_e);
        const int32_t end = p.first_cell[r + 1];
        slices[s] = {r, static_cast<int32_t>(2 * (from[s] - slices_before[r]))};
        f_cells[s] = end - f;
        e_pairs[s] =
            static_cast<int32_t>(p.width_before[f] - p.width_before[begin]);
        f_pairs[s] =
            static_cast<int32_t>(p.width_before[end] - p.width_before[f]);
      },
      20);
  for (int32_t* counts : {f_cells, e_pairs, f_pairs})
    ExclusiveSum(context, {counts, n});
  tracks.slices = slices;
  tracks.track_of = track_of;
  tracks.first_slice = first_slice;
  tracks.f_cells_before = f_cells;
  tracks.e_pairs_before = e_pairs;
  tracks.f_pairs_before = f_pairs;
}

// As TrackHeader::PlaceParts has it, if each F cell is a strip.
BLOCKCRS_HOST_DEVICE int64_t BytesBefore(const Tracks& tracks, int32_t unit) {
  const Mark mark = tracks.Before(unit);
  const int64_t cell_bytes = tracks.p.column_major ? 12 : 8;
  const int64_t pairs = int64_t{mark.e_pair} + mark.f_pair;
  return 8 * mark.root_entry + int64_t{40} * mark.track +
         int64_t{21} * mark.slice +
         cell_bytes * std::min(mark.slice, tracks.num_e_slices) +
         (cell_bytes + 16) * mark.f_cell + 16 * pairs +
         (pairs + mark.f_pair) / 4;
}

// Returns their sum, or -1 if a unit is too large or an E block too wide.
int64_t WeighUnits(const Context& context, Tracks tracks, int room,
                   Span<int64_t> before) {
  ForEach(
      context, "WeighTracks", before.size(),
      [=] BLOCKCRS_HOST_DEVICE(int32_t unit) {
        before[unit] = 0;
        if (unit == tracks.num_units) return;
        const int64_t bytes =
            BytesBefore(tracks, unit + 1) - BytesBefore(tracks, unit);
        const bool fits =
            bytes <= kLargestTrackBytes &&
            (unit >= tracks.e.count || tracks.p.Width(unit) <= kWidestTrack);
        before[unit] = !fits          ? INT64_MAX
                       : bytes > room ? kInPlaceCost * bytes
                                      : bytes;
      },
      10);
  ExclusiveSum(context, before);
  const int64_t sum = Read(context, &before[tracks.num_units]);
  return sum == INT64_MAX ? -1 : sum;
}

}  // namespace

std::optional<TrackOrder> TrackOrder::Of(const Layout& layout, Squares e,
                                         int tile_bytes) {
  const Context& context = layout.context;
  const Pattern& p = layout.pattern;
  if (layout.largest_block[1] > kWidestStrip ||
      layout.values.size >> SliceCell::kPositionBits != 0)
    return std::nullopt;
  TrackOrder order = {{p, e}};
  Tracks& tracks = order.tracks;
  {
    Buffer<int64_t> before(context, kNumCounts * int64_t{p.num_row_blocks} + 1);
    const Totals totals = CountSlices(context, p, e.count, before);
    if (totals.of[kRowPairs] >= kMostPairs - layout.sizes.num_cols - e.count)
      return std::nullopt;
    tracks.num_slices = static_cast<int32_t>(totals.of[kSlices]);
    tracks.num_e_slices = static_cast<int32_t>(totals.of[kESlices]);
    tracks.num_f_cells = static_cast<int32_t>(totals.of[kFCells]);
    tracks.num_units = e.count + tracks.num_slices - tracks.num_e_slices;
    SortSlices(context, before.data(), order);
  }
  order.bytes_before = {context, tracks.num_units + 1};
  tracks.bytes_before = order.bytes_before.data();
  tracks.bytes =
      WeighUnits(context, tracks, tile_bytes - TrackHeader::kSlackBytes,
                 order.bytes_before);
  if (tracks.bytes < 0) return std::nullopt;
  return order;
}

}  // namespace blockcrs::internal
