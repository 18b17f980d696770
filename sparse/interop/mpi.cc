#include "blockcrs/sparse/interop/mpi.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <memory>

#include "blockcrs/context/device.h"
#include "blockcrs/context/span.h"
#include "blockcrs/context/trace.h"
#include "blockcrs/sparse/damped_arrays.h"

#define BLOCKCRS_MPI(...) CheckMpi((__VA_ARGS__), #__VA_ARGS__)

namespace blockcrs {
namespace {

// MPI returns a failure only if the communicator's error handler lets it.
void CheckMpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(std::string(call) + " failed: " + text.data());
}

struct Member {
  int rank = 0;
  int ranks = 0;
};

// Also refuses what MPI would answer by aborting.
Member MemberOf(MPI_Comm comm) {
  int started = 0;
  int ended = 0;
  BLOCKCRS_MPI(MPI_Initialized(&started));
  BLOCKCRS_MPI(MPI_Finalized(&ended));
  if (started == 0 || ended != 0) {
    throw InvalidArgument("MPI must be used between MPI_Init and MPI_Finalize");
  }
  if (comm == MPI_COMM_NULL) throw InvalidArgument("the communicator is null");
  Member member;
  BLOCKCRS_MPI(MPI_Comm_rank(comm, &member.rank));
  BLOCKCRS_MPI(MPI_Comm_size(comm, &member.ranks));
  return member;
}

// Throws on every rank unless all have the same `value`.
void RequireSame(MPI_Comm comm, int64_t value, const char* what) {
  std::array<int64_t, 2> most = {value, ~value};
  BLOCKCRS_MPI(
      MPI_Allreduce(MPI_IN_PLACE, most.data(), 2, MPI_INT64_T, MPI_MAX, comm));
  if (most[0] != ~most[1]) {
    throw InvalidArgument(std::string("the ranks disagree on ") + what + ": " +
                          std::to_string(~most[1]) + " and " +
                          std::to_string(most[0]));
  }
}

// A valid layout's sizes or column blocks, all of which fit.
std::vector<int32_t> Download(const Context& context, IndexSpan array) {
  return array.Visit([&](const auto* data) {
    const auto all = ToHost(context, Span(data, array.size()));
    return std::vector<int32_t>(all.begin(), all.end());
  });
}

void RequireSameColumns(MPI_Comm comm, const Context& context,
                        IndexSpan col_block_sizes) {
  RequireSame(comm, col_block_sizes.size(), "the number of column blocks");
  std::vector<int32_t> ours;
  std::vector<int32_t> first;
  OnAllRanks(comm, [&] { first = ours = Download(context, col_block_sizes); });
  BLOCKCRS_MPI(MPI_Bcast(first.data(), static_cast<int>(first.size()),
                         MPI_INT32_T, 0, comm));
  OnAllRanks(comm, [&] {
    const auto [a, b] = std::mismatch(ours.begin(), ours.end(), first.begin());
    if (a == ours.end()) return;
    throw InvalidArgument("column block " + std::to_string(a - ours.begin()) +
                          " has size " + std::to_string(*a) + ", but " +
                          std::to_string(*b) + " on rank 0");
  });
}

void RequireWholeEBlocks(MPI_Comm comm, const Context& context,
                         const LayoutArrays& own_rows, int32_t num_e_blocks) {
  RequireSame(comm, num_e_blocks, "the number of E blocks");
  if (num_e_blocks == 0) return;
  std::vector<int> holders = OnAllRanks(comm, [&] {
    const std::vector<int32_t> widths =
        Download(context, own_rows.col_block_sizes);
    internal::CheckNumEBlocks(num_e_blocks, own_rows.col_block_sizes.size());
    std::vector<int> held(num_e_blocks);
    for (const int32_t block : Download(context, own_rows.cell_col_blocks)) {
      if (block < num_e_blocks && widths[block] > 0) held[block] = 1;
    }
    return held;
  });
  BLOCKCRS_MPI(MPI_Allreduce(MPI_IN_PLACE, holders.data(), num_e_blocks,
                             MPI_INT, MPI_SUM, comm));
  internal::RefuseSplitEBlocks(holders);
}

// Puts a share at the start of `scratch`, with room for AddInOrder.
template <typename Scalar>
void Load(MPI_Comm comm, const Context& context, Span<const Scalar> share,
          std::vector<Scalar>& scratch) {
  const int ranks = MemberOf(comm).ranks;
  const int64_t slice = (share.size() + ranks - 1) / ranks;
  if (slice > INT32_MAX) {
    throw Overflow("MPI cannot count " + std::to_string(slice) +
                   " values a rank: sum the array in parts");
  }
  scratch.resize(std::max<size_t>(scratch.size(), 2 * slice * ranks));
  Copy(context, share, Span(scratch.data(), share.size()));
}

// MPI_Allreduce may add in any order. Instead each rank collects one slice of
// every share, adds that up, and hands it out, which moves as many bytes.
template <typename Scalar>
void AddInOrder(MPI_Comm comm, int64_t size, std::vector<Scalar>& scratch) {
  if (size == 0) return;
  const int ranks = MemberOf(comm).ranks;
  const int64_t slice = (size + ranks - 1) / ranks;
  Scalar* const whole = scratch.data();
  Scalar* const slices = whole + (slice * ranks);
  const int count = static_cast<int>(slice);
  MPI_Datatype type = std::is_same_v<Scalar, float> ? MPI_FLOAT : MPI_DOUBLE;
  BLOCKCRS_MPI(MPI_Alltoall(whole, count, type, slices, count, type, comm));
  for (int64_t i = 0; i < slice; ++i) {
    double sum = slices[i];
    for (int rank = 1; rank < ranks; ++rank) sum += slices[(rank * slice) + i];
    slices[i] = static_cast<Scalar>(sum);
  }
  BLOCKCRS_MPI(MPI_Allgather(slices, count, type, whole, count, type, comm));
}

// The ranks meet before each exchange, and at the end of each call. One that
// throws goes straight to the next meeting, where the others learn of it.
class MpiRanks final : public internal::Ranks {
 public:
  MpiRanks(MPI_Comm comm, const Context& context)
      : comm_(comm), context_(context) {}

