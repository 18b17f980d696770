// S·x in one read of J, for layouts whose blocks are small.

#include <memory>
#include <optional>
#include <utility>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/kernels/primitives/teams.cuh"
#include "blockcrs/kernels/step/band_plan.cuh"
#include "blockcrs/kernels/step/track_work.cuh"

namespace blockcrs::internal {
namespace {

template <typename Team>
BLOCKCRS_HOST_DEVICE void Stage(const Bands& bands, const TrackPass& pass,
                                TilePlace place, char* memory) {
  if (place.in_place)
    return TrackWork<Team, true>(bands, pass, {bands.bytes + place.first_byte})
        .Stage();
  StageTables<Team>(bands, place, {memory});
  TrackWork<Team, false>(bands, pass, {memory}).Stage();
}

template <typename Team>
BLOCKCRS_HOST_DEVICE void Work(const Bands& bands, const TrackPass& pass,
                               TilePlace place, char* memory) {
  if (place.in_place)
    return TrackWork<Team, true>(bands, pass, {bands.bytes + place.first_byte})
        .Run();
  TrackWork<Team, false>(bands, pass, {memory}).Run();
}

// A thread block takes a band. Its two teams take turns: while one works on a
// tile, the other stages the next.
__global__ void __launch_bounds__(2 * kTrackThreads, 1)
    WorkOnBands(const __grid_constant__ Bands bands,
                const __grid_constant__ TrackPass pass) {
  using Team = PartOfBlock<kTrackThreads>;
  extern __shared__ __align__(kLineBytes) char both[];
  if (pass.needless != nullptr && *pass.needless) return;
  char* memory = both + Team::number() * bands.tile_bytes;
  const TilePlace* places =
      bands.places + int64_t{blockIdx.x} * bands.tiles_each;
  for (int turn = 0;; ++turn) {
    const TilePlace place = places[turn];
    if (turn % 2 != Team::number()) {
      if (turn > 0) Work<Team>(bands, pass, places[turn - 1], memory);
    } else if (place.table_bytes > 0) {
      if (Team::rank() == Team::size() - 1)
        Prefetch(bands.bytes + places[turn + 1].first_byte,
                 places[turn + 1].table_bytes);
      Stage<Team>(bands, pass, place, memory);
    }
    if (place.table_bytes == 0) return;
    __syncthreads();
  }
}

// Writes base − sum if there is a base, and else sum + D²x.
struct StoreSum {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t i, double sum) const {
    if (!diagonal.empty()) sum += diagonal[i] * (diagonal[i] * x[i]);
    out.Set(i, base.empty() ? sum : base[i] - sum);
  }

  MutableValueSpan out;
  ValueSpan base = {};
  ValueSpan diagonal = {};
  ValueSpan x = {};
};

class InBands final : public SchurOperator {
 public:
  InBands(const Layout& layout, int32_t num_e_blocks, SquareBlocks e_blocks,
          std::optional<TrackOrder> order, const BandRules& rules)
      : SchurOperator(layout, num_e_blocks),
        e_blocks_(std::move(e_blocks)),
        plan_(order->tracks, f_blocks(), rules),
        cost_(0.3 * order->tracks.bytes / plan_.bands.count),
        inverter_(e_blocks_, kWidestTrack) {
    order.reset();
    plan_.vector_partials.Allocate(context());
    plan_.block_partials.Allocate(context());
    squares_ = KeptDoubles(context(), e_blocks_.num_entries());
    roots_ = KeptDoubles(context(), e_blocks_.num_entries());
    if (!context().is_cuda()) return;
    // These load the kernels too. The limit is the same for every plan.
    const DeviceGuard guard(context().device());
    BLOCKCRS_CUDA(cudaFuncSetAttribute(
        WorkOnBands, cudaFuncAttributeMaxDynamicSharedMemorySize,
        2 * BandRules::For(context()).tile_bytes));
    plan_.vector_partials.Add(context(), StoreSum{}, /*really=*/false);
    plan_.block_partials.Add(context(), StoreSum{}, /*really=*/false);
  }

