#ifndef BLOCKCRS_KERNELS_LAYOUT_HELD_VALUES_H_
#define BLOCKCRS_KERNELS_LAYOUT_HELD_VALUES_H_

#include <optional>

#include "blockcrs/context/any_buffer.h"
#include "blockcrs/context/arguments.h"
#include "blockcrs/kernels/layout/layout.h"

namespace blockcrs::internal {

// A layout's value array, for the calls that follow an Update.
class HeldValues {
 public:
  explicit HeldValues(const Layout& layout)
      : context_(layout.context), extent_(layout.values) {}

  // Borrows an array in the context's memory, unless told to copy it, and
  // copies any other.
  ValueSpan Take(ValueSpan values, bool copy);

  // Makes the array one of a call's inputs. Throws InvalidArgument if there is
  // none yet.
  ValueSpan For(const char* call, Arguments& arguments) const;

 private:
  Context context_;
  ValueExtent extent_;
  std::optional<ValueSpan> values_;
  ValueBuffer copy_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_LAYOUT_HELD_VALUES_H_
