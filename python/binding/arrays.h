#ifndef BLOCKCRS_PYTHON_BINDING_ARRAYS_H_
#define BLOCKCRS_PYTHON_BINDING_ARRAYS_H_

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <string>
#include <type_traits>

#include "blockcrs/context/any_span.h"
#include "blockcrs/sparse/types/crs_storage.h"

// How arrays cross between Python and the library.
namespace blockcrs::python {

namespace nb = nanobind;

// Another library's contiguous array, which this keeps alive. It converts to
// the library's spans, as None does to an empty one.
class Array {
 public:
  // Throws, with `name`, unless the library can read `source` as it is.
  Array(nb::handle source, const std::string& name, bool integral);

  const nb::ndarray<nb::ro, nb::c_contig>& get() const { return array_; }
  bool integral() const { return integral_; }
  bool wide() const { return array_.itemsize() == 8; }
  int device() const { return device_; }  // -1 on the host.

 private:
  nb::ndarray<nb::ro, nb::c_contig> array_;
  bool integral_;
  int device_ = -1;
};

// One of a matrix's own arrays. It owns nothing.
struct View {
  template <typename Narrow, typename Wide>
  explicit View(AnySpan<Narrow, Wide> span)
      : data(span.data()),
        size(span.size()),
        dtype(span.wide() ? nb::dtype<Wide>() : nb::dtype<Narrow>()) {}

  const void* data;
  int64_t size;
  nb::dlpack::dtype dtype;
};

// A tuple of the shape, and of views of the row offsets, columns and values.
nb::tuple ViewsOf(const internal::CrsStorage& storage, ValueSpan values);
inline nb::tuple ViewsOf(const internal::CrsStorage& storage) {
  return ViewsOf(storage, storage.values.span());
}

}  // namespace blockcrs::python

template <typename Narrow, typename Wide>
struct nanobind::detail::type_caster<blockcrs::AnySpan<Narrow, Wide>> {
  using Span = blockcrs::AnySpan<Narrow, Wide>;
  NB_TYPE_CASTER(Span, const_name("Array | None"))

  template <typename Flags>
  bool from_python(handle source, Flags /*flags*/,
                   cleanup_list* /*cleanup*/) noexcept {
    if (source.is_none()) return true;
    const blockcrs::python::Array* array = nullptr;
    if (!try_cast(source, array) ||
        array->integral() != std::is_integral_v<Wide>)
      return false;
    void* data = const_cast<void*>(array->get().data());
    const auto size = static_cast<int64_t>(array->get().size());
    value = array->wide() ? Span(static_cast<Wide*>(data), size)
                          : Span(static_cast<Narrow*>(data), size);
    return true;
  }
};

#endif  // BLOCKCRS_PYTHON_BINDING_ARRAYS_H_
