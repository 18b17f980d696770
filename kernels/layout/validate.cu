#include <algorithm>
#include <atomic>
#include <bit>
#include <string>
#include <utility>

#include "blockcrs/kernels/layout/repeats.cuh"
#include "blockcrs/kernels/layout/validate.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

// Leaves room to add counts of blocks and cells to a count of values.
constexpr int64_t kMaxValues = INT64_MAX / 2;

// In the order of blame: a fault can cause those below it.
enum class Fault : uint8_t {
  kRowSize,      // At a row block.
  kColSize,      // At a column block.
  kFirstOffset,  // At a row block, like the next two.
  kOffsetsDecrease,
  kLastOffset,
  kColBlockRange,  // At a cell, like all the rest.
  kPositionRange,
  kRepeatedColBlock,
  kOverlap,
};

// What the passes tell the host.
struct Findings {
  static constexpr Atomic64 kNoFault = ~Atomic64{0};

  BLOCKCRS_HOST_DEVICE void Report(Fault kind, int64_t index) {
    LowerTo(&fault, Atomic64{static_cast<uint8_t>(kind)} << 32 | index);
  }

  int PositionBits(bool packed) const {
    return packed ? BitsFor(sizes.num_nonzeros)
                  : 64 - static_cast<int>(position_zeros);
  }

  Atomic64 fault = kNoFault;
  bool rearrange = false;  // Some cell is empty, or out of order in its row.
  bool shuffled = false;   // Positions do not simply ascend.
  uint32_t position_zeros = 63;  // The fewest leading zeros of any position.
  bool mixed_heights = false;
  bool interleaved = false;  // Some cell is not whole rows of CRS.
  bool steps_back = false;   // Some cell is left of the one before it.
  int32_t largest[2] = {};   // Of a row block and of a column block.
  int32_t most_e_blocks = INT32_MAX;
  int64_t first_position = 0;
  RepeatList repeats;
  CrsSizes sizes;
  ValueExtent values;
};

BLOCKCRS_HOST_DEVICE uint32_t LeadingZeros(int64_t number) {
#ifdef __CUDA_ARCH__
  return __clzll(number | 1);
#else
  return std::countl_zero(static_cast<uint64_t>(number | 1));
#endif
}

BLOCKCRS_HOST_DEVICE bool IsSize(int64_t size) {
  return size >= 0 && size <= INT32_MAX;
}

// A size that is at fault counts as 0, so that no sum or product overflows.
BLOCKCRS_HOST_DEVICE int64_t Usable(int64_t size) {
  return IsSize(size) ? size : 0;
}

struct Culprit {
  int64_t number;  // The size, offset, column block or position at fault.
  int32_t row_block;
};

InvalidLayout Explain(const Context& context, RawLayout raw, Atomic64 fault) {
  const auto kind = static_cast<Fault>(fault >> 32);
  const auto i = static_cast<int32_t>(fault);
  const auto culprit = Fetch<Culprit>(context, [=] BLOCKCRS_HOST_DEVICE() {
    if (kind == Fault::kRowSize) return Culprit{raw.row_size[i], i};
    if (kind == Fault::kColSize) return Culprit{raw.col_size[i], i};
    if (kind == Fault::kFirstOffset) return Culprit{raw.first_cell[0], i};
    if (kind <= Fault::kLastOffset) return Culprit{raw.first_cell[i + 1], i};
    const bool position =
        kind == Fault::kPositionRange || kind == Fault::kOverlap;
    return Culprit{position ? raw.position[i] : raw.col_block[i],
                   FindInterval(raw.first_cell, 0, raw.num_row_blocks, i)};
  });
  const int base = -raw.col_block.shift;
  const bool is_size = kind <= Fault::kColSize;
  const std::string number = std::to_string(static_cast<int64_t>(
      static_cast<uint64_t>(culprit.number) + (is_size ? 0 : base)));
  std::string bad_size = culprit.number < 0
                             ? "negative size " + number
                             : "size " + number + " is not below 2^31";
  const std::string from = base == 0 ? "" : ", counted from 1";
  const auto problem = [&]() -> std::string {
    switch (kind) {
      case Fault::kRowSize:
        return bad_size;
      case Fault::kColSize:
        return "column block " + std::to_string(i) + ": " + bad_size;
      case Fault::kFirstOffset:
        return "first_cell starts at " + number + ", not " +
               std::to_string(base);
      case Fault::kOffsetsDecrease:
        return "first_cell decreases to " + number;
      case Fault::kLastOffset:
        return "first_cell ends at " + number + ", but there are " +
               std::to_string(raw.num_cells) + " cells" + from;
      case Fault::kColBlockRange:
        return "column block " + number + " is out of range: there are " +
               std::to_string(raw.num_col_blocks) + from;
      case Fault::kPositionRange:
        return "position " + number + " is out of range";
      case Fault::kRepeatedColBlock:
        return "column block " + number + " appears twice in the row";
      case Fault::kOverlap:
        break;
    }
    return "its values, at position " + number + ", overlap another cell's";
  };
  return InvalidLayout(
      kind == Fault::kColSize ? InvalidLayout::kNone : culprit.row_block,
      kind < Fault::kColBlockRange ? InvalidLayout::kNone : i, problem());
}

