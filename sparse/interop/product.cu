#include <utility>

#include "blockcrs/context/arguments.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/kernels/layout/fingerprint.h"
#include "blockcrs/sparse/interop/column_product.h"
#include "blockcrs/sparse/interop/product.h"
#include "blockcrs/sparse/interop/row_product.cuh"

namespace blockcrs::internal {
namespace {

void CheckTranspose(const Context& context, const AnyCrs& a, const AnyCrs& at) {
  CheckArrays(context, at);
  if (!(at.sizes == a.sizes.Transposed())) {
    throw InvalidArgument("a matrix of " + Describe(at.sizes) +
                          " is not the transpose of one of " +
                          Describe(a.sizes));
  }
  if (a.symmetric || at.symmetric) {
    throw InvalidArgument(
        "a symmetric matrix is its own transpose: give it alone");
  }
  if ((a.origin ^ at.origin) != 1 &&
      Fingerprint(context, a) !=
          Fingerprint(context, at, Orientation::kTransposed)) {
    throw InvalidArgument(
        "the second matrix is not the transpose of the first: their structures "
        "differ");
  }
}

}  // namespace

struct AnyProduct::State {
  Context context;
  AnyCrs a;
  Multiplies multiplies;
  RowProduct forward;
  std::optional<ColumnProduct> columns;
  std::optional<RowProduct> stored_transpose;
  // Planning ties a descriptor to its scratch, so callers get another.
  std::shared_ptr<cusparseSpMatDescr> lent;
};

AnyProduct::AnyProduct(const Context& context, const AnyCrs& a,
                       const std::optional<AnyCrs>& a_transposed,
                       Multiplies multiplies) {
  context.RefuseCapture("a call that plans");
  CheckArrays(context, a);
  if (a_transposed) CheckTranspose(context, a, *a_transposed);
  std::optional<ColumnProduct> columns;
  if (!a_transposed && !a.values.empty() &&
      (a.symmetric || multiplies == Multiplies::kBothWays))
    columns.emplace(context, a);
  state_ = std::make_unique<State>(
      State{context, a, multiplies, {context, a}, std::move(columns)});
  if (a_transposed) state_->stored_transpose.emplace(context, *a_transposed);
  if (context.is_cuda() && !a.values.empty())
    state_->lent = CusparseProduct::Describe(a);
}

AnyProduct::AnyProduct(AnyProduct&&) noexcept = default;
AnyProduct& AnyProduct::operator=(AnyProduct&&) noexcept = default;
AnyProduct::~AnyProduct() = default;

void AnyProduct::Multiply(bool transposed, ValueSpan x, MutableValueSpan y,
                          double alpha, double beta) {
  const TraceRange range(transposed ? "Product::MultiplyTransposed"
                                    : "Product::Multiply");
  State& state = *state_;
  const CrsSizes sizes =
      transposed ? state.a.sizes.Transposed() : state.a.sizes;
  if (transposed && state.multiplies == Multiplies::kForward) {
    throw InvalidArgument("this Product was made with Multiplies::kForward");
  }
  Arguments arguments(state.context);
  arguments.Note(Region::Of("the matrix's values", state.a.values));
  if (state.stored_transpose)
    arguments.Note(
        Region::Of("its transpose's values", state.stored_transpose->values()));
  x = arguments.In("x", x, Length::Exactly(sizes.num_cols));
  y = arguments.Out("y", y, Length::Exactly(sizes.num_rows), beta != 0);
  if (state.columns && (transposed || state.a.symmetric)) {
    state.columns->Multiply(x, y, alpha, beta);
  } else if (transposed && state.stored_transpose) {
    state.stored_transpose->Multiply(x, y, alpha, beta);
  } else {  // With no entries, either way only scales y.
    state.forward.Multiply(x, y, alpha, beta);
  }
  arguments.Finish();
}

cusparseSpMatDescr* AnyProduct::descriptor() const {
  return state_->lent.get();
}

}  // namespace blockcrs::internal
