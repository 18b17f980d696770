#include <algorithm>
#include <string>
#include <utility>

#include "blockcrs/kernels/formats/assembly.h"
#include "blockcrs/kernels/layout/raw_layout.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/search.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/tuning.h"
#include "blockcrs/sparse/types/errors.h"

namespace blockcrs::internal {
namespace {

void CheckRanges(const Context& context, BlockCoordinates in) {
  const auto count = static_cast<int32_t>(in.cell_row_blocks.size());
  const int64_t rows = in.row_block_sizes.size();
  const int64_t cols = in.col_block_sizes.size();
  const int64_t c = FindFirst(
      context, "CheckCoordinates", count, [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const int64_t row = in.cell_row_blocks[i];
        const int64_t col = in.cell_col_blocks[i];
        return row < 0 || row >= rows || col < 0 || col >= cols;
      });
  if (c == count) return;
  const auto at_fault = [&](IndexSpan blocks) {
    return blocks.Visit(
        [&](const auto* data) { return int64_t{Read(context, data + c)}; });
  };
  const auto problem = [](const char* axis, int64_t block, int64_t limit) {
    return axis + std::to_string(block) + " is out of range: there are " +
           std::to_string(limit);
  };
  const int64_t row = at_fault(in.cell_row_blocks);
  if (row < 0 || row >= rows) {
    throw InvalidLayout(InvalidLayout::kNone, c,
                        problem("row block ", row, rows));
  }
  throw InvalidLayout(
      row, c, problem("column block ", at_fault(in.cell_col_blocks), cols));
}

void FindGroups(const Context& context, BlockCoordinates in, Groups& groups) {
  const auto count = static_cast<int32_t>(in.cell_row_blocks.size());
  const int64_t rows = in.row_block_sizes.size();
  const int col_bits = BitsFor(in.col_block_sizes.size());
  Sorted sorted =
      SortBy(context, count, BitsFor(rows) + col_bits,
             [=] BLOCKCRS_HOST_DEVICE(int64_t c) {
               return in.cell_row_blocks[c] << col_bits | in.cell_col_blocks[c];
             });
  const IndexSpan keys = sorted.keys.span();
  Buffer<int32_t> buffer(context, count + 1);
  int32_t* before = buffer.data();
  ForEach(context, "FlagGroups", count + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            before[i] = i < count && (i == 0 || keys[i] != keys[i - 1]);
          });
  ExclusiveSum(context, buffer);

  const int32_t num_groups = Read(context, before + count);
  groups.order = std::move(sorted.order);
  groups.first = {context, num_groups + 1};
  groups.first_cell = {context, rows + 1};
  groups.col_block = {context, num_groups};
  int32_t* first = groups.first.data();
  int32_t* first_cell = groups.first_cell.data();
  int32_t* col_block = groups.col_block.data();
  ForEach(context, "ListGroups", std::max<int64_t>(count, rows) + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            if (i <= rows)
              first_cell[i] = before[LowerBound(keys, 0, count, i << col_bits)];
            if (i == count) first[num_groups] = count;
            if (i >= count || before[i + 1] == before[i]) return;
            first[before[i]] = static_cast<int32_t>(i);
            col_block[before[i]] =
                static_cast<int32_t>(keys[i] & ((int64_t{1} << col_bits) - 1));
          });
}

// Where each of the caller's cells starts, and then the number of values.
Buffer<int64_t> Positions(const Context& context, BlockCoordinates in) {
  const int64_t count = in.cell_row_blocks.size();
  Buffer<int64_t> buffer(context, count + 1);
  int64_t* area = buffer.data();
  ForEach(
      context, "MeasureCells", count + 1, [=] BLOCKCRS_HOST_DEVICE(int64_t c) {
        area[c] = c == count ? 0
                             : in.row_block_sizes[in.cell_row_blocks[c]] *
                                   in.col_block_sizes[in.cell_col_blocks[c]];
      });
  ExclusiveSum(context, buffer);
  return buffer;
}

Buffer<int64_t> Sources(const Context& context, const int64_t* position,
                        Span<const int32_t> order) {
  Buffer<int64_t> buffer(context, order.size());
  int64_t* source = buffer.data();
  ForEach(
      context, "FindSources", order.size(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) { source[i] = position[order[i]]; });
  return buffer;
}

