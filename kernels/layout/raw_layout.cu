#include <algorithm>
#include <cstddef>
#include <new>
#include <numeric>
#include <string>

#include "blockcrs/context/for_each.cuh"
#include "blockcrs/context/reach.h"
#include "blockcrs/context/staging.h"
#include "blockcrs/kernels/layout/raw_layout.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/sparse/types/errors.h"

namespace blockcrs::internal {
namespace {

int32_t CheckedCount(int64_t count, const char* what) {
  if (count < 0)
    throw InvalidArgument(std::string("a negative count of ") + what);
  CheckBelowLimit(count, what);
  return static_cast<int32_t>(count);
}

template <typename T>
T* AddArray(const Context& context, int64_t size, UploadedLayout& owner) {
  owner.copies.emplace_back(context, size * int64_t{sizeof(T)});
  return reinterpret_cast<T*>(owner.copies.back().data());
}

// `array` itself if the context works in that memory, or else a copy.
Field Bring(const Context& context, IndexSpan array, UploadedLayout& owner) {
  if (array.empty()) return {};
  if (array.data() == nullptr) throw InvalidArgument("a layout array is null");
  if (ReachOf(context, array.data()) == Reach::kOwn) return {array};
  return {array.Visit([&](auto* data) {
    using T = std::decay_t<decltype(*data)>;
    const Span copy(AddArray<T>(context, array.size(), owner), array.size());
    const DeviceGuard guard(context.device());
    if (!context.is_cuda() || Locate(data).kind != MemoryKind::kPageable) {
      Copy(context, Span(data, array.size()), copy);
    } else if (context.staging().UploadPageable(data, copy.size_bytes(),
                                                copy.data()) &&
               !owner.in_flight) {
      owner.in_flight.reset(new Context(context));
    }
    return IndexSpan(copy);
  })};
}

// A new array in the context's memory, produced by the host's threads.
char* Produce(const Context& context, int64_t count, const HostSource& source,
              UploadedLayout& owner) {
  const auto bytes = static_cast<int64_t>(source.element_bytes);
  char* array = AddArray<char>(context, count * bytes, owner);
  if (context.is_cuda()) {
    context.staging().Upload(source, 0, count, array);
  } else {
    ParallelFor(context.num_threads(), count, source.element_cost,
                [&](int64_t begin, int64_t end) {
                  source.fill(begin, end, array + begin * bytes);
                });
  }
  return array;
}

// The member at `offset` of each of `count` records.
template <typename T>
Field Member(const char* records, int64_t count, size_t record_bytes,
             size_t offset) {
  if (count == 0) return {};
  return {{reinterpret_cast<const T*>(records + offset), count},
          static_cast<int>(record_bytes / sizeof(T))};
}

Field FirstCells(const Context& context, Field num_cells, int32_t num_rows,
                 UploadedLayout& owner) {
  const Span first(AddArray<int32_t>(context, num_rows + 1, owner),
                   num_rows + 1);
  ForEach(context, "CountCells", first.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t r) {
            first[r] = r < num_rows ? static_cast<int32_t>(num_cells[r]) : 0;
          });
  ExclusiveSum(context, first);
  return {first};
}

}  // namespace

void UploadedLayout::Await::operator()(Context* context) const {
  const std::unique_ptr<Context> owned(context);
  const DeviceGuard guard(context->device(), std::nothrow);
  Clear(cudaStreamSynchronize(context->stream()));
}

void CheckLength(const char* name, int64_t length, int64_t expected) {
  if (length == expected) return;
  throw InvalidLayout(InvalidLayout::kNone, InvalidLayout::kNone,
                      std::string(name) + " has " + std::to_string(length) +
                          " entries, not " + std::to_string(expected));
}

UploadedLayout Upload(const Context& context, const LayoutArrays& arrays) {
  UploadedLayout result;
  RawLayout& raw = result.raw;
  raw.num_row_blocks =
      CheckedCount(arrays.row_block_sizes.size(), "row blocks");
  raw.num_col_blocks =
      CheckedCount(arrays.col_block_sizes.size(), "column blocks");
  raw.num_cells = CheckedCount(arrays.cell_col_blocks.size(), "cells");
  raw.packed = arrays.cell_positions.empty();
  raw.column_major = arrays.cell_order == CellOrder::kColumnMajor;
  if (raw.num_row_blocks == 0) CheckLength("cell_col_blocks", raw.num_cells, 0);
  if (raw.num_row_blocks > 0 || !arrays.first_cell.empty()) {
    CheckLength("first_cell", arrays.first_cell.size(), raw.num_row_blocks + 1);
  }
  if (!raw.packed) {
    CheckLength("cell_positions", arrays.cell_positions.size(), raw.num_cells);
  }
  raw.row_size = Bring(context, arrays.row_block_sizes, result);
  raw.col_size = Bring(context, arrays.col_block_sizes, result);
  raw.first_cell = Bring(context, arrays.first_cell, result);
  raw.col_block = Bring(context, arrays.cell_col_blocks, result);
  raw.position = Bring(context, arrays.cell_positions, result);
  return result;
}

