#include "blockcrs/sparse/interop/ceres_snapshot.h"

#include <ceres/cost_function.h>
#include <ceres/manifold.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>
#include <string>
#include <utility>

#include "blockcrs/context/error.h"
#include "blockcrs/context/parallel.h"
#include "blockcrs/sparse/interop/ceres.h"

namespace blockcrs::internal {
namespace {

// Ceres finds a parameter block in a tree, and a residual block at once.
constexpr Nanoseconds kParameterBlockCost = 150;
constexpr Nanoseconds kResidualBlockCost = 30;
constexpr Nanoseconds kIdCost = 2;

// How far ahead residual blocks are asked into the cache.
constexpr int64_t kBlocksAhead = 16;

constexpr char kChangedBlock[] =
    "changed a block's size, its manifold or whether it is constant";

[[noreturn]] void Refuse(const std::string& change) {
  throw InvalidArgument("the ceres::Problem has " + change +
                        " since its CeresJacobian was made");
}

}  // namespace

ProblemSnapshot::ProblemSnapshot(
    const ceres::Problem& problem,
    const std::vector<ceres::ResidualBlockId>& row_blocks, int num_threads)
    : problem_(problem),
      num_threads_(num_threads),
      row_blocks_(row_blocks.size() + 1) {
  const auto count = std::ssize(row_blocks);
  ParallelFor(
      num_threads, count, kResidualBlockCost, [&](int64_t begin, int64_t end) {
        for (int64_t r = begin; r < end; ++r) {
          ceres::ResidualBlockId id = row_blocks[r];
          const ceres::CostFunction* cost =
              problem.GetCostFunctionForResidualBlock(id);
          row_blocks_[r] = {
              id, cost, problem.GetLossFunctionForResidualBlock(id),
              cost->num_residuals(),
              static_cast<int64_t>(cost->parameter_block_sizes().size())};
        }
      });
  int64_t rows = 0;
  int64_t arguments = 0;
  for (RowBlock& block : row_blocks_) {
    rows += std::exchange(block.first_row, rows);
    arguments += std::exchange(block.first_argument, arguments);
  }
  arguments_.resize(arguments);
  argument_sizes_.resize(arguments);
  ParallelFor(
      num_threads, count, kResidualBlockCost, [&](int64_t begin, int64_t end) {
        std::vector<double*> own;
        for (int64_t r = begin; r < end; ++r) {
          problem.GetParameterBlocksForResidualBlock(row_blocks[r], &own);
          std::ranges::copy(own,
                            arguments_.begin() + row_blocks_[r].first_argument);
          const std::vector<int32_t>& sizes =
              row_blocks_[r].cost->parameter_block_sizes();
          std::ranges::copy(
              sizes, argument_sizes_.begin() + row_blocks_[r].first_argument);
        }
      });

  problem.GetResidualBlocks(&original_ids_);
  ListParameterBlocks();
}

void ProblemSnapshot::ListParameterBlocks() {
  std::vector<double*> blocks;
  problem_.GetParameterBlocks(&blocks);
  std::ranges::sort(blocks, std::less<>());
  std::vector<std::atomic<bool>> used(blocks.size());
  const auto is_used = [&](int64_t argument) -> std::atomic<bool>& {
    return used[std::ranges::lower_bound(blocks, arguments_[argument],
                                         std::less<>()) -
                blocks.begin()];
  };
  ParallelFor(num_threads_, std::ssize(arguments_), kResidualBlockCost,
              [&](int64_t begin, int64_t end) {
                for (int64_t k = begin; k < end; ++k) {
                  if (std::atomic<bool>& flag = is_used(k); !flag) flag = true;
                }
              });
  // Ceres itself evaluates the first row block, with any new manifold.
  for (int64_t k = 0;
       row_blocks_.size() > 1 && k < row_blocks_[1].first_argument; ++k)
    is_used(k) = false;
  std::vector<ParameterBlock> all(blocks.size());
  ParallelFor(num_threads_, std::ssize(blocks), kParameterBlockCost,
              [&](int64_t begin, int64_t end) {
                std::vector<double> scratch;
                for (int64_t i = begin; i < end; ++i)
                  CheckManifold(all[i] = Look(blocks[i]), scratch);
              });
  for (size_t i = 0; i < all.size(); ++i)
    (used[i] && all[i].manifold == nullptr ? checked_last_ : checked_first_)
        .push_back(all[i]);
}

ProblemSnapshot::ParameterBlock ProblemSnapshot::Look(
    const double* values) const {
  return {values, problem_.GetManifold(values),
          problem_.ParameterBlockTangentSize(values),
          problem_.IsParameterBlockConstant(values)};
}

void ProblemSnapshot::CheckManifold(const ParameterBlock& block,
                                    std::vector<double>& scratch) const {
  if (block.manifold == nullptr || block.constant) return;
  scratch.assign(
      static_cast<size_t>(block.manifold->AmbientSize()) * block.tangent_size,
      std::numeric_limits<double>::quiet_NaN());
  if (block.manifold->PlusJacobian(block.values, scratch.data()) &&
      std::ranges::all_of(scratch, [](double x) { return std::isfinite(x); }))
    return;
  const int64_t use =
      std::ranges::find(arguments_, block.values) - arguments_.begin();
  const auto after = std::partition_point(
      row_blocks_.begin(), row_blocks_.end(),
      [&](const RowBlock& row) { return row.first_argument <= use; });
  if (after != row_blocks_.end())
    throw EvaluationFailed(after - row_blocks_.begin() - 1);
}

// The first item is the list of residual blocks, and the rest are the parameter
// blocks.
void ProblemSnapshot::CheckFirst() {
  const auto count = std::ssize(checked_first_);
  const auto num_ids = std::ssize(original_ids_);
  if (problem_.NumResidualBlocks() != num_ids ||
      problem_.NumParameterBlocks() != count + std::ssize(checked_last_))
    Refuse("gained or lost blocks");
  const auto cost_before = [&](int64_t i) {
    return i == 0 ? 0
                  : (kIdCost * static_cast<double>(num_ids)) +
                        (kParameterBlockCost * static_cast<double>(i));
  };
  ParallelFor(num_threads_, count + 1, cost_before,
              [&](int64_t begin, int64_t end) {
                if (begin == 0) problem_.GetResidualBlocks(&ids_);
                std::vector<double> scratch;
                for (int64_t i = std::max<int64_t>(begin, 1); i < end; ++i) {
                  const ParameterBlock& then = checked_first_[i - 1];
                  if (!problem_.HasParameterBlock(then.values))
                    Refuse("replaced a parameter block");
                  const ParameterBlock now = Look(then.values);
                  if (now.manifold != then.manifold ||
                      now.tangent_size != then.tangent_size ||
                      now.constant != then.constant)
                    Refuse(kChangedBlock);
                  CheckManifold(now, scratch);
                }
              });
  ParallelFor(num_threads_, num_ids, kIdCost, [&](int64_t begin, int64_t end) {
    if (!std::equal(ids_.begin() + begin, ids_.begin() + end,
                    original_ids_.begin() + begin))
      Refuse("replaced a residual block");
  });
}

// A new block or function can have the address of a freed one, and is then
// called in its place. That is right as long as the rest agrees.
void ProblemSnapshot::CheckRowBlock(int64_t r,
                                    std::vector<double*>& scratch) const {
  if (r + kBlocksAhead < std::ssize(row_blocks_)) {
    __builtin_prefetch(row_blocks_[r + kBlocksAhead].id);
    __builtin_prefetch(row_blocks_[r + kBlocksAhead].cost);
  }
  const RowBlock& block = row_blocks_[r];
  const RowBlock& next = row_blocks_[r + 1];
  problem_.GetParameterBlocksForResidualBlock(block.id, &scratch);
  if (problem_.GetCostFunctionForResidualBlock(block.id) != block.cost ||
      problem_.GetLossFunctionForResidualBlock(block.id) != block.loss ||
      block.cost->num_residuals() != next.first_row - block.first_row ||
      !std::equal(scratch.begin(), scratch.end(),
                  arguments_.begin() + block.first_argument,
                  arguments_.begin() + next.first_argument))
    Refuse("replaced a residual block");
  const int32_t* then = argument_sizes_.data() + block.first_argument;
  for (const int32_t size : block.cost->parameter_block_sizes()) {
    if (size != *then++) Refuse(kChangedBlock);
  }
}

void ProblemSnapshot::CheckLast() const {
  ParallelFor(
      num_threads_, std::ssize(checked_last_), kParameterBlockCost,
      [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const ParameterBlock& then = checked_last_[i];
          if (problem_.HasManifold(then.values) ||
              problem_.IsParameterBlockConstant(then.values) != then.constant)
            Refuse(kChangedBlock);
        }
      });
}

}  // namespace blockcrs::internal
