#ifndef BLOCKCRS_SPARSE_TYPES_RANKS_H_
#define BLOCKCRS_SPARSE_TYPES_RANKS_H_

#include <cstdint>
#include <functional>
#include <string>

#include "blockcrs/context/error.h"
#include "blockcrs/context/span.h"

namespace blockcrs::internal {

inline InvalidArgument SplitEBlock(int64_t block, int ranks) {
  return InvalidArgument("E block " + std::to_string(block) + " has rows on " +
                         std::to_string(ranks) +
                         " ranks: give each E block's rows to one rank");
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
