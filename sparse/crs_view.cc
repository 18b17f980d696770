#include "blockcrs/sparse/crs_view.h"

#include <utility>

#include "blockcrs/context/error.h"
#include "blockcrs/context/reach.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/values/plan.h"

namespace blockcrs {

bool CanView(const BlockLayout& layout, Selection selection) {
  return !internal::Submatrix(layout.impl(), selection).survey().permuted;
}

namespace internal {

StatePtr<Converted> MakeView(const BlockLayout& layout, Selection selection,
                             bool wide_index) {
  const TraceRange range("CrsView");
  if (!CanView(layout, selection)) {
    throw InvalidArgument(
        "the selection's values do not lie in CRS order: convert them with "
        "Crs");
  }
  return std::make_unique<Converted>(std::move(
      MakeStructures(layout, {selection}, wide_index, Scaling::kOff)[0]));
}

int64_t ViewOffset(const ValueMap& map, ValueSpan values) {
  const ValuePlan& plan = map.impl();
  CheckReach(plan.context,
             Region::Of("the value array", plan.values.Of(values)));
  return plan.source_begin();
}

}  // namespace internal
}  // namespace blockcrs