// The number of pieces before each group, whose terms start at first_term.
Buffer<int32_t> CountPieces(const Context& context,
                            Span<const int32_t> first_term) {
  Buffer<int32_t> buffer(context, first_term.size());
  const Span<int32_t> pieces = buffer;
  ForEach(context, "CountPieces", pieces.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t g) {
            const int64_t terms =
                g + 1 < pieces.size() ? first_term[g + 1] - first_term[g] : 0;
            pieces[g] =
                static_cast<int32_t>(CeilDiv<int64_t>(terms, kAssemblyTerms));
          });
  ExclusiveSum(context, buffer);
  return buffer;
}

Assembly::Round PlanRound(const Context& context, const Groups& groups,
                          const int64_t* position, const int32_t* first_term,
                          const int32_t* pieces_before) {
  const auto num_groups = static_cast<int32_t>(groups.col_block.size());
  const int32_t count = Read(context, pieces_before + num_groups);
  Assembly::Round round = {{context, count + 1}, {context, count + 1}};
  const int32_t* order = groups.order.data();
  const int32_t* first = groups.first.data();
  int32_t* terms = round.first_term.data();
  int64_t* area = round.start.data();
  ForEach(
      context, "ListPieces", count + 1,
      [=] BLOCKCRS_HOST_DEVICE(int32_t p) {
        const int32_t g = FindInterval(pieces_before, 0, num_groups + 1, p);
        terms[p] = first_term[g] + (p - pieces_before[g]) * kAssemblyTerms;
        area[p] = p == count ? 0
                             : position[order[first[g]] + 1] -
                                   position[order[first[g]]];
      },
      30);
  ExclusiveSum(context, round.start);
  round.size = Read(context, area + count);
  return round;
}

void RunRound(const Context& context, const Assembly::Round& round,
              const int64_t* source, ValueSpan in, MutableValueSpan out) {
  const int32_t* first_term = round.first_term.data();
  const Span<const int64_t> start = round.start;
  const int64_t size = round.size;
  // The CPU finds its piece once for many values.
  const int64_t batch = context.is_cuda() ? 1 : 256;
  ForEach(
      context, "Assemble", CeilDiv(size, batch),
      [=] BLOCKCRS_HOST_DEVICE(int64_t item) {
        int64_t v = item * batch;
        int32_t p =
            FindIntervalNear(start, 0, static_cast<int32_t>(start.size()), v,
                             static_cast<double>(v) / size);
        for (const int64_t end = std::min(v + batch, size); v < end; ++v) {
          while (start[p + 1] <= v) ++p;
          const int64_t k = v - start[p];
          double sum = in[source[first_term[p]] + k];
          for (int32_t t = first_term[p] + 1; t < first_term[p + 1]; ++t)
            sum += in[source[t] + k];
          out.Set(v, sum);
        }
      },
      2.0 * batch * in.size() / std::max<int64_t>(size, 1));
}

}  // namespace

Groups::Groups(const Context& context, const BlockCoordinates& coordinates) {
  CheckBelowLimit(coordinates.row_block_sizes.size(), "row blocks");
  CheckBelowLimit(coordinates.col_block_sizes.size(), "column blocks");
  CheckBelowLimit(coordinates.cell_row_blocks.size(), "cells");
  CheckLength("cell_col_blocks", coordinates.cell_col_blocks.size(),
              coordinates.cell_row_blocks.size());
  CheckRanges(context, coordinates);
  FindGroups(context, coordinates, *this);
}

Assembly::Assembly(const Context& context, const BlockCoordinates& coordinates,
                   const Groups& groups)
    : context_(context) {
  const Buffer<int64_t> position = Positions(context, coordinates);
  num_values_ = Read(context, position.data() + groups.order.size());
  if (num_values_ == INT64_MAX)
    throw Overflow("the cells have 2^63 values or more");
  source_ = Sources(context, position.data(), groups.order);

  Buffer<int32_t> first_term = ToBuffer(context, groups.first);
  for (;;) {
    Buffer<int32_t> pieces_before = CountPieces(context, first_term);
    Round& round = rounds_.emplace_back(
        PlanRound(context, groups, position.data(), first_term.data(),
                  pieces_before.data()));
    if (round.first_term.size() == groups.first.size()) return;
    round.sums = {context, round.size};
    first_term = std::move(pieces_before);
  }
}

void Assembly::Sum(ValueSpan values, MutableValueSpan sums) {
  const int64_t* source = source_.data();
  for (Round& round : rounds_) {
    RunRound(context_, round, source, values,
             &round == &rounds_.back() ? sums : MutableValueSpan(round.sums));
    source = round.start.data();
    values = round.sums;
  }
}

}  // namespace blockcrs::internal
