#include "blockcrs/sparse/interop/ceres.h"

#include <ceres/cost_function.h>
#include <ceres/types.h>

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <unordered_map>

#include "blockcrs/context/parallel.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/sparse/interop/ceres_order.h"
#include "blockcrs/sparse/interop/ceres_snapshot.h"

namespace blockcrs {
namespace {

// Cost functions differ in speed, so threads take turns at smaller pieces.
constexpr int64_t kPiecesPerThread = 4;
// Unknown, and the caller has asked for threads.
constexpr internal::Nanoseconds kPieceCost = 1e6;

// How far ahead cost functions are asked into the cache.
constexpr int64_t kRowBlocksAhead = 8;

// The position of an argument that is constant, or left out of the columns.
constexpr int64_t kNoCell = -1;

// Consecutive row blocks, which one thread evaluates.
//
// EvaluateResidualBlock writes to its parameter blocks, so concurrent calls on
// one problem race. A piece therefore has a problem of its own over the same
// parameters and functions, and all the arithmetic is still Ceres's.
struct Piece {
  static ceres::Problem::Options Borrowing() {
    ceres::Problem::Options options;
    options.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
    options.loss_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
    options.manifold_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
    options.disable_all_safety_checks = true;  // The original passed them.
    return options;
  }

  ceres::Problem problem{Borrowing()};
  int64_t first_row_block = 0;
  std::vector<ceres::ResidualBlockId> blocks;  // Null for a plain one.
  std::optional<int64_t> failed_row_block;     // In the last evaluation.
};

// Adds one of `from`'s residual blocks to the piece.
void Share(const ceres::Problem& from, ceres::ResidualBlockId block,
           std::vector<double*>& arguments, Piece& piece) {
  from.GetParameterBlocksForResidualBlock(block, &arguments);
  for (double* argument : arguments) {
    if (piece.problem.HasParameterBlock(argument)) continue;
    const bool constant = from.IsParameterBlockConstant(argument);
    piece.problem.AddParameterBlock(
        argument, from.ParameterBlockSize(argument),
        constant ? nullptr
                 : const_cast<ceres::Manifold*>(from.GetManifold(argument)));
    if (constant) piece.problem.SetParameterBlockConstant(argument);
  }
  piece.blocks.push_back(piece.problem.AddResidualBlock(
      const_cast<ceres::CostFunction*>(
          from.GetCostFunctionForResidualBlock(block)),
      const_cast<ceres::LossFunction*>(
          from.GetLossFunctionForResidualBlock(block)),
      arguments));
}

}  // namespace

struct CeresJacobian::State {
  BlockLayout Describe(const Context& context);
  void CutIntoPieces();
  template <typename Body>
  void ForEachPiece(const Body& body);
  void AnnounceNewPoint() const;
  bool EvaluatePlain(int64_t row_block, double* r, double** cells,
                     double& cost);
  void Evaluate(Piece& piece, bool cost_only);
  double Evaluate(bool cost_only);

  const ceres::Problem* problem = nullptr;
  std::optional<internal::ProblemSnapshot> snapshot;
  int32_t num_e_blocks = 0;
  ceres::Problem::EvaluateOptions options;
  std::optional<BlockLayout> layout;

  // One for each row block, and one more.
  std::vector<int64_t> first_row = {0};
  std::vector<int64_t> first_argument = {0};
  // Where each argument's cell starts in `values`, or kNoCell.
  std::vector<int64_t> argument_positions;
  std::vector<const double*> argument_values;
  std::vector<int32_t> argument_widths;
  // For each row block. With no loss and no manifold it is plain: Ceres would
  // add no arithmetic to its cost function, which is called directly. Otherwise
  // null.
  std::vector<const ceres::CostFunction*> plain_costs;

