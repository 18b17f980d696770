#include <bit>
#include <cmath>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/kernels/primitives/assign.h"
#include "blockcrs/kernels/primitives/shared_results.cuh"
#include "blockcrs/kernels/step/conjugate_gradients.cuh"
#include "blockcrs/kernels/step/stepper.h"

namespace blockcrs::internal {
namespace {

// For each of E's columns, whether another rank has its rows. Throws if an E
// block's rows are on several.
Buffer<bool> FindForeign(const Layout& layout, int32_t num_e, int64_t num_cols,
                         Ranks& ranks) {
  const Context& context = layout.context;
  const Pattern p = layout.pattern;
  const int32_t* start = layout.column_order().start;
  Buffer<double> counts(context, num_e);
  double* holders = counts.data();
  ForEach(context, "FindOwnBlocks", num_e, [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
    holders[b] = start[b] < start[b + 1];
  });
  ranks.Add(counts);
  RefuseSplitEBlocks(ToHost(context, counts));
  Buffer<bool> buffer(context, num_cols);
  bool* foreign = buffer.data();
  ForEach(context, "FindForeignColumns", num_e,
          [=] BLOCKCRS_HOST_DEVICE(int32_t b) {
            for (int64_t col = p.col_start[b]; col < p.col_start[b + 1]; ++col)
              foreign[col] = holders[b] > 0 && start[b] == start[b + 1];
          });
  return buffer;
}

void Mask(const Context& context, const bool* foreign, ValueSpan diagonal,
          Span<double> masked) {
  ForEach(context, "MaskDiagonal", masked.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            masked[i] = foreign[i] ? 1 : diagonal.empty() ? 0 : diagonal[i];
          });
}

// Ranks with another D or other options would leave the iterations apart.
int64_t Fingerprint(Reduce<TwoSums>& reduce, ValueSpan diagonal,
                    const StepOptions& options) {
  const TwoSums sums = reduce(
      "Fingerprint", diagonal.size(), [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
        const double d = diagonal[i];
        return TwoSums{d == 0 ? 0 : (i + 1.0) * std::log(std::abs(d)),
                       d == 0 ? 0 : i + 1.0};
      });
  uint64_t hash = options.max_iterations;
  for (const double number :
       {sums.first, sums.second, options.tolerance, options.min_gain}) {
    const auto bits = std::bit_cast<uint64_t>(number);
    hash = (hash ^ bits ^ hash >> 32) * 0x9E3779B97F4A7C15;
  }
  return static_cast<int64_t>(hash >> 1);
}

void Damp(const Context& context, const double* squared_norms, double lambda,
          MutableValueSpan diagonal) {
  ForEach(context, "WriteDamping", diagonal.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            diagonal.Set(i, squared_norms[i] == 0
                                ? 1
                                : std::sqrt(lambda * squared_norms[i]));
          });
}

// Starts a solve, or stops it at once.
struct Inspect {
  BLOCKCRS_HOST_DEVICE TwoSums operator()(int64_t i) const {
    const double d = diagonal.empty() ? 0 : diagonal[i];
    return {
        std::isfinite(squared_norms[i] + d * d) && std::isfinite(gradient[i])
            ? 0.0
            : 1,
        gradient[i] == 0 ? 0.0 : 1};
  }

  BLOCKCRS_HOST_DEVICE void operator()(TwoSums counts) const {
    Progress& now = *progress = {};
    if (counts.first > 0) return now.Stop(StepStatus::kNotFinite);
    if (counts.second == 0) return now.Stop(StepStatus::kZeroGradient);
    if (*failed_e_block < 0 && *failed_f_block < 0) return;
    now.result.failed_block =
        *failed_e_block >= 0 ? *failed_e_block : num_e_blocks + *failed_f_block;
    now.Stop(StepStatus::kNotPositiveDefinite);
  }

  Progress* progress;
  const double* squared_norms;
  const double* gradient;
  ValueSpan diagonal;
  const int32_t* failed_e_block;
  const int32_t* failed_f_block;
  int32_t num_e_blocks;
};

// Writes the step −x. With ρ the residual of x, which is 0 over E, the decrease
// is ½ xᵀ(Jᵀr + ρ + D²x).
struct Conclude {
  BLOCKCRS_HOST_DEVICE TwoSums operator()(int64_t i) const {
    const int64_t f = i - x_e.size();
    const double x = f < 0 ? x_e[i] : x_f[f];
    const double d = diagonal.empty() ? 0 : diagonal[i];
    step.Set(i, -x);
    return {x * (gradient[i] + (f < 0 ? 0 : residual[f]) + d * (d * x)) / 2,
            std::isfinite(step[i]) ? 0.0 : 1};
  }

  BLOCKCRS_HOST_DEVICE void operator()(TwoSums sums) const {
    progress->result.predicted_decrease = sums.first;
    if (sums.second > 0 || !std::isfinite(sums.first))
      progress->Stop(StepStatus::kNotFinite);
  }

  Progress* progress;
  Span<const double> x_e;
  const double* x_f;
  const double* residual;
  const double* gradient;
  ValueSpan diagonal;
  MutableValueSpan step;
};

}  // namespace