  void SetValues(ValueSpan values, Span<double> squared_norms) override {
    values_ = values;
    const TrackPass pass = {TrackJob::kSquares, values, {}, {}, {}, nullptr,
                            squares_.data()};
    squared_norms.empty() ? Run(pass) : RunForAll(pass, squared_norms);
  }

  void Gradient(ValueSpan residuals, Span<double> gradient) override {
    RunForAll({TrackJob::kGradient, values_, residuals}, gradient);
  }

  void Eliminate(ValueSpan d_e) override {
    inverter_.Invert({squares_, roots_, d_e, /*roots=*/true});
  }
  const BlockInverter& inverter() const override { return inverter_; }

  void Multiply(ValueSpan x, MutableValueSpan y, ValueSpan d_f,
                const bool* needless) override {
    TrackPass pass = Reduction(x, {});
    pass.needless = needless;
    Run(pass, plan_.vector_partials, {y, {}, d_f, x});
  }

  void DiagonalBlocks(Span<double> blocks) override {
    Run({TrackJob::kBlocks,
         values_,
         {},
         {},
         {},
         nullptr,
         roots_.data(),
         plan_.block_row_starts.data()},
        plan_.block_partials, {blocks});
  }

  void ReducedRhs(ValueSpan b, MutableValueSpan reduced) override {
    Run(Reduction({}, b), plan_.vector_partials,
        {reduced, b.subspan(num_e_cols(), num_f_cols())});
  }

  void BackSubstitute(ValueSpan b, ValueSpan x_f,
                      MutableValueSpan x_e) override {
    TrackPass pass = Reduction(x_f, b);
    pass.e_out = x_e;
    if (!x_e.empty()) Run(pass);
  }

 private:
  TrackPass Reduction(ValueSpan x, ValueSpan b) {
    return {TrackJob::kReduce, values_, x, b, {}, nullptr, roots_.data()};
  }

  // For a result over all of J's columns.
  void RunForAll(TrackPass pass, Span<double> out) {
    pass.e_out = out.subspan(0, num_e_cols());
    Run(pass, plan_.vector_partials, {out.subspan(num_e_cols(), num_f_cols())});
  }

  void Run(TrackPass pass, Partials& partials, const StoreSum& store) {
    pass.partials = partials.data();
    // With no cell in F, only the passes that write to E have work.
    if (pass.partials != nullptr || pass.job < TrackJob::kReduce) Run(pass);
    partials.Add(context(), store, /*really=*/true);
  }

  void Run(const TrackPass& pass) {
    const Bands& bands = plan_.bands;
    if (context().is_cuda()) {
      return Launch(context(), "WorkOnBands", WorkOnBands, int64_t{bands.count},
                    BlockShape(2 * kTrackThreads, 2 * bands.tile_bytes), bands,
                    pass);
    }
    ParallelFor(
        context().num_threads(), bands.count, cost_,
        [&](int64_t begin, int64_t end) {
          const std::unique_ptr<char[]> room(new char[bands.tile_bytes]);
          char* memory = room.get();
          for (const TilePlace place :
               Span(bands.places + begin * bands.tiles_each,
                    (end - begin) * bands.tiles_each)) {
            if (place.table_bytes == 0) continue;
            Stage<OneThread>(bands, pass, place, memory);
            Work<OneThread>(bands, pass, place, memory);
          }
        });
  }

  SquareBlocks e_blocks_;
  BandPlan plan_;
  Nanoseconds cost_;  // Of a band.
  BlockInverter inverter_;
  Buffer<double> squares_;
  Buffer<double> roots_;
  ValueSpan values_;
};

}  // namespace

std::unique_ptr<SchurOperator> SchurInBands(const Layout& layout,
                                            int32_t num_e_blocks,
                                            const BandRules& rules) {
  if (rules.most_bands == 0) return nullptr;
  SquareBlocks e_blocks(layout, 0, num_e_blocks);
  std::optional<TrackOrder> order = TrackOrder::Of(layout, e_blocks.squares());
  if (!order) return nullptr;
  return std::make_unique<InBands>(layout, num_e_blocks, std::move(e_blocks),
                                   std::move(order), rules);
}

}  // namespace blockcrs::internal
