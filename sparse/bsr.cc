#include "blockcrs/sparse/bsr.h"

#include <algorithm>

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/reach.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/formats/bsr.h"
#include "blockcrs/kernels/formats/expand_bsr.h"
#include "blockcrs/kernels/structure/outputs.h"
#include "blockcrs/sparse/structure.h"

namespace blockcrs {
namespace {

// A negative size counts as 0 here; the layout will refuse it.
CrsSizes SizesOf(const internal::RawLayout& bsr) {
  const int64_t rows = std::max(bsr.row_size.shift, 0);
  const int64_t cols = std::max(bsr.col_size.shift, 0);
  if (bsr.num_cells > 0 && rows * cols > INT64_MAX / bsr.num_cells)
    throw Overflow("the matrix has 2^63 non-zeros or more");
  return {bsr.num_row_blocks * rows, bsr.num_col_blocks * cols,
          bsr.num_cells * rows * cols};
}

}  // namespace

void WriteCrs(const Context& context, const BsrArrays& bsr, ValueSpan values,
              StructureArrays structure, MutableValueSpan crs_values) {
  const internal::TraceRange range("WriteCrs");
  context.RefuseCapture("a call that plans");
  const internal::UploadedLayout uploaded = internal::Upload(context, bsr);
  const CrsSizes sizes = SizesOf(uploaded.raw);
  const bool wide = structure.row_offsets.wide();
  internal::CheckFits(sizes, wide);

  internal::Arguments arguments(context);
  const auto length = internal::Length::AtLeast(sizes.num_nonzeros);
  arguments.Note(
      internal::Region::Of("the BSR's row_offsets", bsr.row_offsets));
  arguments.Note(internal::Region::Of("col_blocks", bsr.col_blocks));
  values = arguments.In("the value array", values, length);
  structure = TakeStructure(structure, sizes, wide, arguments);
  crs_values = arguments.Out("the CRS value array", crs_values, length);
  if (!TryExpandBsr(context, uploaded.raw, values, structure, crs_values)) {
    BsrArrays in_reach = bsr;  // So that nothing is uploaded again.
    in_reach.row_offsets = uploaded.raw.first_cell.numbers;
    in_reach.col_blocks = uploaded.raw.col_block.numbers;
    const BlockLayout layout = BlockLayout::FromBsr(context, in_reach);
    const ValueMap map(layout);
    WriteStructure(layout, {}, structure);
    map.Update(values, crs_values);
  }
  arguments.Finish();
}

namespace internal {

AnyBsr::AnyBsr(const Context& context, const AnyCrs& a, CellShape cell,
               Widths widths)
    : context_(context), source_(a) {
  const TraceRange range("Bsr");
  context.RefuseCapture("a call that plans");
  CheckReach(context, Region::Of("row_offsets", a.row_offsets));
  CheckReach(context, Region::Of("columns", a.columns));
  storage_ = std::make_unique<BsrStorage>(PlanBsr(context, a, cell, widths));
  Update(a);
}

void AnyBsr::Update(const AnyCrs& a) {
  const TraceRange range("Bsr::Update");
  if (!(a.sizes == source_.sizes) || a.origin != source_.origin ||
      a.symmetric != source_.symmetric ||
      a.row_offsets.data() != source_.row_offsets.data() ||
      a.columns.data() != source_.columns.data()) {
    throw InvalidArgument(
        "the matrix is not the one that the Bsr is made from");
  }
  CheckReach(context_, Region::Of("the value array", a.values));
  FillBsr(context_, a, storage());
}

}  // namespace internal
}  // namespace blockcrs