// Waits for the passes so far, and throws if they found a fault.
Findings Collect(const Context& context, const RawLayout& raw,
                 const Findings* findings) {
  const Findings found = Read(context, findings);
  if (found.fault != Findings::kNoFault) {
    throw Explain(context, raw, found.fault);
  }
  return found;
}

// Returns the row blocks' starts followed by the column blocks', each with a
// total at the end, and the latter counting on from the former.
Buffer<int64_t> CheckBlocks(const Context& context, RawLayout raw,
                            Findings* findings) {
  const int64_t rows = raw.num_row_blocks;
  const int64_t cols = raw.num_col_blocks;
  Buffer<int64_t> starts(context, rows + cols + 2);
  int64_t* sizes = starts.data();
  ForEach(context, "CheckBlocks", starts.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            int64_t size = 0;
            if (i < rows) {
              size = raw.row_size[i];
              if (!IsSize(size)) findings->Report(Fault::kRowSize, i);
              if (size != raw.row_size[0]) Raise(&findings->mixed_heights);
              const int64_t begin = raw.first_cell[i];
              const int64_t end = raw.first_cell[i + 1];
              if (i == 0 && begin != 0)
                findings->Report(Fault::kFirstOffset, i);
              if (end < begin) findings->Report(Fault::kOffsetsDecrease, i);
              if (i == rows - 1 && end != raw.num_cells) {
                findings->Report(Fault::kLastOffset, i);
              }
            } else if (i == 0) {
              if (!raw.first_cell.numbers.empty() && raw.first_cell[0] != 0)
                findings->Report(Fault::kFirstOffset, 0);
            } else if (const int64_t c = i - rows - 1; c >= 0 && c < cols) {
              size = raw.col_size[c];
              if (!IsSize(size)) findings->Report(Fault::kColSize, c);
            }
            sizes[i] = size = Usable(size);
            RaiseTo(&findings->largest[i >= rows], static_cast<int32_t>(size));
          });
  ExclusiveSum(context, starts);
  return starts;
}

// Finds each cell's row block, and returns the number of values before each
// cell, were they packed. Stays in bounds whatever CheckBlocks found.
Buffer<int64_t> CheckCells(const Context& context, RawLayout raw,
                           int32_t* row_block, Findings* findings) {
  Buffer<int64_t> packed(context, raw.num_cells + 1);
  int64_t* areas = packed.data();
  ForEach(
      context, "CheckCells", packed.size(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t c) {
        areas[c] = 0;
        if (c == raw.num_cells) return;
        const int32_t r =
            FindIntervalNear(raw.first_cell, 0, raw.num_row_blocks, c,
                             static_cast<double>(c) / raw.num_cells);
        row_block[c] = r;
        const int64_t block = raw.col_block[c];
        if (block < 0 || block >= raw.num_col_blocks) {
          return findings->Report(Fault::kColBlockRange, c);
        }
        const int64_t height = Usable(raw.row_size[r]);
        const int64_t width = Usable(raw.col_size[block]);
        const int64_t area = areas[c] = height * width;
        const int64_t before = c > 0 ? raw.col_block[c - 1] : -1;
        const bool follows = c > raw.first_cell[r];
        if (area == 0 || (follows && before >= block))
          Raise(&findings->rearrange);
        if (before > block) Raise(&findings->steps_back);
        if (height > 1 && (follows || (raw.column_major && width > 1)))
          Raise(&findings->interleaved);
        if (raw.packed) return;
        const int64_t position = raw.position[c];
        if (position < 0 || position > kMaxValues - area) {
          return findings->Report(Fault::kPositionRange, c);
        }
        LowerTo(&findings->position_zeros, LeadingZeros(position));
        if (c + 1 < raw.num_cells && raw.position[c + 1] < position + area) {
          Raise(&findings->shuffled);
        }
      });
  ExclusiveSum(context, packed);
  return packed;
}

void CountAll(const Context& context, RawLayout raw, const int64_t* starts,
              const int64_t* packed, Findings* findings) {
  ForEach(context, "CountAll", 1, [=] BLOCKCRS_HOST_DEVICE(int64_t) {
    const int64_t* cols = starts + raw.num_row_blocks + 1;
    findings->sizes = {cols[0], cols[raw.num_col_blocks] - cols[0],
                       packed[raw.num_cells]};
  });
}

