#include "blockcrs/sparse/cell_writer.h"

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/structure/plan.h"
#include "blockcrs/kernels/values/writer_table.h"

namespace blockcrs::internal {

StatePtr<Places> MakePlaces(const BlockLayout& layout,
                            const Selections& selections, bool wide_index) {
  const TraceRange range("CellPlaces");
  const Submatrices matrices = Select(layout.impl(), selections);
  const StructurePlan structure(matrices, wide_index);
  return std::make_unique<Places>(
      Places{layout.context(), MakeWriterTable(matrices, wide_index),
             structure.sizes(0).num_nonzeros, structure.sizes(1).num_nonzeros,
             matrices[0].transposed()});
}

void CheckWriterArrays(const Places& places, ValueSpan first,
                       ValueSpan second) {
  const auto check = [&](const char* name, ValueSpan array, int64_t size) {
    const auto region = Region::Of(name, Length::AtLeast(size).Of(name, array));
    CheckReach(places.context, region);
    return region;
  };
  CheckDisjoint(check("the CRS value array", first, places.first_size),
                check("F's value array", second, places.second_size));
}

}  // namespace blockcrs::internal
