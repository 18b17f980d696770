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

template <typename Team, TrackJob kJob>
BLOCKCRS_HOST_DEVICE void Stage(const Bands& bands, const TrackPass& pass,
                                TilePlace place, char* memory) {
  const double* roots = kJob >= TrackJob::kReduce ? pass.squares : nullptr;
  if (place.in_place)
    return StageTile<Team, true>(bands, place, bands.bytes + place.first_byte,
                                 pass.values, roots);
  StageTile<Team, false>(bands, place, memory, pass.values, roots);
}

// In each of these calls, a GPU's compiler knows the kind of memory.
template <typename Team, TrackJob kJob, typename Await>
BLOCKCRS_HOST_DEVICE void Work(const Bands& bands, const TrackPass& pass,
                               TilePlace place, char* memory,
                               Await await_turn) {
  if (place.in_place)
    return TrackWork<Team>(bands, pass, bands.bytes + place.first_byte)
        .template Run<kJob>(await_turn);
  if constexpr (kJob >= TrackJob::kReduce) {
    constexpr int kNarrow = kCameraWidths[0];
    constexpr int kWide = kCameraWidths[1];
    if (place.camera_width == kNarrow)
      return TrackWork<Team, kNarrow>(bands, pass, memory)
          .template Run<kJob>(await_turn);
    if (place.camera_width == kWide)
      return TrackWork<Team, kWide>(bands, pass, memory)
          .template Run<kJob>(await_turn);
  }
  TrackWork<Team>(bands, pass, memory).template Run<kJob>(await_turn);
}

// A thread block takes a band. Its two teams take every other tile, so that one
// works while the other waits for memory.
template <TrackJob kJob>
__global__ void __launch_bounds__(2 * kTrackThreads, 1)
    WorkOnBands(const __grid_constant__ Bands bands,
                const __grid_constant__ TrackPass pass) {
  using Team = HalfOfBlock<kTrackThreads>;
  extern __shared__ __align__(kLineBytes) char both[];
  __shared__ TilePlace places[4];  // Of each team's tile, and of its next.
  __shared__ int count;
  const auto look_up = [&](int t) {
    places[t % 4] = bands.places[blockIdx.x * bands.tiles_each + t];
  };
  if (threadIdx.x == 0) count = bands.num_tiles[blockIdx.x];
  if (Team::rank() == 0) look_up(Team::number());
  if (pass.needless != nullptr && *pass.needless) return;
  char* memory = Team::number() == 0 ? both : both + bands.tile_bytes;
  __syncthreads();
  // Known to be the same across a warp, it takes none of a thread's registers.
  for (int t = __shfl_sync(kWholeWarp, Team::number(), 0); t < count; t += 2) {
    Stage<Team, kJob>(bands, pass, places[t % 4], memory);
    Team::Sync();
    // The last warp seldom has slices.
    if (Team::rank() == Team::size() - 1 && t + 2 < count) {
      look_up(t + 2);
      const TilePlace next = places[(t + 2) % 4];
      Prefetch(bands.bytes + next.first_byte, next.table_bytes);
    }
    Work<Team, kJob>(bands, pass, places[t % 4], memory,
                     [&] { t == 0 ? Team::Sync() : Team::AwaitTurn(); });
    if (t + 1 < count) Team::PassTurn();
    Team::Sync();
  }
}

