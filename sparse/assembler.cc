#include "blockcrs/sparse/assembler.h"

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/formats/assembly.h"

namespace blockcrs {

using internal::Length;

struct Assembler::State {
  State(const Context& context, const BlockCoordinates& in,
        const internal::Groups& groups)
      : layout(context, {in.row_block_sizes,
                         in.col_block_sizes,
                         groups.first_cell,
                         groups.col_block,
                         {},
                         in.cell_order}),
        assembly(context, in, groups) {}

  BlockLayout layout;
  internal::Assembly assembly;
};

Assembler::Assembler(const Context& context,
                     const BlockCoordinates& coordinates) {
  const internal::TraceRange range("Assembler");
  context.RefuseCapture("the making of a layout");
  internal::Arguments arguments(context);
  const auto take = [&](const char* name, IndexSpan array) {
    return arguments.In(name, array, Length::Exactly(array.size()));
  };
  const BlockCoordinates in = {
      take("row_block_sizes", coordinates.row_block_sizes),
      take("col_block_sizes", coordinates.col_block_sizes),
      take("cell_row_blocks", coordinates.cell_row_blocks),
      take("cell_col_blocks", coordinates.cell_col_blocks),
      coordinates.cell_order};
  state_ = std::make_unique<State>(context, in, internal::Groups(context, in));
}

Assembler::Assembler(Assembler&&) noexcept = default;
Assembler& Assembler::operator=(Assembler&&) noexcept = default;
Assembler::~Assembler() = default;

const BlockLayout& Assembler::layout() const { return state_->layout; }

int64_t Assembler::num_values() const { return state_->assembly.num_values(); }

void Assembler::Sum(ValueSpan values, MutableValueSpan sums) {
  const internal::TraceRange range("Assembler::Sum");
  internal::Arguments arguments(layout().context());
  values =
      arguments.In("the value array", values, Length::Exactly(num_values()));
  sums = arguments.Out("the array of sums", sums,
                       Length::AtLeast(layout().num_values()));
  state_->assembly.Sum(values, sums);
  arguments.Finish();
}

}  // namespace blockcrs