  void Together(const std::function<void()>& call) override {
    std::exception_ptr failure;
    meeting_ = false;
    try {
      call();
    } catch (...) {
      if (meeting_) throw;
      failure = std::current_exception();
    }
    OnAllRanks(comm_, [&] {
      if (failure) std::rethrow_exception(failure);
    });
  }

  void Add(Span<double> shares) override {
    Load<double>(comm_, context_, shares, scratch_);
    Meet();
    AddInOrder(comm_, shares.size(), scratch_);
    Copy(context_, Span(scratch_.data(), shares.size()), shares);
  }

  int64_t Least(int64_t number) override {
    Meet();
    BLOCKCRS_MPI(
        MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT64_T, MPI_MIN, comm_));
    return number;
  }

  void RequireSame(int64_t number, const char* what) override {
    Meet();
    blockcrs::RequireSame(comm_, number, what);
  }

 private:
  void Meet() {
    meeting_ = true;
    OnAllRanks(comm_, [] {});
    meeting_ = false;
  }

  MPI_Comm comm_;
  Context context_;
  std::vector<double> scratch_;
  bool meeting_ = false;
};

}  // namespace

RankError::RankError(int rank, const std::string& message)
    : Error("rank " + std::to_string(rank) + ": " + message), rank_(rank) {}

