#ifndef BLOCKCRS_SPARSE_CONVERSIONS_H_
#define BLOCKCRS_SPARSE_CONVERSIONS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/types/crs_storage.h"
#include "blockcrs/sparse/value_map.h"

// What the owning matrix types share, free of their template parameters.
namespace blockcrs::internal {

// One converted selection.
struct Converted {
  ValueMap map;
  CrsStorage storage;

  Destination destination() { return {&map, storage.values.span()}; }
};

// A matrix's conversions, which stay where they are when it moves.
class Conversions {
 public:
  explicit Conversions(std::vector<Converted> converted)
      : converted_(
            std::make_unique<std::vector<Converted>>(std::move(converted))) {}

  Converted& operator[](int i) const { return (*converted_)[i]; }

 private:
  StatePtr<std::vector<Converted>> converted_;
};

// One selection, or E and F in one orientation.
using Selections = std::vector<Selection>;
Selections EAndF(int32_t num_e_blocks, Orientation orientation);

// With no value arrays.
std::vector<Converted> MakeStructures(const BlockLayout& layout,
                                      const Selections& selections,
                                      bool wide_index, Scaling scaling);

Conversions Convert(const BlockLayout& layout, const Selections& selections,
                    Widths widths, Scaling scaling);

// The most that Convert holds at once.
size_t BytesToConvert(const BlockLayout& layout, const Selections& selections,
                      Widths widths, Scaling scaling);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_SPARSE_CONVERSIONS_H_
