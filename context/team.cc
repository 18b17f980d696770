// On a busy machine a loop is held up only by a helper that loses its core in
// the middle of a task. So helpers offer their cores between tasks, where
// losing one costs the loop nothing. Or it is held up by a caller that shares
// its core, and stays there as long as helpers fill all the others. So helpers
// rest when they find their cores wanted, and one does when the caller has lost
// its.

#include "blockcrs/context/team.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "blockcrs/context/thread_pool.h"

namespace blockcrs::internal {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

// The busy rows of //bench:conversion are behind these.
// How long a helper looks for another loop before it goes back to sleep.
constexpr microseconds kLinger{5000};
// How long it works or looks before it offers its core.
constexpr microseconds kStint{100};
// A helper whose core was then taken for this long rests for so long.
constexpr microseconds kTaken{500};
constexpr microseconds kLongRest{8000};
// How long one rests to leave an idle core for the caller.
constexpr microseconds kShortRest{500};
// How long the caller waits for the last tasks before it frees its own core.
constexpr microseconds kPatience{200};

// For a thread that spins. It leaves the core's other hardware thread room.
void Pause() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

// Whether the calling thread has been preempted since it last asked.
bool HasLostItsCore() {
  thread_local int64_t seen = 0;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return std::exchange(seen, usage.ru_nivcsw) != usage.ru_nivcsw;
}

// A helper's time on its core.
class Stint {
 public:
  explicit Stint(std::atomic<bool>& room_wanted) : room_wanted_(room_wanted) {}

  // Offers the core if it is time to. Returns false if the helper should rest.
  bool GoesOn() {
    const Clock::time_point now = Clock::now();
    if (now - start_ < kStint) return true;
    std::this_thread::yield();
    start_ = Clock::now();
    if (start_ - now > kTaken) {
      rest_ = kLongRest;
    } else if (room_wanted_ && room_wanted_.exchange(false)) {
      rest_ = kShortRest;
    }
    return rest_ == microseconds::zero();
  }

  void RestIfDue() {
    if (rest_ == microseconds::zero()) return;
    std::this_thread::sleep_for(std::exchange(rest_, microseconds::zero()));
    start_ = Clock::now();
  }

 private:
  std::atomic<bool>& room_wanted_;
  Clock::time_point start_ = Clock::now();
  microseconds rest_{0};
};

// One call of RunOnTeam. Each member of its team holds it once. A helper may
// still do so after that call has returned, and then finds no task to take.
class Loop {
 public:
  Loop(int team, int num_tasks, Deal deal, const std::function<void(int)>& task)
      : task_(task),
        team_(team),
        shares_(deal == Deal::kShares ? team : 1),
        unfinished_(num_tasks),
        holders_(team) {
    const auto count = static_cast<int>(shares_.size());
    for (int k = 0; k < count; ++k) {
      shares_[k].next = num_tasks * k / count;
      shares_[k].end = num_tasks * (k + 1) / count;
    }
    std::fegetenv(&rounding_);
  }

  struct LetGo {
    void operator()(Loop* loop) const {
      if (--loop->holders_ == 0) delete loop;
    }
  };
  using Hold = std::unique_ptr<Loop, LetGo>;

  int team() const { return team_; }

  // Goes from its own share on to the others'. The caller is member 0, and
  // keeps its core.
  void Work(int member, Stint* stint) {
    if (member > 0) std::fesetenv(&rounding_);
    for (size_t k = 0; k < shares_.size() && unfinished_ > 0; ++k) {
      Share& share = shares_[(member + k) % shares_.size()];
      if (k > 0 && share.next >= share.end) continue;
      for (int i = share.next++; i < share.end; i = share.next++) {
        Run(i);
        if (stint != nullptr && !stint->GoesOn()) return;
      }
    }
  }

