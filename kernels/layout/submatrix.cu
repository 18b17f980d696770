#include <string>
#include <utility>

#include "blockcrs/kernels/layout/submatrix.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

Survey Examine(const Context& context, Placer placer) {
  Buffer<Survey> buffer = MakeOne<Survey>(context, [=] BLOCKCRS_HOST_DEVICE() {
    const CrsSizes sizes =
        placer.bounds.Sizes(placer.pattern, placer.num_nonzeros());
    if (sizes.num_nonzeros == 0) return Survey{sizes};
    return Survey{sizes, placer.pattern.position[placer.CellOfValue(0)],
                  placer.CellsBefore(placer.bounds.num_row_blocks())};
  });
  Survey* survey = buffer.data();
  ForEach(context, "SurveyValues", placer.pattern.num_cells,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            const auto cell = static_cast<int32_t>(i);
            if (Peek(&survey->scattered) || !placer.Shows(cell)) return;
            const Place place = placer(cell);
            if (placer.pattern.position[cell] !=
                survey->first_source + place.values_before) {
              Raise(&survey->scattered);
              Raise(&survey->permuted);
            }
            const bool whole_rows =
                place.width == place.stride &&
                (place.width == 1 || !placer.pattern.column_major);
            if (place.height > 1 && !whole_rows) Raise(&survey->permuted);
          });
  return Read(context, survey);
}

}  // namespace

Submatrix::Submatrix(const Layout& layout, Selection selection)
    : layout_(layout), transposed_(selection.transposed) {
  context().RefuseCapture("a call that plans");
  const int32_t rows = layout.pattern.num_row_blocks;
  const int32_t cols = layout.pattern.num_col_blocks;
  const bool to_the_end = selection.end_col_block == Selection::kToTheEnd;
  const int32_t begin = selection.first_col_block;
  const int32_t end = to_the_end ? cols : selection.end_col_block;
  if (begin < 0 || begin > end || end > cols) {
    throw InvalidArgument(
        "cannot select the column blocks from " + std::to_string(begin) +
        (to_the_end ? " on" : " up to " + std::to_string(end)) +
        " of a layout that has " + std::to_string(cols));
  }
  bounds_ =
      transposed_ ? Bounds{begin, end, 0, rows} : Bounds{0, rows, begin, end};
}

bool Submatrix::whole() const {
  return (transposed_ ? bounds_.num_row_blocks() : bounds_.num_col_blocks()) ==
         layout_.pattern.num_col_blocks;
}

const Pattern& Submatrix::pattern() const {
  if (transposed_ && !transpose_) transpose_ = layout_.Transposed();
  return (transposed_ ? *transpose_ : layout_).pattern;
}

Placer Submatrix::placer() const {
  const Pattern p = pattern();
  const Bounds b = bounds_;
  const int64_t rows = b.num_row_blocks();
  if (whole() && !transposed_ && layout_.nonzeros_before.size_bytes() > 0)
    return {p, b, layout_.nonzeros_before.span(), {p.first_cell, rows + 1}};
  if (row_offsets_.empty()) {
    Buffer<int64_t> offsets(context(), 2 * rows + 1);
    int64_t* nonzeros = offsets.data();
    int64_t* cells = nonzeros + rows;
    ForEach(context(), "CountRowBlocks", rows + 1,
            [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
              cells[i] = 0;
              if (i == rows) return;
              const RowView<int64_t> view =
                  b.Row(p, b.row_begin + static_cast<int32_t>(i));
              nonzeros[i] = view.num_nonzeros();
              cells[i] = view.num_cells;
            });
    ExclusiveSum(context(), offsets);
    row_offsets_ = std::move(offsets);
  }
  return {p,
          b,
          {row_offsets_.data(), rows + 1},
          {row_offsets_.data() + rows, rows + 1}};
}

Survey Submatrix::survey() const {
  const Bounds& b = bounds_;
  return layout_.SurveyOnce(transposed_ ? std::array{b.row_begin, b.row_end, 1}
                                        : std::array{b.col_begin, b.col_end, 0},
                            [this] { return Examine(context(), placer()); });
}

CrsSizes Submatrix::sizes() const {
  if (whole()) return transposed_ ? layout_.sizes.Transposed() : layout_.sizes;
  if (!transposed_) return survey().sizes;
  // The same counts, without the sort.
  return Submatrix(layout_, {bounds_.row_begin, bounds_.row_end})
      .sizes()
      .Transposed();
}

ColumnOrder Submatrix::column_order() const {
  const ColumnOrder all = layout_.column_order();
  return {all.cells, all.start + bounds_.col_begin};
}

Submatrices Select(const Layout& layout,
                   const std::vector<Selection>& selections) {
  Submatrices matrices;
  for (const Selection& each : selections) matrices.emplace_back(layout, each);
  return matrices;
}

}  // namespace blockcrs::internal
