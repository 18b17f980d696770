#include "blockcrs/bench/harness/trial.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "blockcrs/bench/harness/backend.h"
#include "blockcrs/bench/harness/read_floor.h"
#include "blockcrs/bench/workloads/scene.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/block_layout.h"

namespace blockcrs::bench {
namespace {

// What a scene's trials keep for one another.
struct Kept {
  explicit Kept(Scene& /*scene*/) {}

  std::map<std::pair<const Backend*, Packing>, std::optional<BlockLayout>>
      layouts;
  std::map<std::tuple<const Backend*, Floor, int>, std::optional<double>>
      floors;
};

}  // namespace

const BlockLayout& Trial::layout(Packing packing) const {
  auto& layout = scene_->Shared<Kept>().layouts[{backend_, packing}];
  if (!layout) layout.emplace(context(), scene_->arrays(packing));
  return *layout;
}

Span<const double> Trial::values(Memory memory) const {
  const int64_t count = scene_->sizes().num_nonzeros;
  if (memory == Memory::kPageable) return source_->Pageable(count);
  if (memory == Memory::kPinned && context().is_cuda()) {
    return source_->Pinned(count);
  }
  return source_->In(context(), count);
}

Buffer<double> Trial::Weights(int64_t count, int64_t first) const {
  std::vector<double> weights(count);
  OnThreads(count, [&](int64_t i) { weights[i] = Weight(first + i); });
  return ToBuffer(context(), weights);
}

Buffer<double> Trial::UnitDamping() const {
  if (!CanEliminate(scene_->shape())) throw NoResult("");
  return ToBuffer(context(), std::vector<double>(scene_->sizes().num_cols, 1));
}

SquareBsr Trial::AsBsr() const {
  const Shape& shape = scene_->shape();
  if (shape.num_cells() == 0) throw NoResult("");
  const int side = shape.row_block_sizes[0];
  const auto all_fit = [side](const std::vector<int32_t>& sizes) {
    return std::ranges::all_of(sizes,
                               [side](int32_t size) { return size == side; });
  };
  if (!all_fit(shape.row_block_sizes) || !all_fit(shape.col_block_sizes) ||
      !CellsAscend(shape))
    throw NoResult("");
  return {side, ToBuffer(context(), shape.first_cell),
          ToBuffer(context(), shape.cell_col_blocks)};
}

Crs<double> Trial::Converted(Selection selection) const {
  if (scene_->sizes().num_nonzeros == 0) throw NoResult("no non-zeros");
  Crs<double> matrix(layout(), selection);
  matrix.Update(values());
  return matrix;
}

void Trial::Measure(const Step& run, const Step& check, const Step& reset) {
  if (reset) reset();
  backend_->Synchronize();
  backend_->memory().ResetPeak();
  const size_t before = backend_->memory().statistics().live_bytes;
  run();
  backend_->Synchronize();
  const auto after = backend_->memory().statistics();
  measurement_.held_bytes = after.live_bytes - before;
  measurement_.peak_bytes = after.peak_bytes - before;
  check();
  if (load_ != Load::kIdle)
    measurement_.idle_ms = backend_->MedianMs(run, reset).run;
  const Spinners spinners(load_);
  const Times times = backend_->MedianMs(run, reset, paired_floor_);
  measurement_.ms = times.run;
  measurement_.floor_ms = times.floor;
}

void Trial::MeasureProduct(Operator op, const Multiply& multiply) {
  const auto [rows, cols, nonzeros] = scene_->sizes();
  const Buffer<double> x = Weights(op == Operator::kTransposed ? rows : cols);
  Buffer<double> y(context(), op == Operator::kJ ? rows : cols);
  Measure([&] { multiply(x, y); },
          [&] {
            check().Product(y, op == Operator::kNormal ? Checker::Of::kNormal
                                                       : Checker::Of::kJ);
          });
}

void Trial::MeasureSchurProduct(const Multiply& multiply) {
  const Buffer<double> x =
      Weights(scene_->sizes().num_cols -
              scene_->first_col(scene_->shape().num_e_blocks));
  Buffer<double> y(context(), x.size());
  Measure([&] { multiply(x, y); },
          [&] {
            long double form = 0;
            int64_t i = 0;
            for (const double entry : ToHost(context(), y))
              form += entry * Weight(i++);
            check().SchurForm(static_cast<double>(form));
          });
}

Step Trial::MakeFloor() const {
  const auto to = std::make_shared<Buffer<std::byte>>(
      context(),
      floor_ == Floor::kRead ? 0 : scene_->sizes().num_nonzeros * floor_bytes_);
  const double* from =
      values(floor_ == Floor::kBus ? Memory::kPinned : Memory::kContext).data();
  Step run = [this, to, from] {
    if (floor_ == Floor::kFill) {
      backend_->SetBytes(to->data(), to->size_bytes());
    } else if (floor_ == Floor::kRead) {
      ReadAll(context(), {from, scene_->sizes().num_nonzeros});
    } else {
      backend_->CopyBytes(to->data(), from, to->size_bytes());
    }
  };
  run();
  return run;
}

void Trial::SetFloor(Floor floor, int bytes_per_nonzero) {
  floor_ = floor;
  floor_bytes_ = bytes_per_nonzero;
  if (floor == Floor::kBus || (floor != Floor::kNone && !context().is_cuda())) {
    paired_floor_ = MakeFloor();
  }
}

double Trial::FloorMs() const {
  if (paired_floor_) return measurement_.floor_ms;
  auto& ms = scene_->Shared<Kept>().floors[{backend_, floor_, floor_bytes_}];
  if (!ms) ms = backend_->MedianMs(MakeFloor(), {}).run;
  return *ms;
}

}  // namespace blockcrs::bench
