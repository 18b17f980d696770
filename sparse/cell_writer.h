#ifndef BLOCKCRS_SPARSE_CELL_WRITER_H_
#define BLOCKCRS_SPARSE_CELL_WRITER_H_

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "blockcrs/context/host_device.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/conversions.h"
#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/types/crs_storage.h"

namespace blockcrs {

// Lets the caller's own kernel or host loop write cells straight into CRS
// values, so that there is nothing to convert. Take it by value. `cell` is the
// caller's own number for a cell, and `row` and `col` count within that cell of
// J, even where the destination is a transpose. Cells outside the selection are
// ignored; nothing else is checked.
template <typename Scalar, typename Index = int32_t>
class CellWriter {
 public:
  BLOCKCRS_HOST_DEVICE void Set(int32_t cell, int32_t row, int32_t col,
                                Scalar value) const {
    Store(entries_[cell], row, col, value);
  }

  // Writes the whole cell, which is rows × cols, from a row-major array.
  template <typename T>
  BLOCKCRS_HOST_DEVICE void Write(int32_t cell, int32_t rows, int32_t cols,
                                  const T* row_major) const {
    const Entry entry = entries_[cell];
    for (int32_t row = 0; row < rows; ++row) {
      for (int32_t col = 0; col < cols; ++col) {
        Store(entry, row, col, static_cast<Scalar>(*row_major++));
      }
    }
  }

 private:
  template <typename>
  friend class CellPlaces;

  // A stride is positive in the first array, negative in the second, and 0 for
  // a cell that is in neither.
  struct alignas(2 * sizeof(Index)) Entry {
    Index first;
    Index stride;
  };

  BLOCKCRS_HOST_DEVICE void Store(Entry entry, int32_t row, int32_t col,
                                  Scalar value) const {
    const Index down = transposed_ ? col : row;
    const Index across = transposed_ ? row : col;
    if (entry.stride > 0) {
      first_[entry.first + down * entry.stride + across] = value;
    } else if (entry.stride < 0) {
      second_[entry.first - down * entry.stride + across] = value;
    }
  }

  const Entry* entries_ = nullptr;
  Scalar* first_ = nullptr;
  Scalar* second_ = nullptr;
  bool transposed_ = false;
};

namespace internal {

struct Places {
  Context context;
  IndexBuffer table;  // A first element and a stride for each cell.
  int64_t first_size;
  int64_t second_size;
  bool transposed;
};

StatePtr<Places> MakePlaces(const BlockLayout& layout,
                            const Selections& selections, bool wide_index);
void CheckWriterArrays(const Places& places, ValueSpan first, ValueSpan second);

}  // namespace internal

// Owns the table behind a CellWriter: two Index for each cell. Making one
// may block.
template <typename Index = int32_t>
class CellPlaces {
 public:
  explicit CellPlaces(const BlockLayout& layout, Selection selection = {})
      : places_(internal::MakePlaces(layout, {selection}, kWide)) {}

  // For E and F. It is a template so that `{}` means the whole matrix, not 0.
  template <std::convertible_to<int32_t> Count>
  CellPlaces(const BlockLayout& layout, Count num_e_blocks,
             Orientation orientation = Orientation::kAsIs)
      : places_(internal::MakePlaces(
            layout,
            internal::EAndF(static_cast<int32_t>(num_e_blocks), orientation),
            kWide)) {}

  // A writer into the selection's CRS values, or into E's and F's. It is valid
  // while they and this table are.
  template <typename Scalar>
  CellWriter<Scalar, Index> WriterTo(
      Span<Scalar> values,
      Span<typename Span<Scalar>::value_type> f_values = {}) const {
    internal::CheckWriterArrays(*places_, values, f_values);
    CellWriter<Scalar, Index> writer;
    writer.entries_ = places_->table.data<typename decltype(writer)::Entry>();
    writer.first_ = values.data();
    writer.second_ = f_values.data();
    writer.transposed_ = places_->transposed;
    return writer;
  }
  template <typename Array, typename Scalar = internal::ElementOf<Array>>
  CellWriter<Scalar, Index> WriterTo(
      Array&& values, Span<internal::ElementOf<Array>> f_values = {}) const {
    return WriterTo<Scalar>(Span<Scalar>(std::forward<Array>(values)),
                            f_values);
  }

 private:
  static constexpr bool kWide = internal::WidthsOf<double, Index>().index;

  internal::StatePtr<internal::Places> places_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_CELL_WRITER_H_