// Lists the caller's numbers of the cells that are not empty, in a Pattern's
// order. Returns how many come before each place in the order of all.
Buffer<int32_t> Rearrange(Layout& layout, RawLayout raw,
                          const int32_t* row_block, const int64_t* packed,
                          Findings* findings) {
  const Context& context = layout.context;
  const int64_t count = raw.num_cells;
  const int col_bits = BitsFor(raw.num_col_blocks);
  const int bits = BitsFor(raw.num_row_blocks) + col_bits;
  const Sorted sorted =
      SortBy(context, count, bits, [=] BLOCKCRS_HOST_DEVICE(int64_t c) {
        return int64_t{row_block[c]} << col_bits | raw.col_block[c];
      });
  const IndexSpan keys = sorted.keys.span();
  const int32_t* order = sorted.order.data();

  Buffer<int32_t> kept_before(context, count + 1);
  int32_t* kept = kept_before.data();
  ForEach(context, "CheckRepeats", count + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            kept[i] = i < count && packed[order[i] + 1] > packed[order[i]];
            if (i > 0 && i < count && keys[i - 1] == keys[i]) {
              findings->Report(Fault::kRepeatedColBlock, order[i]);
            }
          });
  ExclusiveSum(context, kept_before);
  Collect(context, raw, findings);

  layout.caller_cell = {context, Read(context, kept + count)};
  int32_t* caller_cell = layout.caller_cell.data();
  ForEach(context, "DropEmptyCells", count,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            if (kept[i + 1] > kept[i]) caller_cell[kept[i]] = order[i];
          });
  return kept_before;
}

// What the checks have worked out. Without `kept_before`, the cells stay as
// they are.
struct Checked {
  const int64_t* starts;
  const int64_t* packed;
  const int32_t* kept_before;
};

// Writes the pattern.
void Keep(Layout& layout, RawLayout raw, Checked in,
          Buffer<int32_t> raw_row_blocks, bool wide) {
  const Context& context = layout.context;
  const bool rearranged = in.kept_before != nullptr;
  const int64_t rows = raw.num_row_blocks + 1;
  const int64_t cols = raw.num_col_blocks + 1;
  const int64_t count = rearranged ? layout.caller_cell.size() : raw.num_cells;
  const int32_t* raw_row_block = raw_row_blocks.data();
  layout.row_start = {context, rows, IsWide(layout.sizes.num_rows)};
  layout.col_start = {context, cols, IsWide(layout.sizes.num_cols)};
  layout.nonzeros_before = {context, rows, IsWide(layout.sizes.num_nonzeros)};
  layout.row_block =
      rearranged ? Buffer<int32_t>(context, count) : std::move(raw_row_blocks);
  layout.col_block = {context, count};
  layout.position = {context, count, wide};
  const MutableIndexSpan row_start = layout.row_start.span();
  const MutableIndexSpan col_start = layout.col_start.span();
  const MutableIndexSpan nonzeros_before = layout.nonzeros_before.span();
  const int32_t* caller_cell = layout.caller_cell.data();
  int32_t* row_block = layout.row_block.data();
  int32_t* col_block = layout.col_block.data();
  const MutableIndexSpan position = layout.position.span();
  layout.pattern = {raw.num_row_blocks, raw.num_col_blocks, 0,
                    raw.column_major,   row_start,          col_start};
  const DerivedArrays out = layout.MakeRoom();
  // Where it is not 0, the values before a cell give the widths before it.
  const int64_t height = rearranged ? 0 : layout.common_height;
  ForEach(
      context, "KeepLayout", std::max({rows, cols, count + 1}),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const int64_t* columns = in.starts + rows;
        if (i < rows) {
          const int64_t first =
              raw.first_cell.numbers.empty() ? 0 : raw.first_cell[i];
          row_start.Set(i, in.starts[i]);
          nonzeros_before.Set(i, in.packed[first]);
          out.first_cell[i] =
              rearranged ? in.kept_before[first] : static_cast<int32_t>(first);
        }
        if (i < cols) col_start.Set(i, columns[i] - columns[0]);
        if (i == count)
          out.width_before.Set(i, height > 0 ? in.packed[i] / height : 0);
        if (i >= count) return;
        const int64_t c = rearranged ? caller_cell[i] : i;
        const int64_t block = raw.col_block[c];
        if (rearranged) row_block[i] = raw_row_block[c];
        col_block[i] = static_cast<int32_t>(block);
        position.Set(i, raw.packed ? in.packed[c] : raw.position[c]);
        out.first_column.Set(i, columns[block] - columns[0]);
        out.width_before.Set(i, height > 0
                                    ? in.packed[i] / height
                                    : columns[block + 1] - columns[block]);
      },
      8);
  if (height == 0) ExclusiveSum(context, out.width_before);
}

