#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "blockcrs/context/for_each.cuh"
#include "blockcrs/examples/solver/bal_model.h"

namespace solver {
namespace {

using blockcrs::Buffer;
using blockcrs::tools::BalObservation;
using blockcrs::tools::BalProblem;

constexpr int kPixelSize = blockcrs::tools::kBalResidualSize;
constexpr int kPointSize = blockcrs::tools::kBalPointSize;
constexpr int kCameraSize = blockcrs::tools::kBalCameraSize;

// In nanoseconds on one core, for an observation.
constexpr double kEvaluationCost = 80;

// The points' columns are E and the cameras' F. An observation is a row block
// with one cell in each. The arrays are written where the context's memory is.
blockcrs::BlockLayout DescribeJacobian(const blockcrs::Context& context,
                                       Span<const BalObservation> observations,
                                       int32_t num_points,
                                       int32_t num_cameras) {
  const int64_t count = observations.size();
  Buffer<int32_t> heights(context, count);
  Buffer<int32_t> widths(context, num_points + num_cameras);
  Buffer<int64_t> first_cell(context, count + 1);
  Buffer<int32_t> col_blocks(context, 2 * count);

  const Span<int32_t> width = widths;
  int32_t* height = heights.data();
  int64_t* first = first_cell.data();
  int32_t* col_block = col_blocks.data();
  ForEach(context, "Describe", std::max(count + 1, width.size()),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            if (i < width.size())
              width[i] = i < num_points ? kPointSize : kCameraSize;
            if (i <= count) first[i] = 2 * i;
            if (i >= count) return;
            height[i] = kPixelSize;
            col_block[2 * i] = observations[i].point;
            col_block[2 * i + 1] = num_points + observations[i].camera;
          });
  return {context, {heights, widths, first_cell, col_blocks}};
}

// An observation's cost. It writes its residual and its two cells, unless those
// arrays are null.
struct Observe {
  BLOCKCRS_HOST_DEVICE double operator()(int64_t i) const {
    const BalObservation seen = observations[i];
    double* e = jacobian
                    ? jacobian + i * kPixelSize * (kPointSize + kCameraSize)
                    : nullptr;
    double r[kPixelSize];
    blockcrs::tools::EvaluateBal(
        cameras + int64_t{seen.camera} * kCameraSize,
        points + int64_t{seen.point} * kPointSize, seen.x, seen.y, r, e,
        e ? e + int64_t{kPixelSize} * kPointSize : nullptr);
    for (int k = 0; residuals && k < kPixelSize; ++k)
      residuals[i * kPixelSize + k] = r[k];
    return (r[0] * r[0] + r[1] * r[1]) / 2;
  }

  const BalObservation* observations;
  const double* points;
  const double* cameras;
  double* residuals;
  double* jacobian;
};

void Add(const blockcrs::Context& context, Span<const double> x,
         Span<const double> step, Span<double> sum) {
  ForEach(context, "Step", x.size(),
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) { sum[i] = x[i] + step[i]; });
}

class BalModel final : public Model {
 public:
  BalModel(const blockcrs::Context& context, const BalProblem& problem)
      : sum_(context),
        num_points_(problem.num_points()),
        observations_(blockcrs::ToBuffer(context, problem.observations)),
        layout_(DescribeJacobian(context, observations_, num_points_,
                                 problem.num_cameras())),
        x_(context, layout_.num_cols()),
        trial_(context, layout_.num_cols()),
        jacobian_(context, layout_.num_values()),
        residuals_(context, layout_.num_rows()) {
    blockcrs::Copy(context, problem.points, Points(x_));
    blockcrs::Copy(context, problem.cameras, Cameras(x_));
  }

  const blockcrs::BlockLayout& layout() const override { return layout_; }
  int32_t num_e_blocks() const override { return num_points_; }

  double Linearize() override {
    return Evaluate(x_, residuals_.data(), jacobian_.data());
  }
  Span<const double> jacobian() const override { return jacobian_; }
  Span<const double> residuals() const override { return residuals_; }

  double Try(Span<const double> step) override {
    Add(layout_.context(), x_, step, trial_);
    return Evaluate(trial_, nullptr, nullptr);
  }
  void Accept() override { std::swap(x_, trial_); }

  void CopyTo(BalProblem& problem) {
    blockcrs::Copy(layout_.context(), Points(x_), problem.points);
    blockcrs::Copy(layout_.context(), Cameras(x_), problem.cameras);
  }

 private:
  Span<double> Points(Span<double> x) const {
    return x.subspan(0, int64_t{num_points_} * kPointSize);
  }
  Span<double> Cameras(Span<double> x) const {
    return x.subspan(Points(x).size(), x.size() - Points(x).size());
  }

  double Evaluate(Span<double> x, double* residuals, double* jacobian) {
    return sum_("Evaluate", observations_.size(),
                Observe{observations_.data(), x.data(), Cameras(x).data(),
                        residuals, jacobian},
                kEvaluationCost);
  }

  blockcrs::Reduce<double> sum_;
  int32_t num_points_;
  Buffer<BalObservation> observations_;
  blockcrs::BlockLayout layout_;
  Buffer<double> x_;
  Buffer<double> trial_;
  Buffer<double> jacobian_;
  Buffer<double> residuals_;
};

}  // namespace

Summary Solve(const blockcrs::Context& context, const Options& options,
              BalProblem& problem) {
  std::optional<BalModel> model;
  const Summary summary = Minimize(
      [&]() -> Model& { return model.emplace(context, problem); }, options);
  model->CopyTo(problem);
  return summary;
}

}  // namespace solver
