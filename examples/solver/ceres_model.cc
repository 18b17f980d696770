#include "blockcrs/examples/solver/ceres_model.h"

#include <ceres/manifold.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>

#include "blockcrs/sparse/interop/ceres.h"

namespace solver {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::max();

ceres::Problem::EvaluateOptions OnThreadsOf(const blockcrs::Context& context) {
  ceres::Problem::EvaluateOptions options;
  options.num_threads = context.num_threads();
  return options;
}

// The problem's own arrays hold the point last tried, and x when this goes.
class CeresModel final : public Model {
 public:
  CeresModel(const blockcrs::Context& context, const ceres::Problem& problem,
             const std::vector<double*>& e_blocks)
      : jacobian_(context, problem, e_blocks, OnThreadsOf(context)),
        step_(layout().num_cols()) {
    int64_t column = 0;
    for (double* values : jacobian_.options().parameter_blocks) {
      const Block block = {values, problem.ParameterBlockSize(values),
                           problem.GetManifold(values), column, x_.size()};
      column += block.manifold ? block.manifold->TangentSize() : block.size;
      if (problem.IsParameterBlockConstant(values)) continue;
      for (int i = 0; i < block.size; ++i) {
        if (problem.GetParameterLowerBound(values, i) > -kUnbounded ||
            problem.GetParameterUpperBound(values, i) < kUnbounded)
          throw std::invalid_argument(
              "this solver takes no bounds on parameters");
      }
      blocks_.push_back(block);
      x_.insert(x_.end(), values, values + block.size);
    }
  }
  CeresModel(const CeresModel&) = delete;
  CeresModel& operator=(const CeresModel&) = delete;
  ~CeresModel() override {
    for (const Block& block : blocks_)
      std::copy_n(&x_[block.kept], block.size, block.values);
  }

  const blockcrs::BlockLayout& layout() const override {
    return jacobian_.layout();
  }
  int32_t num_e_blocks() const override { return jacobian_.num_e_blocks(); }

  double Linearize() override { return jacobian_.Evaluate(); }
  Span<const double> jacobian() const override { return jacobian_.values(); }
  Span<const double> residuals() const override {
    return jacobian_.residuals();
  }

  // A point where the problem cannot be evaluated is simply rejected.
  double Try(Span<const double> step) override {
    constexpr double kRejected = std::numeric_limits<double>::infinity();
    blockcrs::Copy(layout().context(), step, step_);
    for (const Block& block : blocks_) {
      const double* x = &x_[block.kept];
      const double* delta = step_.data() + block.column;
      if (block.manifold == nullptr) {
        std::transform(x, x + block.size, delta, block.values, std::plus<>());
      } else if (!block.manifold->Plus(x, delta, block.values)) {
        return kRejected;
      }
    }
    try {
      return jacobian_.EvaluateCost();
    } catch (const blockcrs::EvaluationFailed&) {
      return kRejected;
    }
  }

  void Accept() override {
    for (const Block& block : blocks_)
      std::copy_n(block.values, block.size, &x_[block.kept]);
  }

 private:
  struct Block {
    double* values;
    int size;
    const ceres::Manifold* manifold;
    int64_t column;
    size_t kept;  // Where it is in x_.
  };

  blockcrs::CeresJacobian jacobian_;
  std::vector<Block> blocks_;  // Those that vary.
  std::vector<double> x_;
  std::vector<double> step_;
};

}  // namespace

Summary Solve(const blockcrs::Context& context, const Options& options,
              ceres::Problem& problem, const std::vector<double*>& e_blocks) {
  std::optional<CeresModel> model;
  return Minimize(
      [&]() -> Model& { return model.emplace(context, problem, e_blocks); },
      options);
}

}  // namespace solver
