#ifndef BLOCKCRS_BENCH_HARNESS_TRIAL_H_
#define BLOCKCRS_BENCH_HARNESS_TRIAL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>

#include "blockcrs/bench/harness/backend.h"
#include "blockcrs/bench/harness/load.h"
#include "blockcrs/bench/workloads/checker.h"
#include "blockcrs/bench/workloads/digest.h"
#include "blockcrs/bench/workloads/scene.h"
#include "blockcrs/bench/workloads/value_source.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/crs.h"

namespace blockcrs::bench {

// The row has no time on this workload, through no fault of the library's: a
// peer fails on it, as the message says, or, with no message, does not apply.
class NoResult : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Memory : uint8_t { kContext, kPageable, kPinned };

// What a floor does with the context's memory.
enum class Floor : uint8_t { kNone, kFill, kRead, kCopy, kBus };

enum class Operator : uint8_t { kJ, kTransposed, kNormal };
using Multiply = std::function<void(Span<const double>, Span<double>)>;

// Bytes are of the context's memory.
struct Measurement {
  double ms = 0;
  double idle_ms = 0;       // Just before, if `ms` was taken under a load.
  double floor_ms = 0;      // If the floor took turns with the runs.
  size_t held_bytes = 0;    // Allocated by a run and still there after it.
  size_t peak_bytes = 0;    // The most that a run had allocated at once.
  size_t output_bytes = 0;  // The part of held_bytes that is the result.
};

// Arrays in a context's memory for a caller to write a matrix into.
template <typename Index = int32_t>
struct CrsBuffers {
  CrsBuffers(const Context& context, const CrsSizes& sizes, bool with_values)
      : sizes(sizes),
        row_offsets(context, sizes.num_rows + 1),
        columns(context, sizes.num_nonzeros),
        values(context, with_values ? sizes.num_nonzeros : 0) {}

  CrsArrays arrays() const { return {sizes, row_offsets, columns, values}; }

  CrsSizes sizes;
  Buffer<Index> row_offsets;
  Buffer<Index> columns;
  Buffer<double> values;
};

// A scene's structure as BSR, in a context's memory.
struct SquareBsr {
  int side;
  Buffer<int32_t> first_cell;
  Buffer<int32_t> col_blocks;
};

// One row of the benchmark while it runs: its inputs, its checker and its
// stopwatch. It borrows its arguments.
class Trial {
 public:
  Trial(const Backend& backend, Scene& scene, ValueSource& source, Load load)
      : backend_(&backend), scene_(&scene), source_(&source), load_(load) {}

  const Backend& backend() const { return *backend_; }
  const Context& context() const { return backend_->context(); }
  Scene& scene() const { return *scene_; }
  const ValueSource& source() const { return *source_; }

  const BlockLayout& layout(Packing packing = Packing::kWhole) const;
  Span<const double> values(Memory memory = Memory::kContext) const;

  // Weight(first), Weight(first + 1), ... in the context's memory.
  Buffer<double> Weights(int64_t count, int64_t first = 0) const;

  // The D of the rows that eliminate E, which is 1 throughout. Throws NoResult
  // if a row block has two cells there.
  Buffer<double> UnitDamping() const;

  // Throws NoResult unless the blocks are square, of one size, and in order.
  SquareBsr AsBsr() const;

  // A peer's input, converted by the library.
  Crs<double> Converted(Selection selection = {}) const;

  Checker check() const { return check(context()); }
  // For a result that lies in another context's memory.
  Checker check(const Context& where) const {
    return {where, *scene_, values(Memory::kPageable)};
  }

  // Calls `run` once as a warm-up, has `check` look at the result, and times
  // further runs. `reset` comes before every run and is not timed.
  void Measure(const Step& run, const Step& check, const Step& reset = {});

  // Measures make(), without the destruction of what it returns. check(made)
  // returns the bytes of the result.
  template <typename Make, typename Check>
  void MeasureMaking(const Make& make, const Check& check) {
    std::optional<decltype(make())> made;
    Measure([&] { made.emplace(make()); },
            [&] { measurement_.output_bytes = check(*made); },
            [&] { made.reset(); });
  }

  // Likewise for make(layout). Each run gets a fresh layout, so that it finds
  // nothing there that an earlier run worked out.
  template <typename Make, typename Check>
  void MeasureMaking(Packing packing, const Make& make, const Check& check) {
    std::optional<BlockLayout> fresh;
    std::optional<decltype(make(*fresh))> made;
    Measure([&] { made.emplace(make(*fresh)); },
            [&] { measurement_.output_bytes = check(*made); },
            [&] {
              made.reset();
              fresh.reset();
              fresh.emplace(context(), scene_->arrays(packing));
            });
  }

  // Measures multiply(x, y), which computes y = Jx, Jᵀx or JᵀJx.
  void MeasureProduct(Operator op, const Multiply& multiply);

  // Likewise for y = S·x, with that D.
  void MeasureSchurProduct(const Multiply& multiply);

  // For scratch that a peer had before its runs began.
  void AddPeakBytes(size_t bytes) { measurement_.peak_bytes += bytes; }

  const Measurement& measurement() const { return measurement_; }

  // Call it before Measure, and FloorMs after. A floor in device memory is
  // measured once for a scene. One that involves the host takes turns with each
  // row's runs, since a shared host's speed drifts by a fifth within seconds.
  void SetFloor(Floor floor, int bytes_per_nonzero);
  double FloorMs() const;

 private:
  // Allocates, and warms up.
  Step MakeFloor() const;

  const Backend* backend_;
  Scene* scene_;
  ValueSource* source_;
  Load load_;
  Measurement measurement_;
  Floor floor_ = Floor::kNone;
  int floor_bytes_ = 0;
  Step paired_floor_;
};

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_HARNESS_TRIAL_H_