  std::vector<Piece> pieces;
  std::vector<double> values;
  std::vector<double> residuals;
  Eigen::VectorXd
      costs;  // Kept apart, so that the threads do not order their sum.
};

BlockLayout CeresJacobian::State::Describe(const Context& context) {
  std::vector<int32_t> widths;
  std::vector<bool> on_manifold;
  std::unordered_map<const double*, int32_t> varying(
      options.parameter_blocks.size());
  for (const double* block : options.parameter_blocks) {
    if (!problem->IsParameterBlockConstant(block)) {
      varying.emplace(block, static_cast<int32_t>(widths.size()));
    }
    widths.push_back(problem->ParameterBlockTangentSize(block));
    on_manifold.push_back(problem->HasManifold(block));
  }

  std::vector<int32_t> heights;
  std::vector<int64_t> first_cell = {0};
  std::vector<int32_t> col_blocks;
  std::vector<int64_t> positions;
  int64_t e_size = 0;
  int64_t f_size = 0;
  std::vector<double*> arguments;
  for (ceres::ResidualBlockId block : options.residual_blocks) {
    const ceres::CostFunction* cost =
        problem->GetCostFunctionForResidualBlock(block);
    const int32_t height = cost->num_residuals();
    bool plain = !options.apply_loss_function ||
                 problem->GetLossFunctionForResidualBlock(block) == nullptr;
    problem->GetParameterBlocksForResidualBlock(block, &arguments);
    for (const double* argument : arguments) {
      const auto found = varying.find(argument);
      argument_positions.push_back(found == varying.end() ? kNoCell : 0);
      argument_values.push_back(argument);
      argument_widths.push_back(found == varying.end() ? 0
                                                       : widths[found->second]);
      if (found == varying.end()) continue;
      plain &= !on_manifold[found->second];
      int64_t& size = found->second < num_e_blocks ? e_size : f_size;
      col_blocks.push_back(found->second);
      positions.push_back(size);
      size += int64_t{height} * widths[found->second];
    }
    plain_costs.push_back(plain ? cost : nullptr);
    heights.push_back(height);
    first_cell.push_back(static_cast<int64_t>(col_blocks.size()));
    first_row.push_back(first_row.back() + height);
    first_argument.push_back(static_cast<int64_t>(argument_positions.size()));
  }

  // Only now is it known where F starts.
  size_t cell = 0;
  for (int64_t& position : argument_positions) {
    if (position == kNoCell) continue;
    if (col_blocks[cell] >= num_e_blocks) positions[cell] += e_size;
    position = positions[cell++];
  }
  return {context, {heights, widths, first_cell, col_blocks, positions}};
}

template <typename Body>
void CeresJacobian::State::ForEachPiece(const Body& body) {
  internal::ParallelFor(options.num_threads,
                        static_cast<int64_t>(pieces.size()), kPieceCost,
                        [&](int64_t begin, int64_t end) {
                          for (int64_t i = begin; i < end; ++i) body(i);
                        });
}

void CeresJacobian::State::CutIntoPieces() {
  const int64_t count = layout->num_row_blocks();
  const int64_t num_pieces = std::min(
      count,
      options.num_threads == 1 ? 1 : kPiecesPerThread * options.num_threads);
  pieces.resize(num_pieces);
  ForEachPiece([&](int64_t i) {
    pieces[i].first_row_block = count * i / num_pieces;
    const int64_t end = count * (i + 1) / num_pieces;
    std::vector<double*> arguments;
    for (int64_t r = pieces[i].first_row_block; r < end; ++r) {
      if (plain_costs[r] != nullptr) {
        pieces[i].blocks.emplace_back();
      } else {
        Share(*problem, options.residual_blocks[r], arguments, pieces[i]);
      }
    }
  });
}

// The problem's EvaluationCallback, if it has one, can be reached only by
// evaluating something. A failure here recurs in the first piece.
void CeresJacobian::State::AnnounceNewPoint() const {
  if (options.residual_blocks.empty()) return;
  std::vector<double*> no_cells(first_argument[1] + 1, nullptr);
  problem->EvaluateResidualBlock(options.residual_blocks[0], false, nullptr,
                                 nullptr, no_cells.data());
}

// As in Ceres, an output that is left unset or is not finite is a failure.
bool CeresJacobian::State::EvaluatePlain(int64_t row_block, double* out,
                                         double** cells, double& cost) {
  using Vector = Eigen::Map<Eigen::VectorXd>;
  const ceres::CostFunction& function = *plain_costs[row_block];
  const int64_t height = first_row[row_block + 1] - first_row[row_block];
  const int64_t first = first_argument[row_block];
  Vector r(out, height);
  const auto for_each_output = [&](const auto& f) {
    f(r);
    if (cells == nullptr) return;
    for (int64_t k = first; k < first_argument[row_block + 1]; ++k)
      f(Vector(cells[k - first], height * argument_widths[k]));
  };
  for_each_output([](Vector v) {
    v.setConstant(std::numeric_limits<double>::quiet_NaN());
  });
  if (!function.Evaluate(argument_values.data() + first, r.data(), cells))
    return false;
  double zero = 0;
  for_each_output([&](const Vector& v) { zero += (0 * v).sum(); });
  cost = r.squaredNorm() / 2;
  return zero == 0;
}

void CeresJacobian::State::Evaluate(Piece& piece, bool cost_only) {
  std::vector<double*> cells;
  std::vector<double> spare;
  int64_t r = piece.first_row_block;
  for (ceres::ResidualBlockId block : piece.blocks) {
    if (r + kRowBlocksAhead < static_cast<int64_t>(plain_costs.size()))
      __builtin_prefetch(plain_costs[r + kRowBlocksAhead]);
    cells.clear();
    for (int64_t k = first_argument[r]; k < first_argument[r + 1]; ++k) {
      const int64_t position = argument_positions[k];
      cells.push_back(position == kNoCell ? nullptr : values.data() + position);
    }
    if (cost_only) spare.resize(first_row[r + 1] - first_row[r]);
    double* const out =
        cost_only ? spare.data() : residuals.data() + first_row[r];
    double** const jacobians = cost_only ? nullptr : cells.data();
    double& cost = costs[r];
    if (block == nullptr
            ? !EvaluatePlain(r, out, jacobians, cost)
            : !piece.problem.EvaluateResidualBlock(
                  block, options.apply_loss_function, &cost, out, jacobians)) {
      piece.failed_row_block = r;
      return;
    }
    ++r;
  }
  piece.failed_row_block.reset();
}

double CeresJacobian::State::Evaluate(bool cost_only) {
  snapshot->CheckUnchanged();
  snapshot->CheckManifolds(options.residual_blocks);
  AnnounceNewPoint();
  ForEachPiece([&](int64_t i) { Evaluate(pieces[i], cost_only); });
  for (const Piece& piece : pieces) {
    if (piece.failed_row_block) throw EvaluationFailed(*piece.failed_row_block);
  }
  return costs.sum();
}

EvaluationFailed::EvaluationFailed(int64_t row_block)
    : Error("residual block " + std::to_string(row_block) +
            ": its cost function or a manifold failed, or gave a number that "
            "is not finite"),
      row_block_(row_block) {}

CeresJacobian::CeresJacobian(const Context& context,
                             const ceres::Problem& problem,
                             const std::vector<double*>& e_blocks,
                             const ceres::Problem::EvaluateOptions& options)
    : state_(std::make_unique<State>()) {
  const internal::TraceRange range("CeresJacobian");
  if (options.num_threads < 1) {
    throw InvalidArgument("num_threads must be at least 1");
  }
  State& state = *state_;
  state.problem = &problem;
  state.options = internal::OrderBlocks(problem, e_blocks, options);
  state.snapshot.emplace(problem, options.num_threads)
      .CheckManifolds(state.options.residual_blocks);
  state.num_e_blocks = static_cast<int32_t>(e_blocks.size());
  const BlockLayout& layout = state.layout.emplace(state.Describe(context));
  state.values.resize(layout.num_values());
  state.residuals.resize(layout.num_rows());
  state.costs.resize(layout.num_row_blocks());
  state.CutIntoPieces();
}

CeresJacobian::CeresJacobian(CeresJacobian&&) noexcept = default;
CeresJacobian& CeresJacobian::operator=(CeresJacobian&&) noexcept = default;
CeresJacobian::~CeresJacobian() = default;

double CeresJacobian::Evaluate() {
  const internal::TraceRange range("CeresJacobian::Evaluate");
  return state_->Evaluate(/*cost_only=*/false);
}

double CeresJacobian::EvaluateCost() {
  const internal::TraceRange range("CeresJacobian::EvaluateCost");
  return state_->Evaluate(/*cost_only=*/true);
}

const BlockLayout& CeresJacobian::layout() const { return *state_->layout; }
int32_t CeresJacobian::num_e_blocks() const { return state_->num_e_blocks; }
const ceres::Problem::EvaluateOptions& CeresJacobian::options() const {
  return state_->options;
}
Span<const double> CeresJacobian::values() const { return state_->values; }
Span<const double> CeresJacobian::residuals() const {
  return state_->residuals;
}

}  // namespace blockcrs
