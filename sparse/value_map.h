#ifndef BLOCKCRS_SPARSE_VALUE_MAP_H_
#define BLOCKCRS_SPARSE_VALUE_MAP_H_

#include <memory>
#include <utility>

#include "blockcrs/context/any_span.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/types/selection.h"

namespace blockcrs {
namespace internal {
struct ValuePlan;
}

class ValueMap;

// CRS values to be written: at least num_nonzeros.
struct Destination {
  const ValueMap* map;
  MutableValueSpan values;
};

// Fills every destination from `values`, which cross the bus once. The maps
// must be of one BlockLayout. Ordered on the context's stream.
//
// From device or managed memory it neither allocates nor blocks, and a CUDA
// graph can capture it. From pageable or pinned memory it returns once `values`
// may be overwritten.
//
// `column_scale`, if given, has a factor for each column of the whole layout,
// in any memory, and the maps must have been made with
// Scaling::kColumns. Products are taken in double, then narrowed.
void UpdateAll(ValueSpan values, Span<const Destination> destinations,
               ValueSpan column_scale = {});

// The plan that carries a solver's values into the CRS order of a selection,
// for callers who own the output array. Making one may block.
class ValueMap {
 public:
  explicit ValueMap(const BlockLayout& layout, Selection selection = {},
                    Scaling scaling = Scaling::kOff);
  explicit ValueMap(std::shared_ptr<const internal::ValuePlan> plan)
      : plan_(std::move(plan)) {}

  // With no move, a handle is never empty.
  ValueMap(const ValueMap&) = default;
  ValueMap& operator=(const ValueMap&) = default;
  ~ValueMap() = default;

  // As UpdateAll, with one destination.
  void Update(ValueSpan values, MutableValueSpan crs_values,
              ValueSpan column_scale = {}) const;

  const CrsSizes& sizes() const;
  // True if the values already lie in CRS order, so that Update only copies.
  bool is_copy() const;

  const internal::ValuePlan& impl() const { return *plan_; }

 private:
  std::shared_ptr<const internal::ValuePlan> plan_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_VALUE_MAP_H_
