#ifndef BLOCKCRS_SPARSE_TYPES_RANKS_H_
#define BLOCKCRS_SPARSE_TYPES_RANKS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "blockcrs/context/error.h"
#include "blockcrs/context/span.h"

namespace blockcrs::internal {

// `holders` counts the ranks that have rows of each E block. A rank that
// eliminated only its part of one would be wrong.
template <typename Count>
void RefuseSplitEBlocks(const std::vector<Count>& holders) {
  for (size_t block = 0; block < holders.size(); ++block) {
    const int ranks = static_cast<int>(holders[block]);
    if (ranks <= 1) continue;
    throw InvalidArgument("E block " + std::to_string(block) + " has rows on " +
                          std::to_string(ranks) +
                          " ranks: give each E block's rows to one rank");
  }
}

// Processes that each hold some of a Jacobian's rows. All make the same calls,
// which block.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  // Runs `call`, the only place where the methods below may be used. If it
  // throws on one rank, this throws on all.
  virtual void Together(const std::function<void()>& call) = 0;

  // Replaces each rank's share, in its context's memory, by the sum of all. All
  // get the same bits.
  virtual void Add(Span<double> shares) = 0;

  virtual int64_t Least(int64_t number) = 0;

  // Throws InvalidArgument unless all ranks have the same number.
  virtual void RequireSame(int64_t number, const char* what) = 0;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_SPARSE_TYPES_RANKS_H_
