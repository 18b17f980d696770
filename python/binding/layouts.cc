#include <cstdint>

#include "blockcrs/python/binding/arrays.h"
#include "blockcrs/python/binding/module.h"
#include "blockcrs/sparse/assembler.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/bsr.h"

namespace blockcrs::python {
namespace {

CellOrder OrderOf(bool column_major) {
  return column_major ? CellOrder::kColumnMajor : CellOrder::kRowMajor;
}

BlockLayout FromArrays(const Context& context, IndexSpan heights,
                       IndexSpan widths, IndexSpan first_cell,
                       IndexSpan col_blocks, IndexSpan positions,
                       bool column_major) {
  return {context,
          {heights, widths, first_cell, col_blocks, positions,
           OrderOf(column_major)}};
}

BlockLayout FromBsr(const Context& context, int32_t rows, int32_t cols,
                    bool column_major, int64_t num_col_blocks,
                    IndexSpan row_offsets, IndexSpan col_blocks, int base) {
  return BlockLayout::FromBsr(context, {{rows, cols, OrderOf(column_major)},
                                        num_col_blocks,
                                        row_offsets,
                                        col_blocks,
                                        base});
}

void WriteCrs(const Context& context, int32_t rows, int32_t cols,
              bool column_major, int64_t num_col_blocks, IndexSpan row_offsets,
              IndexSpan col_blocks, ValueSpan values,
              MutableIndexSpan crs_offsets, MutableIndexSpan columns,
              MutableValueSpan crs_values) {
  blockcrs::WriteCrs(context,
                     {{rows, cols, OrderOf(column_major)},
                      num_col_blocks,
                      row_offsets,
                      col_blocks},
                     values, {crs_offsets, columns}, crs_values);
}

Assembler Assemble(const Context& context, IndexSpan heights, IndexSpan widths,
                   IndexSpan row_blocks, IndexSpan col_blocks,
                   bool column_major) {
  return {context,
          {heights, widths, row_blocks, col_blocks, OrderOf(column_major)}};
}

nb::tuple StoredCell(const BlockLayout& layout) {
  const auto [rows, cols, order] = layout.largest_cell();
  return order == CellOrder::kRowMajor ? nb::make_tuple(rows, cols)
                                       : nb::make_tuple(cols, rows);
}

}  // namespace

void BindLayouts(nb::module_& module) {
  const nb::arg arg;
  nb::class_<BlockLayout>(module, "Layout")
      .def_static("from_arrays", &FromArrays, arg, arg, arg, arg, arg,
                  kOptional(), arg, NoGil())
      .def_static("from_bsr", &FromBsr, NoGil())
      .def_prop_ro("num_row_blocks", &BlockLayout::num_row_blocks)
      .def_prop_ro("num_col_blocks", &BlockLayout::num_col_blocks)
      .def_prop_ro("num_cells", &BlockLayout::num_cells)
      .def_prop_ro("num_rows", &BlockLayout::num_rows)
      .def_prop_ro("num_cols", &BlockLayout::num_cols)
      .def_prop_ro("num_nonzeros", &BlockLayout::num_nonzeros)
      .def_prop_ro("num_values", &BlockLayout::num_values)
      .def_prop_ro("stored_cell", &StoredCell);

  module.def("write_crs", &WriteCrs, NoGil());

  nb::class_<Assembler>(module, "Assembler")
      .def_static("make", &Assemble, NoGil())
      .def_prop_ro("layout", [](const Assembler& a) { return a.layout(); })
      .def("sum", &Assembler::Sum, NoGil());

  nb::class_<Selection>(module, "Selection")
      .def(nb::init<int32_t, int32_t, bool>());
}

}  // namespace blockcrs::python
