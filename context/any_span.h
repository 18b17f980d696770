#ifndef BLOCKCRS_CONTEXT_ANY_SPAN_H_
#define BLOCKCRS_CONTEXT_ANY_SPAN_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "blockcrs/context/host_device.h"
#include "blockcrs/context/span.h"

namespace blockcrs {

// A span of 4-byte or of 8-byte numbers, told apart at run time so that the
// choice does not become a template parameter of everything that passes it on.
// It converts from any container with data() and size(), and owns nothing.
template <typename Narrow, typename Wide>
class AnySpan {
  template <typename T>
  static constexpr bool kHolds =
      std::is_convertible_v<T*, Narrow*> || std::is_convertible_v<T*, Wide*>;
  using Void = std::conditional_t<std::is_const_v<Wide>, const void, void>;

 public:
  using Value = std::remove_const_t<Wide>;

  AnySpan() = default;

  template <typename T>
    requires kHolds<T>
  BLOCKCRS_HOST_DEVICE AnySpan(T* data, int64_t size)
      : data_(data), size_(size), wide_(sizeof(T) == sizeof(Wide)) {}

  template <typename Container, typename T = internal::ElementOf<Container>>
    requires std::is_arithmetic_v<T> &&
                 (std::is_const_v<Wide> ||
                  !(std::is_const_v<T> || internal::TemporaryOwner<Container>))
  AnySpan(Container&& container)  // NOLINT: converts as a span does.
      : data_(internal::DataOf(container)),
        size_(static_cast<int64_t>(std::size(container))),
        wide_(sizeof(T) == sizeof(Wide)) {
    static_assert(kHolds<T> || std::is_integral_v<Value>,
                  "an array of values must hold float or double");
    static_assert(kHolds<T> || !std::is_integral_v<Value>,
                  "an array of sizes or indices must hold int32_t or int64_t");
  }

  template <typename N, typename W>
    requires kHolds<W>
  AnySpan(AnySpan<N, W> other)  // NOLINT: adds const.
      : data_(other.data()), size_(other.size()), wide_(other.wide()) {}

  template <internal::TemporaryOwner Owner>
  void operator=(Owner&& a_temporary_that_would_leave_the_span_dangling) =
      delete;

  BLOCKCRS_HOST_DEVICE Void* data() const { return data_; }
  BLOCKCRS_HOST_DEVICE int64_t size() const { return size_; }
  BLOCKCRS_HOST_DEVICE bool empty() const { return size_ == 0; }
  BLOCKCRS_HOST_DEVICE bool wide() const { return wide_; }
  size_t element_bytes() const { return wide_ ? sizeof(Wide) : sizeof(Narrow); }
  size_t size_bytes() const {
    return static_cast<size_t>(size_) * element_bytes();
  }

  BLOCKCRS_HOST_DEVICE Value operator[](int64_t i) const {
    return wide_ ? static_cast<Wide*>(data_)[i]
                 : static_cast<Narrow*>(data_)[i];
  }

  BLOCKCRS_HOST_DEVICE void Set(int64_t i, Value value) const {
    if (wide_) {
      static_cast<Wide*>(data_)[i] = value;
    } else {
      static_cast<Narrow*>(data_)[i] = static_cast<Narrow>(value);
    }
  }

  // Calls f with the typed pointer.
  template <typename F>
  auto Visit(F&& f) const {
    return wide_ ? f(static_cast<Wide*>(data_))
                 : f(static_cast<Narrow*>(data_));
  }

  AnySpan subspan(int64_t offset, int64_t count) const {
    return Visit([&](auto* data) { return AnySpan(data + offset, count); });
  }

  // As many numbers of the same type, somewhere else.
  AnySpan At(Void* data) const {
    AnySpan moved = *this;
    moved.data_ = data;
    return moved;
  }

 private:
  Void* data_ = nullptr;
  int64_t size_ = 0;
  bool wide_ = false;
};

using ValueSpan = AnySpan<const float, const double>;
using MutableValueSpan = AnySpan<float, double>;
using IndexSpan = AnySpan<const int32_t, const int64_t>;
using MutableIndexSpan = AnySpan<int32_t, int64_t>;

}  // namespace blockcrs

#endif  // BLOCKCRS_CONTEXT_ANY_SPAN_H_
