#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "blockcrs/bench/operations/operations.h"
#include "blockcrs/bench/scene_with_ceres.h"
#include "ceres/block_random_access_dense_matrix.h"
#include "ceres/block_random_access_sparse_matrix.h"
#include "ceres/detect_structure.h"
#include "ceres/schur_eliminator.h"

namespace blockcrs::bench {
namespace {

using Pairs = std::set<std::pair<int, int>>;

// The blocks of S's upper triangle. Ceres takes rows that are sorted by E
// block, with those that have none at the end.
Pairs BlocksOfS(const Shape& shape) {
  // Beyond these, setting Ceres up takes many seconds.
  constexpr int64_t kMostFBlocks = 50'000;
  constexpr int64_t kMostPairs = 5'000'000;
  const int32_t num_e = shape.num_e_blocks;
  const int64_t num_f = std::ssize(shape.col_block_sizes) - num_e;
  if (num_f > kMostFBlocks) throw NoResult("");
  std::vector<bool> present(num_f * num_f);
  std::vector<std::pair<int, int>> pairs;
  const auto add = [&](int a, int b) {
    if (present[a * num_f + b]) return;
    present[a * num_f + b] = true;
    pairs.emplace_back(a, b);
    if (pairs.size() > kMostPairs) throw NoResult("");
  };
  for (int f = 0; f < num_f; ++f) add(f, f);
  std::vector<int32_t> track;
  int32_t last_e = -1;
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    const int32_t e =
        std::min(shape.cell_col_blocks[shape.first_cell[r]], num_e);
    if (e < last_e) throw NoResult("");
    if (std::exchange(last_e, e) != e || e == num_e) track.clear();
    for (int32_t c = shape.first_cell[r] + (e < num_e ? 1 : 0);
         c < shape.first_cell[r + 1]; ++c) {
      const int32_t f = track.emplace_back(shape.cell_col_blocks[c] - num_e);
      for (const int32_t other : track)
        add(std::min(f, other), std::max(f, other));
    }
  }
  std::ranges::sort(pairs);
  return {pairs.begin(), pairs.end()};
}

double FormOf(theirs::BlockRandomAccessMatrix& s, const Pairs& pairs,
              const std::vector<theirs::Block>& blocks) {
  long double form = 0;
  for (const auto& [a, b] : pairs) {
    int row = 0;
    int col = 0;
    int unused = 0;
    int stride = 0;
    const double* values =
        s.GetCell(a, b, &row, &col, &unused, &stride)->values;
    for (int64_t i = 0; i < blocks[a].size; ++i) {
      for (int64_t j = 0; j < blocks[b].size; ++j) {
        form += (a == b ? 1 : 2) * values[(row + i) * stride + col + j] *
                Weight(blocks[a].position + i) * Weight(blocks[b].position + j);
      }
    }
  }
  return static_cast<double>(form);
}

}  // namespace

void EliminateWithCeres(Trial& trial) {
  Scene& scene = trial.scene();
  const int32_t num_e = scene.shape().num_e_blocks;
  if (!CeresTakes(scene.shape(), Packing::kWhole) ||
      !CanEliminate(scene.shape()))
    throw NoResult("");
  const Pairs pairs = BlocksOfS(scene.shape());
  const auto& j = CeresOf(trial).matrix(trial, Packing::kWhole);
  const theirs::CompressedRowBlockStructure& structure = *j.block_structure();

  theirs::ContextImpl context;
  theirs::LinearSolver::Options options;
  options.context = &context;
  options.num_threads = Context::Cpu().num_threads();
  context.EnsureMinimumThreads(options.num_threads - 1);
  theirs::DetectStructure(structure, num_e, &options.row_block_size,
                          &options.e_block_size, &options.f_block_size);
  const auto eliminator = theirs::SchurEliminatorBase::Create(options);
  eliminator->Init(num_e, /*assume_full_rank_ete=*/true, &structure);

  const std::vector<theirs::Block> blocks = theirs::Tail(
      structure.cols, static_cast<int>(structure.cols.size()) - num_e);
  const int64_t n = j.num_cols() - scene.first_col(num_e);
  std::unique_ptr<theirs::BlockRandomAccessMatrix> s;
  if (n <= kWidestDenseSchur) {
    s = std::make_unique<theirs::BlockRandomAccessDenseMatrix>(
        blocks, &context, options.num_threads);
  } else {
    s = std::make_unique<theirs::BlockRandomAccessSparseMatrix>(
        blocks, pairs, &context, options.num_threads);
  }
  const std::vector<double> ones(std::max(j.num_rows(), j.num_cols()), 1);
  std::vector<double> reduced(n);
  trial.Measure(
      [&] {
        eliminator->Eliminate(theirs::BlockSparseMatrixData(j), ones.data(),
                              ones.data(), s.get(), reduced.data());
      },
      [&] { trial.check().SchurForm(FormOf(*s, pairs, blocks)); });
}

}  // namespace blockcrs::bench
