#include "blockcrs/context/context.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "blockcrs/context/device.h"
#include "blockcrs/context/stream.h"
#include "blockcrs/python/binding/guest_pool.h"
#include "blockcrs/python/binding/module.h"

namespace blockcrs::python {
namespace {

namespace nb = nanobind;

cudaStream_t StreamAt(uintptr_t handle) {
  return reinterpret_cast<cudaStream_t>(handle);  // NOLINT(*-int-to-ptr)
}

// Lasts as long as the context, whose stream it may hold.
struct Owned : GuestPool {
  explicit Owned(int device) : GuestPool(device) {}

  // A blocking one would take turns with every stream that CuPy makes.
  Stream stream{Stream::kNonBlocking};
};

Context Cuda(int device, std::optional<uintptr_t> stream, int num_threads) {
  DeviceProperties(device);  // Says so if there is no such device.
  const DeviceGuard guard(device);
  const auto owned = std::make_shared<Owned>(device);
  ContextOptions options = {
      device, stream ? StreamAt(*stream) : owned->stream.get(), owned};
  options.num_threads = num_threads;
  return Context::Cuda(options);
}

Context Cpu(int num_threads) {
  ContextOptions options;
  options.num_threads = num_threads;
  return Context::Cpu(options);
}

// Makes later work on `then` wait for what `first` has queued. The GIL guards
// the event.
void Order(const Context& context, cudaStream_t first, cudaStream_t then) {
  if (first == then) return;
  const DeviceGuard guard(context.device());
  auto* event = static_cast<Event*>(
      context.Attachment([](const Context&) -> std::shared_ptr<void> {
        return std::make_shared<Event>();
      }));
  event->Record(first);
  event->Block(then);
}

}  // namespace

void BindContext(nb::module_& module) {
  module.def("count_devices", [] { return CountDevices().count; }, NoGil());
  module.def("current_device", &CurrentDevice, NoGil());

  nb::class_<Context>(module, "Context")
      .def_static("cuda", &Cuda, nb::arg(), kOptional(), nb::arg(), NoGil())
      .def_static("cpu", &Cpu)
      .def_prop_ro("device", &Context::device)
      .def_prop_ro("num_threads", &Context::num_threads)
      .def_prop_ro("stream",
                   [](const Context& c) {
                     return reinterpret_cast<uintptr_t>(c.stream());
                   })
      .def_prop_ro("reserved_bytes",
                   [](const Context& c) { return c.pool().reserved_bytes(); })
      .def("is_capturing", &Context::is_capturing)
      .def("describe", &Context::Describe)
      .def("synchronize", &Context::Synchronize, NoGil())
      .def(
          "trim", [](const Context& c) { c.pool().Trim(); }, NoGil())
      .def("follow",
           [](const Context& c, uintptr_t stream) {
             Order(c, StreamAt(stream), c.stream());
           })
      .def("lead", [](const Context& c, uintptr_t stream) {
        Order(c, c.stream(), StreamAt(stream));
      });
}

}  // namespace blockcrs::python