template <TrackJob kJob>
void LoadKernel(const Context& context) {
  // The limit is the same for every plan on a card.
  const DeviceGuard guard(context.device());
  BLOCKCRS_CUDA(cudaFuncSetAttribute(
      WorkOnBands<kJob>, cudaFuncAttributeMaxDynamicSharedMemorySize,
      2 * BandRules::For(context).tile_bytes));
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
    LoadKernel<TrackJob::kSquares>(context());
    LoadKernel<TrackJob::kGradient>(context());
    LoadKernel<TrackJob::kReduce>(context());
    LoadKernel<TrackJob::kBlocks>(context());
    plan_.vector_partials.Add(context(), StoreSum{}, /*really=*/false);
    plan_.block_partials.Add(context(), StoreSum{}, /*really=*/false);
  }

  void SetValues(ValueSpan values, Span<double> squared_norms) override {
    values_ = values;
    const TrackPass pass = {values, squares_.data()};
    squared_norms.empty() ? Run<TrackJob::kSquares>(pass)
                          : RunForAll<TrackJob::kSquares>(pass, squared_norms);
  }

  void Gradient(ValueSpan residuals, Span<double> gradient) override {
    RunForAll<TrackJob::kGradient>({values_, nullptr, residuals}, gradient);
  }

  void Eliminate(ValueSpan d_e) override {
    inverter_.Invert({squares_, roots_, d_e, /*roots=*/true});
  }
  const BlockInverter& inverter() const override { return inverter_; }

  void Multiply(ValueSpan x, MutableValueSpan y, ValueSpan d_f,
                const bool* needless) override {
    TrackPass pass = {values_, roots_.data(), x};
    pass.needless = needless;
    Run<TrackJob::kReduce>(pass, plan_.vector_partials, {y, {}, d_f, x});
  }

  void DiagonalBlocks(Span<double> blocks) override {
    TrackPass pass = {values_, roots_.data()};
    pass.block_row_starts = plan_.block_row_starts.data();
    Run<TrackJob::kBlocks>(pass, plan_.block_partials, {blocks});
  }

  void ReducedRhs(ValueSpan b, MutableValueSpan reduced) override {
    Run<TrackJob::kReduce>({values_, roots_.data(), {}, b},
                           plan_.vector_partials,
                           {reduced, b.subspan(num_e_cols(), num_f_cols())});
  }

  void BackSubstitute(ValueSpan b, ValueSpan x_f,
                      MutableValueSpan x_e) override {
    if (!x_e.empty())
      Run<TrackJob::kReduce>({values_, roots_.data(), x_f, b, x_e});
  }

 private:
  // For a result over all of J's columns.
  template <TrackJob kJob>
  void RunForAll(TrackPass pass, Span<double> out) {
    pass.e_out = out.subspan(0, num_e_cols());
    Run<kJob>(pass, plan_.vector_partials,
              {out.subspan(num_e_cols(), num_f_cols())});
  }

  template <TrackJob kJob>
  void Run(TrackPass pass, Partials& partials, const StoreSum& store) {
    pass.partials = partials.data();
    // With no cell in F, only the jobs that write to E have work.
    if (pass.partials != nullptr || kJob < TrackJob::kReduce) Run<kJob>(pass);
    partials.Add(context(), store, /*really=*/true);
  }

  template <TrackJob kJob>
  void Run(const TrackPass& pass) {
    const Bands& bands = plan_.bands;
    if (context().is_cuda()) {
      return Launch(
          context(), "WorkOnBands", WorkOnBands<kJob>, int64_t{bands.count},
          BlockShape(int64_t{2} * kTrackThreads, size_t{2} * bands.tile_bytes),
          bands, pass);
    }
    ParallelFor(
        context().num_threads(), bands.count, cost_,
        [&](int64_t begin, int64_t end) {
          const std::unique_ptr<char[]> memory(new char[bands.tile_bytes]);
          for (int64_t band = begin; band < end; ++band) {
            for (const TilePlace place :
                 Span(bands.places + band * bands.tiles_each,
                      bands.num_tiles[band])) {
              Stage<OneThread, kJob>(bands, pass, place, memory.get());
              Work<OneThread, kJob>(bands, pass, place, memory.get(), [] {});
            }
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
  std::optional<TrackOrder> order =
      TrackOrder::Of(layout, e_blocks.squares(), rules.tile_bytes);
  if (!order) return nullptr;
  return std::make_unique<InBands>(layout, num_e_blocks, std::move(e_blocks),
                                   std::move(order), rules);
}

}  // namespace blockcrs::internal
