#ifndef BLOCKCRS_KERNELS_LAYOUT_RAW_LAYOUT_H_
#define BLOCKCRS_KERNELS_LAYOUT_RAW_LAYOUT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/host_device.h"
#include "blockcrs/sparse/types/layout_arrays.h"
#include "blockcrs/sparse/types/nested_rows.h"

namespace blockcrs::internal {

// An array of integers, or one member of an array of structs of them, each plus
// `shift`. With no array, every entry is `shift`.
struct Field {
  BLOCKCRS_HOST_DEVICE int64_t operator[](int64_t i) const {
    const uint64_t number = numbers.empty() ? 0 : numbers[i * stride];
    return static_cast<int64_t>(number + shift);
  }

  IndexSpan numbers;
  int stride = 1;
  int32_t shift = 0;
};

// A caller's layout, not yet validated, where the context can read it.
struct RawLayout {
  int32_t num_row_blocks = 0;
  int32_t num_col_blocks = 0;
  int32_t num_cells = 0;
  bool packed = true;
  bool column_major = false;
  Field row_size;
  Field col_size;
  Field first_cell;
  Field col_block;
  Field position;  // Unless packed.
};

// Owns whatever part of `raw` had to be copied.
struct UploadedLayout {
  struct Await {
    void operator()(Context* context) const;
  };

  RawLayout raw;
  std::vector<Buffer<char>> copies;
  // If CUDA may still be reading the caller's arrays, this waits for it at the
  // end. Copy would wait for each array.
  std::unique_ptr<Context, Await> in_flight;
};

// Throws InvalidLayout unless the array has that many entries.
void CheckLength(const char* name, int64_t length, int64_t expected);

// These check the arrays' lengths, and nothing of their contents.
UploadedLayout Upload(const Context& context, const LayoutArrays& arrays);
UploadedLayout Upload(const Context& context, const BsrArrays& arrays);
UploadedLayout Upload(const Context& context, IndexSpan col_block_sizes,
                      const NestedRows& rows, CellOrder cell_order);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_LAYOUT_RAW_LAYOUT_H_
