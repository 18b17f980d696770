#include "blockcrs/sparse/structure.h"

#include <array>

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/structure/outputs.h"
#include "blockcrs/kernels/structure/plan.h"
#include "blockcrs/sparse/conversions.h"

namespace blockcrs {
namespace {

using internal::StructurePlan;

void Write(const BlockLayout& layout, const internal::Selections& selections,
           std::array<StructureArrays, 2> arrays) {
  const internal::TraceRange range("WriteStructure");
  const bool wide = arrays[0].row_offsets.wide();
  const internal::Submatrices matrices =
      internal::Select(layout.impl(), selections);
  const StructurePlan plan(matrices, wide);
  internal::Arguments arguments(layout.context());
  for (int i = 0; i < static_cast<int>(matrices.size()); ++i) {
    arrays[i] = TakeStructure(arrays[i], plan.sizes(i), wide, arguments);
  }
  plan.Write(arrays);
  arguments.Finish();
}

}  // namespace

CrsSizes SizesOf(const BlockLayout& layout, Selection selection) {
  return internal::Submatrix(layout.impl(), selection).sizes();
}

void WriteStructure(const BlockLayout& layout, Selection selection,
                    StructureArrays arrays) {
  Write(layout, {selection}, {arrays, {}});
}

void WriteStructure(const BlockLayout& layout, int32_t num_e_blocks,
                    StructureArrays e, StructureArrays f) {
  Write(layout, internal::EAndF(num_e_blocks, Orientation::kAsIs), {e, f});
}

}  // namespace blockcrs