Stepper::Stepper(const Layout& layout, int32_t num_e_blocks, Ranks* ranks,
                 const BandRules* rules)
    : size_(layout.sizes.num_cols),
      num_e_blocks_(num_e_blocks),
      ranks_(ranks),
      schur_(SchurOperator::For(layout, num_e_blocks, rules)),
      inverter_(schur_->f_blocks(), layout.largest_block[1]),
      cg_(std::make_unique<ConjugateGradients>(schur_->f_blocks())) {
  const Context& context = layout.context;
  const int64_t entries = schur_->f_blocks().num_entries();
  if (ranks != nullptr) {
    ranks->RequireSame(num_e_blocks, "the number of E blocks");
    ranks->RequireSame(context.is_cuda(), "whether they use a GPU");
    foreign_ = FindForeign(layout, num_e_blocks, schur_->num_e_cols(), *ranks);
    own_gradient_ = {context, size_};
    failed_e_block_ = {context, 1};
  }
  totals_ = KeptDoubles(context, 2 * size_);
  reduced_ = KeptDoubles(context, schur_->num_f_cols() + entries);
  preconditioner_ = KeptDoubles(context, entries);
  x_e_ = KeptDoubles(context, schur_->num_e_cols());
  Assign(context, {}, reduced_);  // The upper triangles are sent with the rest.
  Damp(context, nullptr, 0, {});  // Loads the kernel.
}

Stepper::~Stepper() = default;

void Stepper::Add(Span<double> shares) const {
  if (ranks_ != nullptr) ranks_->Add(shares);
}

void Stepper::Update(ValueSpan values, ValueSpan residuals) {
  schur_->SetValues(values, totals_.span().subspan(0, size_));
  schur_->Gradient(residuals, totals_.span().subspan(size_, size_));
  if (ranks_ != nullptr) Assign(schur_->context(), gradient(), own_gradient_);
  Add(totals_);
}

void Stepper::WriteDamping(double lambda, MutableValueSpan diagonal) const {
  Damp(schur_->context(), squared_norms().data(), lambda, diagonal);
}

// D_E, but 1 where another rank has the rows: such a block must not fail here,
// and its share of x_E is 0 with any D.
ValueSpan Stepper::OwnDiagonal(ValueSpan diagonal) {
  if (ranks_ == nullptr) return diagonal;
  Mask(schur_->context(), foreign_.data(), diagonal, x_e_);
  return x_e_;
}

StepResult Stepper::Solve(ValueSpan diagonal, MutableValueSpan step,
                          const StepOptions& options) {
  const Context& context = schur_->context();
  const int64_t n = schur_->num_f_cols();
  const ValueSpan d_f =
      diagonal.empty() ? diagonal : diagonal.subspan(size_ - n, n);
  const ValueSpan b = ranks_ != nullptr ? own_gradient_.span() : gradient();
  const Span<double> blocks =
      reduced_.span().subspan(n, preconditioner_.size());

  schur_->Eliminate(OwnDiagonal(diagonal));
  const int32_t* failed_e_block = schur_->inverter().failed_block();
  if (ranks_ != nullptr) {
    ranks_->RequireSame(Fingerprint(cg_->reduce(), diagonal, options),
                        "a hash of the diagonal D and the options");
    // Read as unsigned, -1 is above every block.
    const auto first = static_cast<int32_t>(
        ranks_->Least(static_cast<uint32_t>(Read(context, failed_e_block))));
    Copy(context, Span(&first, 1), failed_e_block_);
    failed_e_block = failed_e_block_.data();
  }
  schur_->ReducedRhs(b, reduced_.span().subspan(0, n));
  schur_->DiagonalBlocks(blocks);
  Add(reduced_);
  inverter_.Invert({blocks, preconditioner_, d_f});
  const Inspect inspect = {
      cg_->progress(), squared_norms().data(),   gradient().data(), diagonal,
      failed_e_block,  inverter_.failed_block(), num_e_blocks_};
  cg_->reduce().AndThen("Inspect", size_, inspect, inspect, 2);

  const auto multiply = [&](Span<const double> x, Span<double> y,
                            const bool* needless) {
    schur_->Multiply(x, y, {}, needless);
    Add(y);
  };
  StepResult result = cg_->Solve({multiply, ranks_ != nullptr, d_f,
                                  preconditioner_.data(), reduced_.data()},
                                 options)
                          .result;

  if (result.status < StepStatus::kZeroGradient) {
    schur_->BackSubstitute(b, cg_->solution(), x_e_);
    Add(x_e_);
    const Conclude conclude = {cg_->progress(),
                               x_e_,
                               cg_->solution().data(),
                               cg_->residual(result.iterations),
                               gradient().data(),
                               diagonal,
                               step};
    cg_->reduce().AndThen("Conclude", size_, conclude, conclude, 2);
    result = Read(context, cg_->progress()).result;
    if (!result.failed()) return result;
  }
  Assign(context, {}, step);
  result.predicted_decrease = 0;
  return result;
}

}  // namespace blockcrs::internal
