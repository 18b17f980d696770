#include "blockcrs/kernels/products/for_each_tile.cuh"
#include "blockcrs/kernels/products/multiply.h"
#include "blockcrs/kernels/products/tile.cuh"

namespace blockcrs::internal {
namespace {

template <typename Scalar, Operator kOperator>
void PassAs(const ProductPlan& plan, const Pass& pass, bool really,
            const Finishers& finishers) {
  ForEachTile<Scalar>(plan.context, "MultiplyTiles", plan.staged,
                      MultiplyTile<Scalar, kOperator>{pass}, really, finishers);
}

// Goes over the tiles, and then adds up what they left.
template <Operator kOperator>
void Run(ProductPlan& plan, const Operands& operands, bool really,
         bool only_split = false) {
  const Context& context = plan.context;
  const bool gathers = kOperator != Operator::kAsIs && !plan.gather.empty();
  Partials& partials =
      kOperator == Operator::kAsIs ? plan.row_partials : plan.column_partials;
  const Pass pass = {operands, gathers ? plan.gather.data() : partials.data(),
                     plan.split_products.data(), only_split};
  const bool finishes = !plan.arrived.empty() && !gathers;
  if (!plan.host) {
    const PartialJobs jobs = partials.first_jobs();
    const Finishers finishers = {
        finishes ? static_cast<uint32_t>(jobs.NumBlocks()) : 0,
        plan.arrived.data(), jobs, operands};
    (operands.values.wide()
         ? PassAs<double, kOperator>
         : PassAs<float, kOperator>)(plan, pass, really, finishers);
  } else if (really) {
    MultiplyOnHost(context, *plan.host, kOperator, pass);
  }
  if (gathers) plan.gather.Add(context, operands, partials, really);
  finishes ? partials.AddRest(context, operands, really)
           : partials.Add(context, operands, really);
}

void Dispatch(ProductPlan& plan, Operator op, const Operands& operands,
              bool really) {
  if (op == Operator::kAsIs)
    return Run<Operator::kAsIs>(plan, operands, really);
  if (op == Operator::kTransposed && !plan.lists.empty())
    return plan.lists.Multiply(plan.context, operands, really);
  if (op == Operator::kTransposed)
    return Run<Operator::kTransposed>(plan, operands, really);
  // No tile has the whole of a split row, so only those are read twice.
  const Span<double> split = plan.split_products;
  if (!split.empty())
    Run<Operator::kAsIs>(plan, {operands.values, operands.x, split}, really,
                         /*only_split=*/true);
  Run<Operator::kNormal>(plan, operands, really);
}

void ScaleResult(const Context& context, Operands operands) {
  ForEach(context, "ScaleResult", operands.y.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) { operands(i, 0); });
}

}  // namespace

Multiplier::Multiplier(const Submatrix& matrix, const TileRules* rules,
                       const Scratch& scratch)
    : plan_(std::make_unique<ProductPlan>(matrix, rules, scratch)) {
  // So that not even the first product waits for CUDA to load a kernel.
  ScaleResult(plan_->context, {});
  for (const ValueSpan values :
       {ValueSpan(Span<float>()), ValueSpan(Span<double>())}) {
    for (const Operator op :
         {Operator::kAsIs, Operator::kTransposed, Operator::kNormal}) {
      Dispatch(*plan_, op, {values}, /*really=*/false);
    }
  }
  plan_->context.Synchronize();
}

Multiplier::Multiplier(Multiplier&&) noexcept = default;
Multiplier& Multiplier::operator=(Multiplier&&) noexcept = default;
Multiplier::~Multiplier() = default;

const CrsSizes& Multiplier::sizes() const { return plan_->sizes; }

int64_t Multiplier::first_column() const { return plan_->first_column; }

void Multiplier::Multiply(Operator op, const Operands& operands) {
  if (operands.alpha == 0) return ScaleResult(plan_->context, operands);
  Dispatch(*plan_, op, operands, /*really=*/true);
}

}  // namespace blockcrs::internal
