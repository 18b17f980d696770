#ifndef BLOCKCRS_SPARSE_STATE_PTR_H_
#define BLOCKCRS_SPARSE_STATE_PTR_H_

#include <memory>
#include <utility>

#include "blockcrs/context/error.h"

namespace blockcrs::internal {

// Owns the state of a move-only public type. Once that has been moved from,
// every use throws InvalidArgument.
template <typename State>
class StatePtr {
 public:
  StatePtr() = default;
  StatePtr(std::unique_ptr<State> state)  // NOLINT: takes a make_unique.
      : state_(std::move(state)) {}

  State& operator*() const {
    if (!state_) throw InvalidArgument("the object has been moved from");
    return *state_;
  }
  State* operator->() const { return &**this; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_SPARSE_STATE_PTR_H_
