#ifndef BLOCKCRS_SPARSE_INTEROP_MPI_H_
#define BLOCKCRS_SPARSE_INTEROP_MPI_H_

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "blockcrs/context/any_span.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/error.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/step_solver.h"
#include "blockcrs/sparse/sums.h"

// A Jacobian whose row blocks are spread over MPI ranks, in rank order.
//
// Every function here is collective and blocks: all ranks of the communicator
// call it, in the same order. It succeeds on all of them or throws on all. MPI
// is only ever handed host memory.
namespace blockcrs {

// What the other ranks throw when a step fails on one. The message has that
// rank's own.
class RankError : public Error {
 public:
  RankError(int rank, const std::string& message);

  // The lowest that failed.
  int rank() const { return rank_; }

 private:
  int rank_;
};

namespace internal {
void RunOnAllRanks(MPI_Comm comm, const std::function<void()>& step);
}  // namespace internal

// Returns step(), which must not communicate. If it throws anywhere, each rank
// where it did throws that exception, and the others throw RankError, so that
// nobody is left waiting in a later collective.
template <typename Step>
auto OnAllRanks(MPI_Comm comm, const Step& step) {
  if constexpr (std::is_void_v<decltype(step())>) {
    internal::RunOnAllRanks(comm, step);
  } else {
    std::optional<decltype(step())> result;
    internal::RunOnAllRanks(comm, [&] { result.emplace(step()); });
    return *std::move(result);
  }
}

// For ContextOptions::device: the caller's rank on its node, modulo the GPUs
// that it sees. Empty if it sees none.
std::optional<int> DeviceForRank(MPI_Comm comm);

// One rank's rows, and where they lie in the whole.
struct RankLayout {
  BlockLayout layout;
  int64_t first_row;
  int64_t total_rows;
};

// `own_rows` has this rank's row blocks, perhaps none, and every column block.
// Throws if it is invalid anywhere, if the ranks' column blocks differ, or if
// two ranks have rows of one of the first `num_e_blocks` column blocks.
RankLayout MakeRankLayout(MPI_Comm comm, const Context& context,
                          const LayoutArrays& own_rows,
                          int32_t num_e_blocks = 0);

// A solver for the whole Jacobian, of which each rank passes its own rows, in
// any order. Its Update and Solve are collective. All ranks give Solve the same
// D and options, and get the same step and result. It borrows `comm`.
//
// Throws if two ranks have rows of one E block, or if only some use a GPU.
StepSolver MakeRankStepSolver(MPI_Comm comm, const RankLayout& own,
                              int32_t num_e_blocks = 0);

// Adds up the ranks' shares of Jᵀy, of squared column norms, of block diagonals
// or of a dot product. Terms are added in double and in rank order, so every
// rank gets the same bits, on every run with that many ranks.
//
// It borrows `comm`, and keeps host scratch of twice the largest array.
class RankSum {
 public:
  RankSum(MPI_Comm comm, const Context& context)
      : comm_(comm), context_(context) {}

  // The arrays, which may be the same one, are anywhere that Copy reaches. They
  // have one size and one scalar type on all ranks. Throws InvalidArgument if
  // the shares of two ranks are sums that include a diagonal D.
  void operator()(ValueSpan share, MutableValueSpan total);

  // Makes each rank's updated `blocks` those of the whole Jacobian, plus D²
  // just once, ready to invert. Any earlier D is dropped.
  template <typename Scalar, typename Index>
  void operator()(BlockDiagonal<Scalar, Index>& blocks,
                  ValueSpan diagonal = {}) {
    const Span share(blocks.ref().values, blocks.ref().num_nonzeros);
    std::vector<Scalar> total = OnAllRanks(comm_, [&] {
      blocks.SetDiagonal({});
      return ToHost(blocks.context(), share);
    });
    (*this)(total, total);
    OnAllRanks(comm_, [&] { blocks.SetProduct(total, diagonal); });
  }

 private:
  template <typename Scalar>
  void Add(const Scalar* share, Scalar* total, int64_t size);

  MPI_Comm comm_;
  Context context_;
  std::tuple<std::vector<float>, std::vector<double>> scratch_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_INTEROP_MPI_H_
