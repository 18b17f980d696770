#include "blockcrs/python/binding/arrays.h"

#include <nanobind/stl/string.h>

#include <cstddef>
#include <cstdint>

#include "blockcrs/context/copy.h"
#include "blockcrs/python/binding/module.h"

namespace blockcrs::python {
namespace {

nb::tuple ShapeOf(const Array& array) {
  nb::list shape;
  for (size_t axis = 0; axis < array.get().ndim(); ++axis)
    shape.append(array.get().shape(axis));
  return nb::tuple(shape);
}

nb::ndarray<nb::array_api> Export(const View& view, int device,
                                  nb::handle owner) {
  return {const_cast<void*>(view.data),
          {static_cast<size_t>(view.size)},
          owner,
          {},
          view.dtype,
          device < 0 ? nb::device::cpu::value : nb::device::cuda::value,
          device < 0 ? 0 : device};
}

void CopyTo(const View& view, const Context& context, const Array& target) {
  if (target.get().dtype() != view.dtype) {
    throw InvalidArgument(
        "the array library has 64-bit types turned off: turn them on, or use "
        "an index_dtype of int32");
  }
  Copy(context,
       Span(static_cast<const char*>(view.data),
            view.size * view.dtype.bits / 8),
       Span(static_cast<char*>(const_cast<void*>(target.get().data())),
            static_cast<int64_t>(target.get().nbytes())));
}

}  // namespace

Array::Array(nb::handle source, const std::string& name, bool integral)
    : integral_(integral) {
  if (!nb::try_cast(source, array_, /*convert=*/false))
    throw InvalidArgument(name + " is not a contiguous array");
  const nb::dlpack::dtype type = array_.dtype();
  if (integral ? type != nb::dtype<int32_t>() && type != nb::dtype<int64_t>()
               : type != nb::dtype<float>() && type != nb::dtype<double>()) {
    throw nb::type_error((name + " must hold " +
                          (integral ? "int32 or int64" : "float32 or float64"))
                             .c_str());
  }
  if (reinterpret_cast<uintptr_t>(array_.data()) % array_.itemsize() != 0)
    throw InvalidArgument(name + " is not aligned");
  switch (array_.device_type()) {
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      device_ = array_.device_id();
      break;
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      break;
    default:
      throw InvalidArgument(name + " is on neither the CPU nor a CUDA device");
  }
}

nb::tuple ViewsOf(const internal::CrsStorage& storage, ValueSpan values) {
  return nb::make_tuple(
      nb::make_tuple(storage.sizes.num_rows, storage.sizes.num_cols),
      View(storage.row_offsets.span()), View(storage.columns.span()),
      View(values));
}

void BindArrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def(nb::init<nb::handle, const std::string&, bool>())
      .def_prop_ro("size", [](const Array& a) { return a.get().size(); })
      .def_prop_ro("ndim", [](const Array& a) { return a.get().ndim(); })
      .def_prop_ro("shape", &ShapeOf)
      .def_prop_ro("address",
                   [](const Array& a) {
                     return reinterpret_cast<uintptr_t>(a.get().data());
                   })
      .def_prop_ro("wide", &Array::wide)
      .def_prop_ro("device", &Array::device);

  nb::class_<View>(module, "View")
      .def_ro("size", &View::size)
      .def_prop_ro("wide", [](const View& v) { return v.dtype.bits == 64; })
      .def("export", &Export, nb::rv_policy::reference)
      .def("copy_to", &CopyTo, NoGil());
}

}  // namespace blockcrs::python
