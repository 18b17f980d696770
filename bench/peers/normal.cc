// JᵀJ by a dense product, and by the loop that a pose graph's solver would
// have.

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "blockcrs/bench/peers/peers.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/handles.h"

namespace blockcrs::bench {
namespace {

// It starts from J as a dense matrix, and gives both triangles.
void ByGemm(Trial& trial) {
  constexpr double kOne = 1;
  constexpr double kZero = 0;
  const CrsSizes sizes = trial.scene().sizes();
  if (sizes.num_nonzeros != sizes.num_rows * sizes.num_cols) throw NoResult("");
  const auto n = static_cast<int>(sizes.num_cols);
  const Crs<double> j = trial.Converted();
  const double* jt = j.ref().values;  // By columns.
  Buffer<double> normal(trial.context(), sizes.num_cols * n);
  cublasHandle_t handle = CublasHandle(trial.context());
  trial.Measure(
      [&] {
        BLOCKCRS_CUBLAS(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n,
                                    static_cast<int>(sizes.num_rows), &kOne, jt,
                                    n, jt, n, &kZero, normal.data(), n));
      },
      [&] {
        const Buffer<double> x = trial.Weights(n);
        Buffer<double> y(trial.context(), n);
        BLOCKCRS_CUBLAS(cublasDgemv(handle, CUBLAS_OP_N, n, n, &kOne,
                                    normal.data(), n, x.data(), 1, &kZero,
                                    y.data(), 1));
        trial.check().Product(y, Checker::Of::kNormal);
      });
}

constexpr int kSide = 6;
using Block = Eigen::Matrix<double, kSide, kSide, Eigen::RowMajor>;
using Places = std::map<std::pair<int32_t, int32_t>, int32_t>;

void Check(const Trial& trial, const Places& places,
           const std::vector<Block>& blocks) {
  const std::vector<double> weights =
      ToHost(trial.context(), trial.Weights(trial.scene().sizes().num_cols));
  const auto size = static_cast<Eigen::Index>(weights.size());
  const Eigen::Map<const Eigen::VectorXd> x(weights.data(), size);
  Eigen::VectorXd y = Eigen::VectorXd::Zero(size);
  for (const auto& [pair, place] : places) {
    const int64_t a = int64_t{kSide} * pair.first;
    const int64_t b = int64_t{kSide} * pair.second;
    y.segment<kSide>(a) += blocks[place] * x.segment<kSide>(b);
    if (a != b)
      y.segment<kSide>(b) += blocks[place].transpose() * x.segment<kSide>(a);
  }
  trial.check().Product({y.data(), size}, Checker::Of::kNormal);
}

// On one core, into blocks whose places are known.
void ByFixedSizeLoop(Trial& trial) {
  const Shape& shape = trial.scene().shape();
  if (trial.AsBsr().side != kSide) throw NoResult("");
  const auto for_each_pair = [&](const auto& f) {
    for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
      for (int32_t a = shape.first_cell[r]; a < shape.first_cell[r + 1]; ++a) {
        for (int32_t b = shape.first_cell[r]; b <= a; ++b) f(a, b);
      }
    }
  };
  Places places;
  std::vector<int32_t> targets;
  for_each_pair([&](int32_t a, int32_t b) {
    const std::pair pair = {shape.cell_col_blocks[a], shape.cell_col_blocks[b]};
    targets.push_back(places.emplace(pair, static_cast<int32_t>(places.size()))
                          .first->second);
  });
  const double* values = trial.values().data();
  const auto cell = [values](int64_t c) {
    return Eigen::Map<const Block>(values + (c * kSide * kSide));
  };
  std::vector<Block> blocks(places.size());
  trial.Measure(
      [&] {
        std::ranges::fill(blocks, Block::Zero());
        const int32_t* target = targets.data();
        for_each_pair([&](int32_t a, int32_t b) {
          blocks[*target++].noalias() += cell(a).transpose() * cell(b);
        });
      },
      [&] { Check(trial, places, blocks); });
}

}  // namespace

std::vector<Peer> NormalPeers() {
  return {{"cublas", "normal/values", ByGemm, kDenseRows, Runs::kGpu},
          {"eigen", "normal/values", ByFixedSizeLoop, kMain, Runs::kCpu}};
}

}  // namespace blockcrs::bench
