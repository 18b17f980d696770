#include "blockcrs/sparse/bsr.h"

#include "blockcrs/context/reach.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/formats/bsr.h"

namespace blockcrs::internal {

AnyBsr::AnyBsr(const Context& context, const AnyCrs& a, CellShape cell,
               Widths widths)
    : context_(context), source_(a) {
  const TraceRange range("Bsr");
  context.RefuseCapture("a call that plans");
  CheckReach(context, Region::Of("row_offsets", a.row_offsets));
  CheckReach(context, Region::Of("columns", a.columns));
  storage_ = PlanBsr(context, a, cell, widths);
  Update(a);
}

void AnyBsr::Update(const AnyCrs& a) {
  const TraceRange range("Bsr::Update");
  if (!(a.sizes == source_.sizes) || a.origin != source_.origin ||
      a.symmetric != source_.symmetric ||
      a.row_offsets.data() != source_.row_offsets.data() ||
      a.columns.data() != source_.columns.data()) {
    throw InvalidArgument(
        "the matrix is not the one that the Bsr is made from");
  }
  CheckReach(context_, Region::Of("the value array", a.values));
  FillBsr(context_, a, storage());
}

const BsrStorage& AnyBsr::storage() const {
  if (storage_.row_offsets.size_bytes() == 0)
    throw InvalidArgument("the matrix has been moved from");
  return storage_;
}

}  // namespace blockcrs::internal
