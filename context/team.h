#ifndef BLOCKCRS_CONTEXT_TEAM_H_
#define BLOCKCRS_CONTEXT_TEAM_H_

#include <cstdint>
#include <functional>

namespace blockcrs::internal {

inline constexpr int kLargestTeam = 256;

// How a loop's tasks are dealt out. With shares, each thread starts on a run of
// its own, which it may have in its cache and whose pages no other thread is
// faulting in. Staging's short loops end sooner if all take tasks in turn.
enum class Deal : uint8_t { kShares, kInTurn };

// Calls task(i) for each i in [0, num_tasks), on the calling thread and on
// whichever of `num_threads` - 1 helpers turn up. The whole process shares one
// set of helpers. Returns when every task has ended, and rethrows the exception
// of the lowest that threw.
void RunOnTeam(int num_threads, int num_tasks, Deal deal,
               const std::function<void(int)>& task);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_CONTEXT_TEAM_H_
