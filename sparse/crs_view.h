#ifndef BLOCKCRS_SPARSE_CRS_VIEW_H_
#define BLOCKCRS_SPARSE_CRS_VIEW_H_

#include <cstdint>

#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/conversions.h"
#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/types/crs_arrays.h"
#include "blockcrs/sparse/types/crs_storage.h"
#include "blockcrs/sparse/value_map.h"

namespace blockcrs {

// True if the selection's values lie side by side in CRS order, as E and F of a
// bundle adjustment do when all of E comes first. May block.
bool CanView(const BlockLayout& layout, Selection selection = {});

namespace internal {
StatePtr<Converted> MakeView(const BlockLayout& layout, Selection selection,
                             bool wide_index);
int64_t ViewOffset(const ValueMap& map, ValueSpan values);
}  // namespace internal

// CRS with no conversion: it owns a structure, and lends the caller's own value
// array as the values. The constructor throws InvalidArgument unless CanView.
template <typename Scalar, typename Index = int32_t>
class CrsView {
 public:
  explicit CrsView(const BlockLayout& layout, Selection selection = {})
      : converted_(internal::MakeView(
            layout, selection, internal::WidthsOf<Scalar, Index>().index)) {}

  // `values` is the layout's whole value array, in the context's memory. The
  // result is valid while both it and this view are.
  CrsRef<Scalar, Index> Over(Span<const Scalar> values) const {
    auto ref = internal::RefOf<Scalar, Index>(converted_->storage);
    ref.values = values.data() + internal::ViewOffset(converted_->map, values);
    return ref;
  }
  template <internal::TemporaryOwner Owner>
  void Over(Owner&& a_temporary_that_would_leave_the_result_dangling) const =
      delete;

 private:
  internal::StatePtr<internal::Converted> converted_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_CRS_VIEW_H_
