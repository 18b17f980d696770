#include "blockcrs/sparse/value_map.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/staging.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/tuning.h"
#include "blockcrs/kernels/values/permute.h"
#include "blockcrs/kernels/values/plan.h"

namespace blockcrs {
namespace internal {
namespace {

// Checks the destinations, and returns them as the context can write them.
std::vector<Destination> Take(Span<const Destination> destinations, bool scaled,
                              Arguments& arguments) {
  std::vector<Destination> taken;
  for (const auto& [map, values] : destinations) {
    const ValuePlan& plan = map->impl();
    if (plan.layout_id != destinations[0].map->impl().layout_id) {
      throw InvalidArgument("matrices updated together must be of one layout");
    }
    if (scaled && !plan.scalable) {
      throw InvalidArgument("a column scale needs Scaling::kColumns");
    }
    taken.push_back(
        {map, arguments.Out("a CRS value array", values,
                            Length::AtLeast(plan.sizes.num_nonzeros))});
  }
  return taken;
}

// Threads touch every pageable value anyway, so if no destination needs a
// double they narrow it, and half as many bytes cross the bus.
HostSource SourceFor(ValueSpan values, Span<const Destination> destinations,
                     ValueSpan scale) {
  HostSource source = HostSource::Of(values.data(), values.element_bytes());
  const auto is_wide = [](const Destination& d) { return d.values.wide(); };
  if (!values.wide() || source.pinned != nullptr || !scale.empty() ||
      std::ranges::any_of(destinations, is_wide)) {
    return source;
  }
  const auto* doubles = static_cast<const double*>(values.data());
  return {sizeof(float), source.element_cost,
          [doubles](int64_t begin, int64_t end, void* out) {
            std::transform(doubles + begin, doubles + end,
                           static_cast<float*>(out),
                           [](double x) { return static_cast<float>(x); });
          }};
}

// Room for a copy of the source, or none if there is not that much to spare.
Buffer<char> RoomFor(const Context& context, size_t bytes) {
  try {
    return {context, static_cast<int64_t>(bytes)};
  } catch (const OutOfMemory&) {
    return {};
  }
}

void SendOverBus(const Context& context, const HostSource& source,
                 Span<const Destination> destinations, ValueSpan scale) {
  int64_t begin = INT64_MAX;
  int64_t end = 0;
  int64_t total = 0;
  bool copies = true;
  bool scattered = false;
  for (const Destination& destination : destinations) {
    const ValuePlan& plan = destination.map->impl();
    if (plan.sizes.num_nonzeros == 0) continue;
    begin = std::min(begin, plan.source_begin());
    end = std::max(end, plan.source_end());
    total += plan.sizes.num_nonzeros;
    scattered = scattered || plan.survey.scattered;
    copies = copies && OnlyCopies(plan, scale) &&
             destination.values.element_bytes() == source.element_bytes;
  }
  if (total == 0) return;
  if (copies && total <= end - begin) {  // Straight into the destinations.
    for (const Destination& destination : destinations) {
      const ValuePlan& plan = destination.map->impl();
      context.staging().Upload(source, plan.source_begin(), plan.source_end(),
                               destination.values.data());
    }
    return;
  }
  const auto permute = [&](const void* window, int64_t from, int64_t to) {
    const ValueSpan arrived =
        source.element_bytes == sizeof(double)
            ? ValueSpan(static_cast<const double*>(window), to - from)
            : ValueSpan(static_cast<const float*>(window), to - from);
    for (const Destination& destination : destinations) {
      Permute(destination.map->impl(), arrived, from, scale,
              destination.values);
    }
  };
  Buffer<char> whole;
  if (scattered && end - begin > kMostWindowedValues)
    whole = RoomFor(context, (end - begin) * source.element_bytes);
  if (whole.empty()) return context.staging().Pass(source, begin, end, permute);
  context.staging().Upload(source, begin, end, whole.data());
  permute(whole.data(), begin, end);
}

}  // namespace
}  // namespace internal

void UpdateAll(ValueSpan values, Span<const Destination> destinations,
               ValueSpan column_scale) {
  if (destinations.empty()) return;
  const internal::TraceRange range("Update");
  for (const Destination& destination : destinations) {
    if (destination.map == nullptr) {
      throw InvalidArgument("a destination has no ValueMap");
    }
  }
  const internal::ValuePlan& first = destinations[0].map->impl();
  const Context& context = first.context;
  const internal::Region source =
      internal::Region::Of("the value array", first.values.Of(values));
  const DeviceGuard guard(context.device());
  const bool over_bus =
      context.is_cuda() && source.bytes > 0 && Locate(values.data()).on_host();

  internal::Arguments arguments(context);
  if (over_bus) {
    context.RefuseCapture("an update from host memory");
    arguments.Note(source);
  } else {
    values = arguments.In(source.name, values,
                          internal::Length::AtLeast(first.values.size));
  }
  column_scale = arguments.Optional("the column scale", column_scale,
                                    first.num_layout_cols);
  const std::vector<Destination> taken =
      internal::Take(destinations, !column_scale.empty(), arguments);
  if (over_bus) {
    const internal::HostSource host =
        internal::SourceFor(values, taken, column_scale);
    internal::SendOverBus(context, host, taken, column_scale);
    if (host.pinned != nullptr) context.Synchronize();
  } else {
    for (const Destination& destination : taken) {
      internal::Permute(destination.map->impl(), values, 0, column_scale,
                        destination.values);
    }
  }
  arguments.Finish();
}

ValueMap::ValueMap(const BlockLayout& layout, Selection selection,
                   Scaling scaling) {
  const internal::TraceRange range("ValueMap");
  plan_ = std::make_shared<internal::ValuePlan>(
      internal::Submatrix(layout.impl(), selection), scaling);
}

void ValueMap::Update(ValueSpan values, MutableValueSpan crs_values,
                      ValueSpan column_scale) const {
  const Destination destination = {this, crs_values};
  UpdateAll(values, {&destination, 1}, column_scale);
}

const CrsSizes& ValueMap::sizes() const { return plan_->sizes; }

bool ValueMap::is_copy() const { return !plan_->survey.permuted; }

}  // namespace blockcrs
