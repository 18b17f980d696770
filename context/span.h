#ifndef BLOCKCRS_CONTEXT_SPAN_H_
#define BLOCKCRS_CONTEXT_SPAN_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include "blockcrs/context/error.h"
#include "blockcrs/context/host_device.h"

namespace blockcrs {
namespace internal {

template <typename T>
constexpr T* RawPointer(T* pointer) {
  return pointer;
}
// Thrust's vectors wrap theirs.
template <typename Wrapped>
auto RawPointer(const Wrapped& pointer) -> decltype(&*pointer.get()) {
  return pointer.get();
}

// The element type, const included, of a container or an array.
template <typename Container>
using ElementOf = std::remove_pointer_t<decltype(internal::RawPointer(
    std::data(std::declval<Container&>())))>;

// Eigen's expressions have data() and size() even where they skip entries.
template <typename Container>
concept Strided = requires(Container& container) { container.rowStride(); };

// Throws InvalidArgument unless the container's entries lie side by side.
template <typename Container>
constexpr ElementOf<Container>* DataOf(Container& container) {
  if constexpr (Strided<Container>) {
    const auto packs = [](auto inner, auto step, auto outer, auto leap) {
      return (inner <= 1 || step == 1) && (outer <= 1 || leap == inner);
    };
    const Container& m = container;
    if (m.size() > 0 &&
        !packs(m.rows(), m.rowStride(), m.cols(), m.colStride()) &&
        !packs(m.cols(), m.colStride(), m.rows(), m.rowStride())) {
      throw InvalidArgument(
          "the array's entries do not lie side by side: copy it to a vector");
    }
  }
  return internal::RawPointer(std::data(container));
}

// Whether an argument is a temporary that takes its entries with it, as a
// vector does. A view, such as std::span or Eigen's tail(), either cannot be
// made from nothing, or gives the same access whether it is const or not.
template <typename Argument>
concept TemporaryOwner =
    !std::is_lvalue_reference_v<Argument> &&
    std::is_default_constructible_v<std::remove_cv_t<Argument>> &&
    !std::same_as<ElementOf<std::remove_cv_t<Argument>>,
                  ElementOf<const Argument>>;

// Whether an array of From may be viewed as one of To: only const is added.
template <typename From, typename To>
concept Viewable = std::same_as<From, To> || std::same_as<const From, To>;

}  // namespace internal

// A non-owning view of an array in host or device memory. Kernels take it by
// value. Nothing is bounds-checked.
template <typename T>
class Span {
 public:
  using value_type = std::remove_cv_t<T>;

  constexpr Span() = default;

  BLOCKCRS_HOST_DEVICE constexpr Span(T* data, int64_t size)
      : data_(data), size_(size) {}

  template <internal::Viewable<T> U>
  BLOCKCRS_HOST_DEVICE constexpr Span(Span<U> other)
      : data_(other.data()), size_(other.size()) {}

  // Views anything with data() and size(). A temporary vector may only be read,
  // and only within the call that it is passed to.
  template <typename Container, typename U = internal::ElementOf<Container>>
    requires internal::Viewable<U, T> &&
                 (!std::same_as<std::remove_cvref_t<Container>, Span<U>>) &&
                 (std::is_const_v<T> || !internal::TemporaryOwner<Container>)
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload)
  constexpr Span(Container&& container)
      : data_(internal::DataOf(container)),
        size_(static_cast<int64_t>(std::size(container))) {}

  template <internal::TemporaryOwner Owner>
  void operator=(Owner&& a_temporary_that_would_leave_the_span_dangling) =
      delete;

  BLOCKCRS_HOST_DEVICE constexpr T* data() const { return data_; }
  BLOCKCRS_HOST_DEVICE constexpr int64_t size() const { return size_; }
  BLOCKCRS_HOST_DEVICE constexpr bool empty() const { return size_ == 0; }
  BLOCKCRS_HOST_DEVICE constexpr size_t size_bytes() const {
    return static_cast<size_t>(size_) * sizeof(T);
  }

  BLOCKCRS_HOST_DEVICE constexpr T& operator[](int64_t i) const {
    return data_[i];
  }
  BLOCKCRS_HOST_DEVICE constexpr T* begin() const { return data_; }
  BLOCKCRS_HOST_DEVICE constexpr T* end() const { return data_ + size_; }

  BLOCKCRS_HOST_DEVICE constexpr Span subspan(int64_t offset,
                                              int64_t count) const {
    return Span(data_ + offset, count);
  }

 private:
  T* data_ = nullptr;
  int64_t size_ = 0;
};

template <typename Container>
Span(Container&&) -> Span<internal::ElementOf<Container>>;

}  // namespace blockcrs

#endif  // BLOCKCRS_CONTEXT_SPAN_H_
