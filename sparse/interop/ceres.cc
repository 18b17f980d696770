#include "blockcrs/sparse/interop/ceres.h"

#include <ceres/cost_function.h>
#include <ceres/types.h>

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <iterator>
#include <limits>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <unordered_map>

#include "blockcrs/context/device.h"
#include "blockcrs/context/parallel.h"
#include "blockcrs/context/pinned_array.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/sparse/interop/ceres_order.h"
#include "blockcrs/sparse/interop/ceres_snapshot.h"

namespace blockcrs {
namespace {

// Cost functions differ in speed, so threads take turns at smaller pieces.
// Those that need a problem of their own cost more to make.
constexpr int64_t kPiecesPerThread = 4;
constexpr int64_t kPlainPiecesPerThread = 32;
// Unknown, and the caller has asked for threads.
constexpr internal::Nanoseconds kPieceCost = 1e6;

// Of finding one of a row block's arguments among the columns.
constexpr internal::Nanoseconds kArgumentCost = 20;

// An argument's cell, if it varies and is among the columns.
struct ArgumentCell {
  int64_t position;   // In the value array.
  int32_t col_block;  // Or -1.
  int32_t width;
};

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
  using RowBlock = internal::ProblemSnapshot::RowBlock;

  ~State() {
    const DeviceGuard guard(layout ? layout->context().device() : -1,
                            std::nothrow);
    outputs.reset();
  }

  const RowBlock* rows() const { return snapshot->row_blocks().data(); }
  void FindCells(std::vector<int32_t>& widths);
  BlockLayout Describe(const Context& context);
  bool IsPlain(int64_t row_block) const;
  void CutIntoPieces();
  template <typename Body>
  void ForEachPiece(const Body& body);
  void AnnounceNewPoint() const;
  bool EvaluatePlain(int64_t row_block, double* out, double** cells,
                     double& cost);
  void Evaluate(Piece& piece, bool cost_only);
  double Evaluate(bool cost_only);

  const ceres::Problem* problem = nullptr;
  std::optional<internal::ProblemSnapshot> snapshot;
  int32_t num_e_blocks = 0;
  ceres::Problem::EvaluateOptions options;
  std::optional<BlockLayout> layout;
  std::vector<ArgumentCell> argument_cells;
  std::vector<bool> on_manifold;  // For each column block.