  void Finish() {
    const Clock::time_point end = Clock::now() + kPatience;
    while (unfinished_ > 0 && Clock::now() < end) Pause();
    if (unfinished_ > 0) {
      std::unique_lock lock(mutex_);
      caller_sleeps_ = true;
      finished_.wait(lock, [this] { return unfinished_ == 0; });
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct alignas(64) Share {
    std::atomic<int> next;
    int end;
  };

  void Run(int i) {
    try {
      task_(i);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_ || i < failed_task_) {
        failure_ = std::current_exception();
        failed_task_ = i;
      }
    }
    if (--unfinished_ > 0 || !caller_sleeps_) return;
    const std::scoped_lock lock(mutex_);
    finished_.notify_one();
  }

  const std::function<void(int)>& task_;
  int team_;
  std::vector<Share> shares_;
  std::fenv_t
      rounding_;  // The caller's, so that any thread gives the same bits.
  alignas(64) std::atomic<int> unfinished_;
  std::atomic<bool> caller_sleeps_ = false;
  alignas(64) std::atomic<int> holders_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::exception_ptr failure_;
  int failed_task_ = 0;
};

class Helpers {
 public:
  static Helpers& OfThisProcess() {
    static std::atomic<Helpers*> current = nullptr;
    // A child has none of its parent's threads, and may have its locks.
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] {
          if (Helpers* helpers = current) helpers->inherited_ = true;
        });
    Helpers* helpers = current;
    while (helpers == nullptr || helpers->inherited_) {
      auto fresh = std::make_unique<Helpers>(helpers);
      if (current.compare_exchange_strong(helpers, fresh.get())) {
        return *fresh.release();
      }
    }
    return *helpers;
  }

  explicit Helpers(const Helpers* parents)
      : parents_(parents),
        members_(std::clamp<int64_t>(sysconf(_SC_NPROCESSORS_ONLN), 2,
                                     kLargestTeam)) {}

  // How many of `wanted` threads, the caller included, a loop can have.
  int Muster(int wanted) {
    std::call_once(made_, [this] {
      pool_ = new ThreadPool(static_cast<int>(members_.size()) - 1);
    });
    return 1 + pool_->Grow(wanted - 1);
  }

  // An offer that a helper has not taken by now gives way to this one.
  void Offer(Loop& loop) {
    for (int member = 1; member < loop.team(); ++member)
      const Loop::Hold stale(members_[member].offer.exchange(&loop));
    WakeTwo(loop.team());
    if (HasLostItsCore()) room_wanted_ = true;
  }

 private:
  struct alignas(64) Member {
    std::atomic<Loop*> offer = nullptr;
    std::atomic<bool> awake = false;
  };

  // Waking a thread takes a system call, so those woken wake the rest.
  void WakeTwo(int team) {
    for (int member = 1, woken = 0; member < team && woken < 2; ++member) {
      std::atomic<bool>& awake = members_[member].awake;
      if (awake || awake.exchange(true)) continue;
      pool_->Schedule([this, member] { Serve(member); });
      ++woken;
    }
  }

  void Serve(int member) {
    Member& self = members_[member];
    bool just_woken = true;
    Stint stint(room_wanted_);
    for (Clock::time_point worked = Clock::now();
         self.offer != nullptr || Clock::now() - worked < kLinger;) {
      stint.RestIfDue();
      if (self.offer == nullptr) {
        if (stint.GoesOn()) Pause();
        continue;
      }
      const Loop::Hold loop(self.offer.exchange(nullptr));
      if (std::exchange(just_woken, false)) WakeTwo(loop->team());
      loop->Work(member, &stint);
      worked = Clock::now();
    }
    self.awake = false;
  }

  [[maybe_unused]] const Helpers* parents_;  // So that it is not a leak.
  std::atomic<bool> inherited_ = false;
  std::vector<Member> members_;  // The first stands for the caller.
  alignas(64) std::atomic<bool> room_wanted_ = false;
  std::once_flag made_;
  ThreadPool* pool_ = nullptr;
};

}  // namespace

void RunOnTeam(int num_threads, int num_tasks, Deal deal,
               const std::function<void(int)>& task) {
  Helpers& helpers = Helpers::OfThisProcess();
  const Loop::Hold loop(new Loop(
      helpers.Muster(std::min(num_threads, num_tasks)), num_tasks, deal, task));
  helpers.Offer(*loop);
  loop->Work(/*member=*/0, nullptr);
  loop->Finish();
}

}  // namespace blockcrs::internal
