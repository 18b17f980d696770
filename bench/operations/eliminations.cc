#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "blockcrs/bench/harness/trial.h"
#include "blockcrs/bench/operations/operations.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/sparse/schur_matrix.h"

namespace blockcrs::bench {
namespace {

size_t Check(const Trial& trial, const SchurMatrix<double>& s) {
  return trial.check().Schur(ArraysOf(s.ref()));
}

void Build(Trial& trial) {
  const Buffer<double> d = trial.UnitDamping();
  const ValueSpan values = trial.values();
  trial.MeasureMaking(
      Packing::kWhole,
      [&](const BlockLayout& layout) {
        SchurMatrix<double> s(layout, trial.scene().shape().num_e_blocks);
        s.Update(values, d);
        return s;
      },
      [&](const SchurMatrix<double>& s) { return Check(trial, s); });
}

// As Ceres's eliminator does, it makes a small S dense, and reduces a
// right-hand side.
template <bool kNewValues>
void Eliminate(Trial& trial) {
  const Buffer<double> d = trial.UnitDamping();
  const ValueSpan values = trial.values();
  SchurMatrix<double> s(trial.layout(), trial.scene().shape().num_e_blocks);
  s.Update(values, trial.Weights(d.size()));
  const int64_t n = s.num_f_cols();
  Buffer<double> dense(trial.context(), n <= kWidestDenseSchur ? n * n : 0);
  Buffer<double> reduced(trial.context(), n);
  trial.Measure(
      [&] {
        kNewValues ? s.Update(values, d) : s.SetDiagonal(d);
        s.ReducedRhs(d, reduced);
        if (!dense.empty()) s.WriteDense(dense);
      },
      [&] { Check(trial, s); });
}

std::vector<double> Times(const Context& context, const Shape& shape,
                          const CrsRef<double>& blocks,
                          const std::vector<double>& x) {
  const std::vector<double> values =
      ToHost(context, Span(blocks.values, blocks.num_nonzeros));
  std::vector<double> y;
  const double* next = values.data();
  for (const int32_t n : shape.col_block_sizes) {
    const double* part = x.data() + y.size();
    for (int32_t i = 0; i < n; ++i, next += n)
      y.push_back(std::inner_product(next, next + n, part, 0.0));
  }
  return y;
}

void Invert(Trial& trial) {
  BlockDiagonal<double> blocks(trial.layout());
  blocks.Update(trial.values());
  trial.Measure([&] { blocks.Invert(); },
                [&] {
                  const Context& context = trial.context();
                  const Shape& shape = trial.scene().shape();
                  const std::vector<double> x =
                      ToHost(context, trial.Weights(blocks.ref().num_cols));
                  const std::vector<double> again =
                      Times(context, shape, blocks.inverse(),
                            Times(context, shape, blocks.ref(), x));
                  for (size_t i = 0; i < x.size(); ++i) {
                    if (!(std::abs(again[i] - x[i]) < 1e-9))
                      throw WrongOutput("wrong inverse");
                  }
                });
}

}  // namespace

std::vector<Operation> Eliminations() {
  constexpr int kReal = kMain | kSolver;
  constexpr Traffic kCopy = {Floor::kCopy, 8, 0};
  return {
      {"schur/build", Build, kReal, Runs::kEither, kCopy},
      {"schur/values", Eliminate<true>, kReal, Runs::kBoth, kCopy},
      {"schur/diagonal", Eliminate<false>, kReal, Runs::kEither, kCopy},
      {"sums/inverse", Invert, kInverses, Runs::kBoth, {Floor::kNone, 0, 0}},
  };
}

}  // namespace blockcrs::bench