UploadedLayout Upload(const Context& context, const BsrArrays& arrays) {
  if (arrays.base != 0 && arrays.base != 1) {
    throw InvalidArgument("the base is " + std::to_string(arrays.base) +
                          ", not 0 or 1");
  }
  UploadedLayout result;
  RawLayout& raw = result.raw;
  raw.num_row_blocks = CheckedCount(
      std::max<int64_t>(arrays.row_offsets.size() - 1, 0), "row blocks");
  raw.num_col_blocks = CheckedCount(arrays.num_col_blocks, "column blocks");
  raw.num_cells = CheckedCount(arrays.col_blocks.size(), "cells");
  raw.column_major = arrays.cell.order == CellOrder::kColumnMajor;
  if (raw.num_row_blocks == 0) CheckLength("col_blocks", raw.num_cells, 0);
  raw.row_size.shift = arrays.cell.rows;
  raw.col_size.shift = arrays.cell.cols;
  raw.first_cell = Bring(context, arrays.row_offsets, result);
  raw.col_block = Bring(context, arrays.col_blocks, result);
  raw.first_cell.shift = raw.col_block.shift = -arrays.base;
  return result;
}

// Two passes over the caller's rows, each straight into the staging buffers.
// The first also counts cells by groups of rows, so that in the second a thread
// can start at any cell.
UploadedLayout Upload(const Context& context, IndexSpan col_block_sizes,
                      const NestedRows& rows, CellOrder cell_order) {
  constexpr int64_t kGroup = 64;
  constexpr Nanoseconds kCost = 4;  // Of a row block, or a cell.
  UploadedLayout result;
  RawLayout& raw = result.raw;
  raw.num_row_blocks = CheckedCount(rows.num_row_blocks, "row blocks");
  raw.num_col_blocks = CheckedCount(col_block_sizes.size(), "column blocks");
  raw.column_major = cell_order == CellOrder::kColumnMajor;
  raw.col_size = Bring(context, col_block_sizes, result);

  const auto num_groups =
      static_cast<int32_t>(CeilDiv(rows.num_row_blocks, kGroup));
  std::vector<int64_t> group_start(num_groups + 1);
  const auto read_rows = [&](int64_t begin, int64_t end, void* records) {
    auto* out = static_cast<RowBlock*>(records);
    rows.read_rows(static_cast<int32_t>(begin), static_cast<int32_t>(end), out);
    for (int64_t r = begin; r < end;) {
      const int64_t group = r / kGroup;
      int64_t count = 0;
      for (; r < std::min(end, (group + 1) * kGroup); ++r, ++out) {
        if (out->num_cells < 0) {
          throw InvalidLayout(r, InvalidLayout::kNone,
                              "a negative number of cells");
        }
        count += out->num_cells;
      }
      __atomic_fetch_add(&group_start[group + 1], count, __ATOMIC_RELAXED);
    }
  };
  const char* row_blocks =
      Produce(context, raw.num_row_blocks, {sizeof(RowBlock), kCost, read_rows},
              result);
  std::partial_sum(group_start.begin(), group_start.end(), group_start.begin());
  raw.num_cells = CheckedCount(group_start.back(), "cells");
  raw.row_size = Member<int32_t>(row_blocks, raw.num_row_blocks,
                                 sizeof(RowBlock), offsetof(RowBlock, size));
  raw.first_cell = FirstCells(
      context,
      Member<int32_t>(row_blocks, raw.num_row_blocks, sizeof(RowBlock),
                      offsetof(RowBlock, num_cells)),
      raw.num_row_blocks, result);

  const auto read_cells = [&](int64_t begin, int64_t end, void* records) {
    const int32_t group =
        FindInterval(group_start.data(), 0, num_groups, begin);
    if (!rows.read_cells(group * kGroup, begin - group_start[group],
                         end - begin, records)) {
      throw InvalidArgument("the rows changed while they were being read");
    }
  };
  const size_t bytes = rows.cell_bytes;
  const char* cells =
      Produce(context, raw.num_cells, {bytes, kCost, read_cells}, result);
  raw.col_block = Member<int32_t>(cells, raw.num_cells, bytes, 0);
  raw.packed = bytes == sizeof(int32_t);
  if (bytes == sizeof(Cell<int32_t>)) {
    raw.position = Member<int32_t>(cells, raw.num_cells, bytes,
                                   offsetof(Cell<int32_t>, position));
  } else if (bytes == sizeof(Cell<int64_t>)) {
    raw.position = Member<int64_t>(cells, raw.num_cells, bytes,
                                   offsetof(Cell<int64_t>, position));
  }
  return result;
}

}  // namespace blockcrs::internal
