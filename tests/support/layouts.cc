#include "blockcrs/tests/support/layouts.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <vector>

#include "blockcrs/context/any_span.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/layout_builder.h"
#include "blockcrs/sparse/types/layout_arrays.h"
#include "blockcrs/sparse/types/nested_rows.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

CellOrder OrderOf(const Shape& shape) {
  return shape.column_major ? CellOrder::kColumnMajor : CellOrder::kRowMajor;
}

// Holds copies of arrays in one context's memory.
class Copies {
 public:
  explicit Copies(const Context& context) : context_(context) {}

  template <typename T>
  IndexSpan Of(const std::vector<T>& array, bool wide) {
    const auto add = [&](auto& copies, auto type) -> IndexSpan {
      const std::vector<decltype(type)> cast(array.begin(), array.end());
      return copies.emplace_back(ToBuffer(context_, cast));
    };
    return wide ? add(wide_, int64_t{}) : add(narrow_, int32_t{});
  }

 private:
  Context context_;
  std::vector<Buffer<int32_t>> narrow_;
  std::vector<Buffer<int64_t>> wide_;
};

BlockLayout FromArrays(const Context& context, const Shape& shape, Via via) {
  const Context host = Context::Cpu();
  Copies sizes(via == Via::kContextArrays ? context : host);
  Copies cells(via == Via::kHostArrays ? host : context);
  const bool wide = via == Via::kWideArrays;
  return {
      context,
      {sizes.Of(shape.row_block_sizes, wide),
       sizes.Of(shape.col_block_sizes, wide),
       cells.Of(shape.first_cell, shape.wide_offsets),
       cells.Of(shape.cell_col_blocks, wide),
       cells.Of(shape.cell_positions, shape.wide_positions), OrderOf(shape)}};
}

BlockLayout FromBuilder(const Context& context, const Shape& shape) {
  LayoutBuilder builder(OrderOf(shape));
  for (const int32_t size : shape.col_block_sizes) builder.AddColBlock(size);
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    const auto part_of = [&](auto cells) {
      return std::vector(cells + shape.first_cell[r],
                         cells + shape.first_cell[r + 1]);
    };
    builder.AddRowBlock(
        shape.row_block_sizes[r], part_of(shape.cell_col_blocks.begin()),
        shape.cell_positions.empty() ? std::vector<int64_t>()
                                     : part_of(shape.cell_positions.begin()));
  }
  return builder.Build(context);
}

template <typename CellOf>
BlockLayout FromRows(const Context& context, const Shape& shape,
                     const CellOf& cell_of) {
  return BlockLayout::FromRows(
      context, shape.col_block_sizes, shape.num_row_blocks(),
      [&](int32_t r) {
        return RowBlock{shape.row_block_sizes.at(r),
                        static_cast<int32_t>(shape.first_cell[r + 1] -
                                             shape.first_cell[r])};
      },
      [&](int32_t r, int32_t k) { return cell_of(shape.first_cell.at(r) + k); },
      OrderOf(shape));
}

template <typename Position>
BlockLayout FromPlacedRows(const Context& context, const Shape& shape) {
  return FromRows(context, shape, [&shape](int64_t cell) {
    return Cell<Position>{shape.cell_col_blocks.at(cell),
                          static_cast<Position>(shape.cell_positions[cell])};
  });
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Via via) {
  constexpr std::array kNames = {"host arrays",  "context arrays",
                                 "mixed arrays", "wide arrays",
                                 "the builder",  "nested rows"};
  return out << "via " << kNames[static_cast<size_t>(via)];
}

BlockLayout MakeLayout(const Context& context, const Shape& shape, Via via) {
  if (via == Via::kBuilder) return FromBuilder(context, shape);
  if (via != Via::kNestedRows) return FromArrays(context, shape, via);
  if (shape.cell_positions.empty()) {
    return FromRows(context, shape, [&shape](int64_t cell) {
      return shape.cell_col_blocks.at(cell);
    });
  }
  return shape.wide_positions ? FromPlacedRows<int64_t>(context, shape)
                              : FromPlacedRows<int32_t>(context, shape);
}

}  // namespace blockcrs::test
