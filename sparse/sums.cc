#include "blockcrs/sparse/sums.h"

#include <optional>
#include <tuple>
#include <utility>

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/layout/fingerprint.h"
#include "blockcrs/kernels/normal/block_inverse.h"
#include "blockcrs/kernels/normal/sum.h"
#include "blockcrs/sparse/damped_arrays.h"

namespace blockcrs::internal {
namespace {

// Makes sure that a CRS matrix is one selection. That takes a look at its
// structure, unless it is known by its origin or was the last to pass.
class Gate {
 public:
  explicit Gate(const Submatrix& matrix)
      : sizes_(matrix.sizes()),
        origin_(OriginOf(matrix)),
        fingerprint_(Fingerprint(matrix)) {}

  void Admit(const Context& context, const AnyCrs& a) {
    const Identity identity = {a.origin, a.row_offsets.data(),
                               a.columns.data()};
    if (a.sizes == sizes_ && !a.symmetric) {
      if (a.origin == origin_ || identity == admitted_) return;
      context.RefuseCapture("a sum's first Update from these arrays");
      if (Fingerprint(context, a) == fingerprint_) {
        admitted_ = identity;
        return;
      }
    }
    throw InvalidArgument("the matrix is not the selection that the sum is of");
  }

 private:
  using Identity = std::tuple<uint64_t, const void*, const void*>;

  CrsSizes sizes_;
  uint64_t origin_;
  uint64_t fingerprint_;
  std::optional<Identity> admitted_;
};

}  // namespace

struct AnySum::State {
  explicit State(Sum made) : sum(std::move(made)) {}

  void Update(ValueSpan values, ValueSpan diagonal) {
    const TraceRange range("Sum");
    Arguments arguments(sum.plan().context);
    values =
        arguments.In("the value array", values, Length::AtLeast(values.size()));
    sum.Update(values, TakeDiagonal(diagonal, arguments));
    Finish(diagonal, arguments);
  }

  ValueSpan TakeDiagonal(ValueSpan diagonal, Arguments& arguments) const {
    return arguments.Optional("the diagonal", diagonal,
                              sum.plan().sizes.num_cols);
  }

  void Finish(ValueSpan diagonal, Arguments& arguments) {
    updated = true;
    damped.Set(diagonal.empty() ? MutableValueSpan()
                                : sum.storage().values.span());
    arguments.Finish();
  }

  Sum sum;
  ValueExtent extent;
  std::optional<Gate> gate;  // If A is what is read.
  ValueBuffer inverse;
  std::optional<BlockInverter> inverter;
  bool updated = false;
  DampedArray damped;
};

AnySum::AnySum(const BlockLayout& layout, Selection selection, SumShape shape,
               Reads reads, Widths widths) {
  const TraceRange range("PlanSum");
  if (selection.transposed) {
    throw InvalidArgument("sums take a selection that is not transposed");
  }
  const Submatrix matrix(layout.impl(), selection);
  state_ = std::make_unique<State>(
      Sum(SumPlan(matrix, shape, reads, widths.index), widths));
  state_->extent = layout.impl().values;
  if (reads == Reads::kCrs) state_->gate.emplace(matrix);
  if (shape == SumShape::kBlockDiagonal) {
    state_->inverter.emplace(state_->sum.plan(),
                             matrix.bounds().num_col_blocks());
    state_->inverse = KeptArray<ValueBuffer>(
        context(), storage().sizes.num_nonzeros, widths.scalar);
  }
}

size_t AnySum::BytesNeeded(const BlockLayout& layout, Selection selection,
                           SumShape shape, Reads reads, Widths widths) {
  return DryRun::PeakOf(
      [&] { const AnySum sum(layout, selection, shape, reads, widths); });
}

AnySum::AnySum(AnySum&&) noexcept = default;
AnySum& AnySum::operator=(AnySum&&) noexcept = default;
AnySum::~AnySum() = default;

void AnySum::UpdateFromCells(ValueSpan values, ValueSpan diagonal) {
  if (state_->sum.plan().reads != Reads::kCells) {
    throw InvalidArgument("this sum was made with Reads::kCrs: pass a CrsRef");
  }
  state_->Update(state_->extent.Of(values), diagonal);
}

void AnySum::UpdateFromCrs(const AnyCrs& a, ValueSpan diagonal) {
  if (state_->sum.plan().reads != Reads::kCrs) {
    throw InvalidArgument("to read a CrsRef, make the sum with Reads::kCrs");
  }
  state_->gate->Admit(context(), a);
  state_->Update(a.values, diagonal);
}

void AnySum::SetDiagonal(ValueSpan diagonal) {
  const TraceRange range("SetDiagonal");
  RequireUpdate(state_->updated, "SetDiagonal");
  Arguments arguments(context());
  state_->sum.SetDiagonal(state_->TakeDiagonal(diagonal, arguments));
  state_->Finish(diagonal, arguments);
}

void AnySum::SetProduct(ValueSpan product, ValueSpan diagonal) {
  const TraceRange range("SetProduct");
  Arguments arguments(context());
  product = arguments.In("the product", product,
                         Length::Exactly(storage().sizes.num_nonzeros));
  state_->sum.SetDiagonal(state_->TakeDiagonal(diagonal, arguments), product);
  state_->Finish(diagonal, arguments);
}

const Context& AnySum::context() const { return state_->sum.plan().context; }

const CrsStorage& AnySum::storage() const { return state_->sum.storage(); }

void AnySum::InvertAsync() {
  const TraceRange range("Invert");
  RequireUpdate(state_->updated, "Invert");
  BlockInverter::Job job = {storage().values.span(), state_->inverse.span()};
  job.summed_elsewhere = !state_->sum.holds_own_product();
  state_->inverter->Invert(job);
}

void AnySum::Invert() {
  context().RefuseCapture("Invert: use InvertAsync");
  InvertAsync();
  state_->inverter->Check();
}

const void* AnySum::inverse_values() const {
  return state_->inverse.span().data();
}

const int32_t* AnySum::failed_block() const {
  return state_->inverter->failed_block();
}

}  // namespace blockcrs::internal
