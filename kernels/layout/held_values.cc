#include "blockcrs/kernels/layout/held_values.h"

#include "blockcrs/context/copy.h"

namespace blockcrs::internal {

ValueSpan HeldValues::Take(ValueSpan values, bool copy) {
  values = extent_.Of(values);
  if (!values.empty() && values.data() == nullptr)
    throw InvalidArgument("the value array is null");
  if (values.empty() ||
      (!copy && ReachOf(context_, values.data()) == Reach::kOwn))
    return values_.emplace(values);
  context_.RefuseCapture("an Update that copies");
  if (copy_.size_bytes() != values.size_bytes()) {
    ValueBuffer room(context_, values.size(), values.wide());
    values_.reset();
    copy_ = std::move(room);
  }
  values.Visit([&](auto* from) {
    Copy(context_, Span(from, values.size()),
         copy_.as<std::decay_t<decltype(*from)>>());
  });
  return values_.emplace(copy_.span());
}

ValueSpan HeldValues::For(const char* call, Arguments& arguments) const {
  RequireUpdate(values_.has_value(), call);
  arguments.Note(Region::Of("the value array", *values_));
  return *values_;
}

}  // namespace blockcrs::internal
