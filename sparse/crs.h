#ifndef BLOCKCRS_SPARSE_CRS_H_
#define BLOCKCRS_SPARSE_CRS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include "blockcrs/context/context.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/conversions.h"
#include "blockcrs/sparse/types/crs_arrays.h"
#include "blockcrs/sparse/value_map.h"

// Matrices that own their CRS arrays. They are move-only, and outlive their
// layout and context if need be.
//
// A constructor does all the planning and writes the structure; it may block,
// and throws Overflow before any large allocation if a count does not fit
// Index. Values are unspecified until the first Update, which behaves as
// UpdateAll does and never moves the arrays.
//
// BytesNeeded, given a constructor's arguments, says how much of the context's
// memory the constructor will hold at its peak, within 5% or 16 KiB, and
// leaving out the context's staging. It allocates planning scratch but no
// output.
namespace blockcrs {

// The whole Jacobian, or any selection of it.
template <typename Scalar, typename Index = int32_t>
class Crs {
 public:
  explicit Crs(const BlockLayout& layout, Selection selection = {},
               Scaling scaling = Scaling::kOff)
      : context_(layout.context()),
        converted_(internal::Convert(layout, {selection}, kWidths, scaling)) {}

  static size_t BytesNeeded(const BlockLayout& layout, Selection selection = {},
                            Scaling scaling = Scaling::kOff) {
    return internal::BytesToConvert(layout, {selection}, kWidths, scaling);
  }

  void Update(ValueSpan values, ValueSpan column_scale = {}) {
    UpdateAll(values, destinations(), column_scale);
  }

  const Context& context() const { return context_; }
  CrsRef<Scalar, Index> ref() const {
    return internal::RefOf<Scalar, Index>(converted_[0].storage);
  }
  Span<Scalar> mutable_values() {
    return converted_[0].storage.values.template as<Scalar>();
  }
  std::array<Destination, 1> destinations() {
    return {converted_[0].destination()};
  }

 private:
  static constexpr internal::Widths kWidths =
      internal::WidthsOf<Scalar, Index>();

  Context context_;
  internal::Conversions converted_;
};

// E, the first `num_e_blocks` column blocks, and F, the rest; or Eᵀ and Fᵀ.
template <typename Scalar, typename Index = int32_t>
class PartitionedCrs {
 public:
  PartitionedCrs(const BlockLayout& layout, int32_t num_e_blocks,
                 Orientation orientation = Orientation::kAsIs,
                 Scaling scaling = Scaling::kOff)
      : context_(layout.context()),
        converted_(internal::Convert(layout,
                                     internal::EAndF(num_e_blocks, orientation),
                                     kWidths, scaling)) {}

  static size_t BytesNeeded(const BlockLayout& layout, int32_t num_e_blocks,
                            Orientation orientation = Orientation::kAsIs,
                            Scaling scaling = Scaling::kOff) {
    return internal::BytesToConvert(
        layout, internal::EAndF(num_e_blocks, orientation), kWidths, scaling);
  }

  void Update(ValueSpan values, ValueSpan column_scale = {}) {
    UpdateAll(values, destinations(), column_scale);
  }

  const Context& context() const { return context_; }
  CrsRef<Scalar, Index> e() const {
    return internal::RefOf<Scalar, Index>(converted_[0].storage);
  }
  CrsRef<Scalar, Index> f() const {
    return internal::RefOf<Scalar, Index>(converted_[1].storage);
  }
  Span<Scalar> mutable_e_values() {
    return converted_[0].storage.values.template as<Scalar>();
  }
  Span<Scalar> mutable_f_values() {
    return converted_[1].storage.values.template as<Scalar>();
  }
  std::array<Destination, 2> destinations() {
    return {converted_[0].destination(), converted_[1].destination()};
  }

 private:
  static constexpr internal::Widths kWidths =
      internal::WidthsOf<Scalar, Index>();

  Context context_;
  internal::Conversions converted_;
};

// The destinations of several matrices of one layout, for UpdateAll:
//   UpdateAll(values, DestinationsOf(j, j_transposed));
template <typename... Matrices>
auto DestinationsOf(Matrices&... matrices) {
  return std::apply([](auto... each) { return std::array{each...}; },
                    std::tuple_cat(matrices.destinations()...));
}

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_CRS_H_
