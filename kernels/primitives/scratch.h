#ifndef BLOCKCRS_KERNELS_PRIMITIVES_SCRATCH_H_
#define BLOCKCRS_KERNELS_PRIMITIVES_SCRATCH_H_

#include <cstdint>
#include <memory>

#include "blockcrs/context/dry_run.h"

namespace blockcrs::internal {

// Room for numbers that do not outlast one operation. Copies share it, so
// operations that take turns need only as much as the largest.
class Scratch {
 public:
  // Only while planning: it may move the room.
  void Reserve(const Context& context, int64_t size) const {
    if (size <= room_->size) return;
    room_->numbers = {};
    if (DryRun::current()) DryRun::Note(-room_->size * int64_t{sizeof(double)});
    room_->numbers = KeptDoubles(context, size);
    room_->size = size;
  }

  double* data() const { return room_->numbers.data(); }

 private:
  struct Room {
    Buffer<double> numbers;
    int64_t size = 0;  // Even in a dry run.
  };

  std::shared_ptr<Room> room_ = std::make_shared<Room>();
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_SCRATCH_H_
