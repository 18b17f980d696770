#ifndef BLOCKCRS_SPARSE_INTEROP_CERES_SNAPSHOT_H_
#define BLOCKCRS_SPARSE_INTEROP_CERES_SNAPSHOT_H_

#include <ceres/problem.h>

#include <cstdint>
#include <vector>

namespace blockcrs::internal {

// All that a CeresJacobian takes for granted about its problem, which Ceres
// lets anyone change without notice. It borrows the problem.
class ProblemSnapshot {
 public:
  struct RowBlock {
    ceres::ResidualBlockId id;
    const ceres::CostFunction* cost;
    const ceres::LossFunction* loss;
    int64_t first_row;
    int64_t first_argument;
  };

  // Of these residual blocks. Throws as CheckFirst does for a manifold.
  ProblemSnapshot(const ceres::Problem& problem,
                  const std::vector<ceres::ResidualBlockId>& row_blocks,
                  int num_threads);

  // With one more, which has only the totals.
  const std::vector<RowBlock>& row_blocks() const { return row_blocks_; }
  const std::vector<double*>& arguments() const { return arguments_; }

  // An evaluation makes these three checks in turn. Each throws InvalidArgument
  // if the problem has changed in anything but its values. Ceres finds a
  // parameter block in a tree for each question, so most are asked about last,
  // when their row blocks have shown that they exist and have their old sizes.

  // The lists of blocks, and the parameter blocks that have a manifold, or are
  // in the first row block or in none. Throws EvaluationFailed where a manifold
  // fails at the present values, since Ceres would abort.
  void CheckFirst();

  // Call it just before evaluating that block, which needs the same memory.
  void CheckRowBlock(int64_t r, std::vector<double*>& scratch) const;

  // The other parameter blocks, once every row block has passed.
  void CheckLast() const;

 private:
  struct ParameterBlock {
    const double* values;
    const ceres::Manifold* manifold;
    int tangent_size;
    bool constant;
  };

  void ListParameterBlocks();
  ParameterBlock Look(const double* values) const;
  void CheckManifold(const ParameterBlock& block,
                     std::vector<double>& scratch) const;

  const ceres::Problem& problem_;
  int num_threads_;
  std::vector<RowBlock> row_blocks_;
  std::vector<double*> arguments_;
  std::vector<int32_t> argument_sizes_;
  std::vector<ParameterBlock> checked_first_;
  std::vector<ParameterBlock> checked_last_;
  std::vector<ceres::ResidualBlockId> ids_;  // As of the last look.
  std::vector<ceres::ResidualBlockId> original_ids_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_SPARSE_INTEROP_CERES_SNAPSHOT_H_