// Visits the row blocks, for their shapes, and the cells by position, to find
// overlaps and the end of the values.
void CheckPattern(const Layout& layout, int bits, Findings* findings) {
  const Context& context = layout.context;
  const Pattern p = layout.pattern;
  const bool ascending = layout.ascending;
  const Sorted sorted = ascending ? Sorted()
                                  : SortBy(context, p.num_cells, bits,
                                           [=] BLOCKCRS_HOST_DEVICE(int64_t c) {
                                             return p.position[c];
                                           });
  const IndexSpan position =
      ascending ? p.position : IndexSpan(sorted.keys.span());
  const int32_t* order = sorted.order.data();
  const int64_t first = ascending ? std::max(p.num_cells - 1, 0) : 0;
  ForEach(
      context, "CheckPattern",
      std::max<int64_t>(p.num_row_blocks, p.num_cells - first),
      [=] BLOCKCRS_HOST_DEVICE(int32_t n) {
        if (n < p.num_row_blocks) {
          findings->repeats.Visit(p, n);
          if (p.NumCells(n) > 1)
            LowerTo(&findings->most_e_blocks, p.col_block[p.first_cell[n] + 1]);
        }
        const int64_t i = first + n;
        if (i >= p.num_cells) return;
        const auto c = static_cast<int32_t>(ascending ? i : order[i]);
        const int64_t end = position[i] + int64_t{p.Height(p.row_block[c])} *
                                              p.Width(p.col_block[c]);
        if (i + 1 == p.num_cells) {
          findings->values = {end, p.row_block[c], p.CallerCell(c)};
          findings->first_position = position[0];
        } else if (end > position[i + 1]) {
          findings->Report(Fault::kOverlap, p.CallerCell(order[i + 1]));
        }
      },
      8);
}

// Saves the whole matrix, and mostly its transpose, a pass and a wait.
void NoteSurveys(const Layout& layout, const Findings& found) {
  if (found.rearrange) return;
  const Pattern& p = layout.pattern;
  const bool scattered =
      found.shuffled ||
      found.values.size - found.first_position != found.sizes.num_nonzeros;
  layout.SurveyOnce({0, p.num_col_blocks, 0}, [&] {
    return Survey{found.sizes, found.first_position, p.num_cells, scattered,
                  scattered || found.interleaved};
  });
  if (found.shuffled || !found.steps_back) return;
  layout.SurveyOnce({0, p.num_col_blocks, 1}, [&] {
    return Survey{found.sizes.Transposed(), 0, p.num_cells, true, true};
  });
}

}  // namespace

std::shared_ptr<const Layout> Validate(const Context& context,
                                       const RawLayout& raw) {
  // Two shared libraries with a copy of this one each count apart.
  static std::atomic<uint64_t> last_id = reinterpret_cast<uintptr_t>(&last_id)
                                         << 16;
  Buffer<Findings> buffer = MakeOne<Findings>(
      context, [] BLOCKCRS_HOST_DEVICE() { return Findings{}; });
  Findings* findings = buffer.data();
  const auto result = std::make_shared<Layout>(context);
  Layout& layout = *result;
  Findings found;
  {
    Buffer<int32_t> row_block(context, raw.num_cells);
    const Buffer<int64_t> starts = CheckBlocks(context, raw, findings);
    const Buffer<int64_t> packed =
        CheckCells(context, raw, row_block.data(), findings);
    CountAll(context, raw, starts.data(), packed.data(), findings);
    found = Collect(context, raw, findings);
    if (found.sizes.num_nonzeros > kMaxValues) {
      throw Overflow(
          "the layout has 2^62 non-zeros or more, too many even for "
          "int64_t indices");
    }
    layout.sizes = found.sizes;
    if (raw.num_row_blocks > 0 && !found.mixed_heights) {
      layout.common_height =
          static_cast<int32_t>(found.sizes.num_rows / raw.num_row_blocks);
    }
    std::copy_n(found.largest, 2, layout.largest_block);
    layout.ascending = !found.rearrange && !found.shuffled;
    const Buffer<int32_t> kept_before =
        found.rearrange
            ? Rearrange(layout, raw, row_block.data(), packed.data(), findings)
            : Buffer<int32_t>();
    Keep(layout, raw, {starts.data(), packed.data(), kept_before.data()},
         std::move(row_block), found.PositionBits(raw.packed) > 31);
  }
  CheckPattern(layout, found.PositionBits(raw.packed), findings);
  found = Collect(context, raw, findings);
  layout.values = found.values;
  layout.most_e_blocks = found.most_e_blocks;
  layout.repeats = found.repeats.InOrder(raw.num_row_blocks);
  NoteSurveys(layout, found);
  layout.num_caller_cells = raw.num_cells;
  layout.id = ++last_id;
  return result;
}

}  // namespace blockcrs::internal