void internal::RunOnAllRanks(MPI_Comm comm, const std::function<void()>& step) {
  const Member member = MemberOf(comm);
  std::exception_ptr failure;
  // Of a fixed size, as the failure may be a lack of memory.
  std::array<char, 1024> message = {"an exception of an unknown type"};
  try {
    step();
  } catch (const std::exception& error) {
    failure = std::current_exception();
    std::snprintf(message.data(), message.size(), "%s", error.what());
  } catch (...) {
    failure = std::current_exception();
  }
  int culprit = failure ? member.rank : member.ranks;
  BLOCKCRS_MPI(
      MPI_Allreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, comm));
  if (culprit == member.ranks) return;
  BLOCKCRS_MPI(
      MPI_Bcast(message.data(), message.size(), MPI_CHAR, culprit, comm));
  if (failure) std::rethrow_exception(failure);
  throw RankError(culprit, message.data());
}

std::optional<int> DeviceForRank(MPI_Comm comm) {
  const int rank = MemberOf(comm).rank;
  MPI_Comm node = MPI_COMM_NULL;
  BLOCKCRS_MPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank,
                                   MPI_INFO_NULL, &node));
  const int rank_on_node = MemberOf(node).rank;
  BLOCKCRS_MPI(MPI_Comm_free(&node));
  const int devices = CountDevices().count;
  if (devices == 0) return std::nullopt;
  return rank_on_node % devices;
}

RankLayout MakeRankLayout(MPI_Comm comm, const Context& context,
                          const LayoutArrays& own_rows, int32_t num_e_blocks) {
  const BlockLayout layout =
      OnAllRanks(comm, [&] { return BlockLayout(context, own_rows); });
  RequireSameColumns(comm, context, own_rows.col_block_sizes);
  RequireWholeEBlocks(comm, context, own_rows, num_e_blocks);
  const int64_t rows = layout.num_rows();
  int64_t end_row = 0;
  int64_t total_rows = 0;
  BLOCKCRS_MPI(MPI_Scan(&rows, &end_row, 1, MPI_INT64_T, MPI_SUM, comm));
  BLOCKCRS_MPI(
      MPI_Allreduce(&rows, &total_rows, 1, MPI_INT64_T, MPI_SUM, comm));
  return {layout, end_row - rows, total_rows};
}

StepSolver MakeRankStepSolver(MPI_Comm comm, const RankLayout& own,
                              int32_t num_e_blocks) {
  return {own.layout, num_e_blocks, OnAllRanks(comm, [&] {
            return std::make_shared<MpiRanks>(comm, own.layout.context());
          })};
}

template <typename Scalar>
void RankSum::Add(const Scalar* share, Scalar* total, int64_t size) {
  auto& scratch = std::get<std::vector<Scalar>>(scratch_);
  OnAllRanks(comm_, [&] { Load(comm_, context_, Span(share, size), scratch); });
  AddInOrder(comm_, size, scratch);
  OnAllRanks(comm_, [&] {
    Copy(context_, Span(scratch.data(), size), Span(total, size));
  });
}

void RankSum::operator()(ValueSpan share, MutableValueSpan total) {
  const internal::TraceRange range("RankSum");
  OnAllRanks(comm_, [&] {
    if (share.size() != total.size() || share.wide() != total.wide()) {
      throw InvalidArgument(
          "a share and its total must have one size and one scalar type");
    }
  });
  RequireSame(comm_, share.size(), "the size of a sum");
  RequireSame(comm_, share.wide() ? 64 : 32, "the bits in a sum's scalar type");
  int damped = internal::IsDamped(share.data()) ? 1 : 0;
  BLOCKCRS_MPI(
      MPI_Allreduce(MPI_IN_PLACE, &damped, 1, MPI_INT, MPI_SUM, comm_));
  if (damped > 1) {
    throw InvalidArgument(
        "the shares of " + std::to_string(damped) +
        " ranks include a diagonal D, which would be added that "
        "often: pass RankSum the BlockDiagonal and D instead");
  }
  total.Visit([&](auto* data) {
    using Scalar = std::remove_pointer_t<decltype(data)>;
    Add(static_cast<const Scalar*>(share.data()), data, share.size());
  });
}

}  // namespace blockcrs
