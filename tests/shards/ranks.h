#ifndef BLOCKCRS_TESTS_SHARDS_RANKS_H_
#define BLOCKCRS_TESTS_SHARDS_RANKS_H_

#include <gmock/gmock.h>
#include <mpi.h>

#include <string>

#include "blockcrs/sparse/interop/mpi.h"
#include "blockcrs/tests/context/helpers.h"

namespace blockcrs::test {

inline int Rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int Ranks() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

inline bool IsLastRank() { return Rank() == Ranks() - 1; }

// The step fails on the last rank with an E, and with its message on the rest.
template <typename E, typename Step>
void ExpectFailureOnTheLast(const Step& step, const std::string& message) {
  if (IsLastRank()) {
    EXPECT_THAT(step, ThrowsWith<E>(message));
  } else {
    EXPECT_THAT(step, ThrowsWith<RankError>(
                          "rank " + std::to_string(Ranks() - 1), message));
  }
}

}  // namespace blockcrs::test

#endif  // BLOCKCRS_TESTS_SHARDS_RANKS_H_
