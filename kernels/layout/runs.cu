#include "blockcrs/kernels/layout/layout.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

// Flags each row block that is not shaped like the one before.
Buffer<bool> FindNewShapes(const Context& context, Pattern p) {
  Buffer<bool> flags(context, p.num_row_blocks);
  bool* is_new = flags.data();
  ForEach(context, "CompareRowBlocks", p.num_row_blocks,
          [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
            is_new[r] = r == 0 || p.Height(r) != p.Height(r - 1) ||
                        p.NumCells(r) != p.NumCells(r - 1);
          });
  ForEach(context, "CompareWidths", p.num_cells,
          [=] BLOCKCRS_HOST_DEVICE(int32_t c) {
            const int32_t r = p.row_block[c];
            if (Peek(is_new + r)) return;
            if (p.CellWidth(c) != p.CellWidth(c - p.NumCells(r)))
              Raise(is_new + r);
          });
  return flags;
}

// Where a step changes, the row block after it is cut off too, which keeps the
// test local.
Buffer<int32_t> FindRuns(const Context& context, Pattern p) {
  const Buffer<bool> new_shapes = FindNewShapes(context, p);
  const bool* is_new = new_shapes.data();
  Buffer<int32_t> buffer(context, p.num_row_blocks + 1);
  int32_t* runs_before = buffer.data();
  ForEach(context, "FlagRuns", buffer.size(),
          [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
            runs_before[r] = r == p.num_row_blocks || !is_new[r];
          });
  ForEach(context, "CompareSteps", p.num_cells,
          [=] BLOCKCRS_HOST_DEVICE(int32_t c) {
            const int32_t r = p.row_block[c];
            if (is_new[r] || is_new[r - 1]) return;
            const int32_t n = p.NumCells(r);
            const int64_t last = p.position[c - n];
            if (p.position[c] - last != last - p.position[c - 2 * n])
              LowerTo(runs_before + r, 0);
          });
  ForEach(context, "CountRuns", buffer.size(),
          [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
            runs_before[r] = 1 - runs_before[r];
          });
  ExclusiveSum(context, buffer);

  Buffer<int32_t> runs(context,
                       Read(context, runs_before + p.num_row_blocks) + 1);
  int32_t* first = runs.data();
  ForEach(context, "ListRuns", buffer.size(),
          [=] BLOCKCRS_HOST_DEVICE(int32_t r) {
            if (r == p.num_row_blocks || runs_before[r + 1] > runs_before[r])
              first[runs_before[r]] = r;
          });
  return runs;
}

}  // namespace

std::shared_ptr<const Buffer<int32_t>> Layout::Runs() const {
  const std::scoped_lock lock(mutex_);
  auto runs = runs_.lock();
  if (!runs)
    runs_ = runs =
        std::make_shared<Buffer<int32_t>>(FindRuns(context, pattern));
  return runs;
}

}  // namespace blockcrs::internal