  std::vector<Piece> pieces;
  std::optional<internal::PinnedArray> outputs;
  Span<double> values;
  Span<double> residuals;
  // Kept apart, so that the threads do not order their sum.
  Eigen::VectorXd costs;
};

// Leaves out their positions. Lists the column blocks' widths.
void CeresJacobian::State::FindCells(std::vector<int32_t>& widths) {
  std::unordered_map<const double*, int32_t> varying(
      options.parameter_blocks.size());
  for (const double* block : options.parameter_blocks) {
    if (!problem->IsParameterBlockConstant(block))
      varying.emplace(block, static_cast<int32_t>(widths.size()));
    widths.push_back(problem->ParameterBlockTangentSize(block));
    on_manifold.push_back(problem->HasManifold(block));
  }
  const std::vector<double*>& arguments = snapshot->arguments();
  argument_cells.resize(arguments.size());
  internal::ParallelFor(options.num_threads, std::ssize(arguments),
                        kArgumentCost, [&](int64_t begin, int64_t end) {
                          for (int64_t k = begin; k < end; ++k) {
                            const auto found = varying.find(arguments[k]);
                            argument_cells[k] =
                                found == varying.end()
                                    ? ArgumentCell{0, -1, 0}
                                    : ArgumentCell{0, found->second,
                                                   widths[found->second]};
                          }
                        });
}

BlockLayout CeresJacobian::State::Describe(const Context& context) {
  std::vector<int32_t> widths;
  FindCells(widths);
  const size_t count = options.residual_blocks.size();
  std::vector<int32_t> heights(count);
  int64_t next_position = 0;
  for (const bool in_e : {true, false}) {
    for (size_t r = 0; r < count; ++r) {
      heights[r] =
          static_cast<int32_t>(rows()[r + 1].first_row - rows()[r].first_row);
      for (int64_t k = rows()[r].first_argument;
           k < rows()[r + 1].first_argument; ++k) {
        ArgumentCell& cell = argument_cells[k];
        if ((cell.col_block < num_e_blocks) != in_e) continue;
        cell.position = next_position;
        next_position += int64_t{heights[r]} * cell.width;
      }
    }
  }

  std::vector<int64_t> first_cell(count + 1);
  std::vector<int32_t> col_blocks;
  std::vector<int64_t> positions;
  col_blocks.reserve(argument_cells.size());
  positions.reserve(argument_cells.size());
  for (size_t r = 0; r < count; ++r) {
    for (int64_t k = rows()[r].first_argument; k < rows()[r + 1].first_argument;
         ++k) {
      if (argument_cells[k].col_block < 0) continue;
      col_blocks.push_back(argument_cells[k].col_block);
      positions.push_back(argument_cells[k].position);
    }
    first_cell[r + 1] = std::ssize(col_blocks);
  }
  return {context, {heights, widths, first_cell, col_blocks, positions}};
}

// With no loss and no manifold, Ceres would add no arithmetic to a row block's
// cost function, which is then called directly.
bool CeresJacobian::State::IsPlain(int64_t row_block) const {
  const RowBlock* row = rows() + row_block;
  return (!options.apply_loss_function || row->loss == nullptr) &&
         std::none_of(argument_cells.begin() + row[0].first_argument,
                      argument_cells.begin() + row[1].first_argument,
                      [&](const ArgumentCell& cell) {
                        return cell.col_block >= 0 &&
                               on_manifold[cell.col_block];
                      });
}

template <typename Body>
void CeresJacobian::State::ForEachPiece(const Body& body) {
  internal::ParallelFor(options.num_threads, std::ssize(pieces), kPieceCost,
                        [&](int64_t begin, int64_t end) {
                          for (int64_t i = begin; i < end; ++i) body(i);
                        });
}

void CeresJacobian::State::CutIntoPieces() {
  const int64_t count = layout->num_row_blocks();
  int64_t plain = 0;
  while (plain < count && IsPlain(plain)) ++plain;
  const int64_t each =
      plain == count ? kPlainPiecesPerThread : kPiecesPerThread;
  const int64_t num_pieces = std::min(
      count, options.num_threads == 1 ? 1 : each * options.num_threads);
  pieces.resize(num_pieces);
  ForEachPiece([&](int64_t i) {
    pieces[i].first_row_block = count * i / num_pieces;
    const int64_t end = count * (i + 1) / num_pieces;
    std::vector<double*> arguments;
    for (int64_t r = pieces[i].first_row_block; r < end; ++r) {
      if (r < plain || IsPlain(r)) {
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
  std::vector<double*> no_cells;
  snapshot->CheckRowBlock(0, no_cells);
  no_cells.assign(no_cells.size() + 1, nullptr);
  problem->EvaluateResidualBlock(options.residual_blocks[0], false, nullptr,
                                 nullptr, no_cells.data());
}

// As in Ceres, an output that is left unset or is not finite is a failure.
bool CeresJacobian::State::EvaluatePlain(int64_t row_block, double* out,
                                         double** cells, double& cost) {
  using Vector = Eigen::Map<Eigen::VectorXd>;
  const RowBlock* row = rows() + row_block;
  const int64_t height = row[1].first_row - row[0].first_row;
  const int64_t first = row[0].first_argument;
  Vector r(out, height);
  const auto for_each_output = [&](const auto& f) {
    f(r);
    if (cells == nullptr) return;
    for (int64_t k = first; k < row[1].first_argument; ++k)
      f(Vector(cells[k - first], height * argument_cells[k].width));
  };
  for_each_output([](Vector v) {
    v.setConstant(std::numeric_limits<double>::quiet_NaN());
  });
  if (!row->cost->Evaluate(snapshot->arguments().data() + first, r.data(),
                           cells))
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
    snapshot->CheckRowBlock(r, cells);
    const RowBlock* row = rows() + r;
    const ArgumentCell* next = argument_cells.data() + row->first_argument;
    for (double*& cell : cells) {
      cell = next->col_block < 0 ? nullptr : values.data() + next->position;
      ++next;
    }
    if (cost_only) spare.resize(row[1].first_row - row[0].first_row);
    double* const out =
        cost_only ? spare.data() : residuals.data() + row->first_row;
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
  snapshot->CheckFirst();
  AnnounceNewPoint();
  ForEachPiece([&](int64_t i) { Evaluate(pieces[i], cost_only); });
  for (const Piece& piece : pieces) {
    if (piece.failed_row_block) throw EvaluationFailed(*piece.failed_row_block);
  }
  snapshot->CheckLast();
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
  state.snapshot.emplace(problem, state.options.residual_blocks,
                         options.num_threads);
  state.num_e_blocks = static_cast<int32_t>(e_blocks.size());
  const BlockLayout& layout = state.layout.emplace(state.Describe(context));
  const DeviceGuard guard(context.device());
  const Span<double> outputs =
      state.outputs
          .emplace(context.pinned_resource(),
                   internal::ContextStream(context.stream()),
                   (layout.num_values() + layout.num_rows()) * sizeof(double))
          .as<double>();
  state.values = outputs.subspan(0, layout.num_values());
  state.residuals = outputs.subspan(layout.num_values(), layout.num_rows());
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
