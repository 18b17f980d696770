#ifndef BLOCKCRS_SPARSE_ASSEMBLER_H_
#define BLOCKCRS_SPARSE_ASSEMBLER_H_

#include <cstdint>

#include "blockcrs/context/any_span.h"
#include "blockcrs/context/context.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/state_ptr.h"

namespace blockcrs {

// Makes a layout, and then its values, from block coordinates, as assembly
// codes write them: in any order, with a cell as often as it has contributions.
// Move-only; one thread may use it at a time.
//
// The constructor sorts, and blocks. It throws InvalidLayout, with the cell's
// number in the coordinates, if they are of no matrix.
class Assembler {
 public:
  Assembler(const Context& context, const BlockCoordinates& coordinates);
  Assembler(Assembler&&) noexcept;
  Assembler& operator=(Assembler&&) noexcept;
  ~Assembler();

  // Has each cell once, packed by row block and then by column block.
  const BlockLayout& layout() const;

  // The length of the coordinates' value array.
  int64_t num_values() const;

  // Writes layout()'s value array. Repeats are added in double, in an order
  // that the coordinates fix. Ordered on the context's stream; it takes arrays
  // in any memory, and neither allocates nor blocks if both are in the
  // context's.
  void Sum(ValueSpan values, MutableValueSpan sums);

 private:
  struct State;

  internal::StatePtr<State> state_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_ASSEMBLER_H_
