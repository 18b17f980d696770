// A warp multiplies its listed rows a step at a time. Finished blocks wait side
// by side in shared memory, so that they are stored in long rows.

#include "blockcrs/context/launch.cuh"
#include "blockcrs/kernels/normal/warp_lists.cuh"
#include "blockcrs/kernels/normal/warp_sums.h"

namespace blockcrs::internal {
namespace {

constexpr int kWarps = kWarpSumThreads / kWarpThreads;

// From one row of the finished blocks to the next. It is odd, so that their
// banks differ.
BLOCKCRS_HOST_DEVICE constexpr int PitchFor(int widest) {
  return (kMostWaitingColumns + kStepsInFlight * widest) | 1;
}

// A warp's lists, and then those blocks.
BLOCKCRS_HOST_DEVICE constexpr int BytesFor(int widest) {
  return int{sizeof(WarpLists)} + (widest * PitchFor(widest) + 1) / 2 * 16;
}

#if __CUDA_ARCH__ >= 800

// Adds aᵀb for one face of b. A lane has entry Lane() / 4 of each face, in row
// Lane() % 4.
template <int kDown>
__device__ void MultiplyAdd(const double (&a)[kDown], double b,
                            double (&sums)[kDown][2]) {
  if constexpr (kDown == 2 && __CUDA_ARCH__ >= 900) {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(sums[0][0]), "+d"(sums[0][1]), "+d"(sums[1][0]), "+d"(sums[1][1])
        : "d"(a[0]), "d"(a[1]), "d"(b));
  } else {
    for (int u = 0; u < kDown; ++u) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 "
          "{%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sums[u][0]), "+d"(sums[u][1])
          : "d"(a[u]), "d"(b));
    }
  }
}

// Keeps nvcc from working a pointer out again at each use.
template <typename T>
__device__ T* Opaque(T* pointer) {
  asm("" : "+l"(pointer));
  return pointer;
}

// For blocks of up to kDown × kAcross faces.
template <typename In, int kDown, int kAcross>
class WarpSummer {
 public:
  __device__ WarpSummer(const SumPass& pass, const In* values, int widest,
                        WarpLists& lists)
      : pass_(pass),
        for_a_(Opaque(values + RowOfSum())),
        for_b_(Opaque(values + EntryOfB())),
        widest_(widest),
        pitch_(PitchFor(widest)),
        lists_(lists) {}

  __device__ void Run(int num_terms) {
    BLOCKCRS_KEEP_ROLLED
    for (int first = 0; first < num_terms;) {
      const int num_steps = lists_.ListRows(pass_.terms, first, num_terms);
      BLOCKCRS_KEEP_ROLLED
      for (int step = 0; step < num_steps; step += kStepsInFlight) {
        AddSteps(step);
        const bool last =
            first == num_terms && step + kStepsInFlight >= num_steps;
        if (last || waiting_ > kMostWaitingColumns) Store();
      }
      __syncwarp();
    }
  }

 private:
  using Segment = WarpLists::Segment;

  // In each face. The second is such that a lane's two sums are four columns
  // apart, and a narrow block has only the first.
  __device__ static int RowOfSum() { return Lane() / kStepRows; }
  __device__ static int EntryOfB() {
    return RowOfSum() / 2 + RowOfSum() % 2 * kStepRows;
  }

  __device__ double* finished() const {
    return reinterpret_cast<double*>(&lists_ + 1);
  }

  __device__ void AddSteps(int first) {
    double a[kStepsInFlight][kDown];
    double b[kStepsInFlight][kAcross];
#pragma unroll
    for (int s = 0; s < kStepsInFlight; ++s) {
      const WarpLists::Row row =
          lists_.rows[(first + s) * kStepRows + Lane() % kStepRows];
      Load(Opaque(for_a_ + row.a), RowOfSum(), row.height, a[s]);
      Load(Opaque(for_b_ + row.b), EntryOfB(), row.width, b[s]);
    }
#pragma unroll
    for (int s = 0; s < kStepsInFlight; ++s) {
#pragma unroll
      for (int v = 0; v < kAcross; ++v) MultiplyAdd(a[s], b[s][v], sums_[v]);
      if (const int width = lists_.ends[first + s]; width > 0) SetAside(width);
    }
  }

  template <int kFaces>
  __device__ static void Load(const In* from, int entry, int size,
                              double (&faces)[kFaces]) {
#pragma unroll
    for (int f = 0; f < kFaces; ++f)
      faces[f] = f * kFace + entry < size ? __ldg(from + f * kFace) : 0;
  }

  __device__ void SetAside(int width) {
    double* to =
        finished() + (RowOfSum() * pitch_ + Lane() % kStepRows + waiting_);
#pragma unroll
    for (int v = 0; v < 2 * kAcross; ++v) {
      const int first = v * kStepRows;
      if (v > 0 && first >= width) break;
#pragma unroll
      for (int u = 0; u < kDown; ++u) {
        if (first + Lane() % kStepRows < width &&
            u * kFace + RowOfSum() < widest_)
          to[u * kFace * pitch_ + first] = sums_[v / 2][u][v % 2];
      }
    }
    for (auto& face : sums_) {
      for (auto& pair : face) pair[0] = pair[1] = 0;
    }
    waiting_ += width;
  }

  // A lane takes a column of what has been set aside.
  __device__ void Store() {
    __syncwarp();
    BLOCKCRS_KEEP_ROLLED
    for (int first = 0; first < waiting_; first += kWarpThreads) {
      const int c = first + Lane();
      unsigned starts = 0;
      const Segment& segment = lists_.Owner(
          lists_.segments[Lane()].first_column - (stored_ + first), starts);
      const int j = stored_ + c - segment.first_column;
      if (c >= waiting_) continue;
      if (segment.plain != nullptr) {
        StorePlainColumn(segment, j, finished() + c);
      } else if (segment.block.NumSegments() > 1) {
        LeaveColumn(segment, j, finished() + c);
      } else {
        StoreColumn(segment, j, finished() + c);
      }
    }
    stored_ += waiting_;
    waiting_ = 0;
    __syncwarp();
  }

  __device__ void StorePlainColumn(const Segment& segment, int j,
                                   const double* sums) const {
    double* to = segment.plain + j;
    const int stair = segment.stair;
    int stride = segment.block.stride;
    BLOCKCRS_UNROLL_BY(3)
    for (int left = segment.block.height; left > 0; --left, sums += pitch_) {
      __builtin_assume(__isGlobal(to));
      *to = pass_.out.Signed(*sums);
      to += stride += stair;
    }
  }

  __device__ void LeaveColumn(const Segment& segment, int j,
                              const double* sums) const {
    const int height = segment.block.height;
    int patch = j / kPatchSide;
    BLOCKCRS_KEEP_ROLLED
    for (int i = 0; i < height;
         i += kPatchSide, patch += segment.block.PatchesAcross(kPatchSide)) {
      Patch<kPatchSide>& partial =
          pass_.Partial<kPatchSide>(segment.index, patch, segment.number);
#pragma unroll
      for (int u = 0; u < kPatchSide; ++u) {
        if (i + u < height)
          partial.at[u][j % kPatchSide] = sums[(i + u) * pitch_];
      }
    }
  }

  __device__ void StoreColumn(const Segment& segment, int j,
                              const double* sums) const {
    const SumBlock block = segment.block;
    const BlockOutput out(pass_.items, pass_.out, block, segment.index);
    // A column is stored from its top or its diagonal on.
    const int end = block.only_diagonal ? j + 1 : block.height;
    BLOCKCRS_KEEP_ROLLED
    for (int i = j < block.EndCol(0) ? 0 : j; i < end; ++i)
      pass_.out.values.Set(block.Position(i, j),
                           out.Entry(i, j, sums[i * pitch_]));
  }

  const SumPass& pass_;
  // The values, from the lane's entry of a row on.
  const In* const for_a_;
  const In* const for_b_;
  const int widest_;
  const int pitch_;
  WarpLists& lists_;
  double sums_[kAcross][kDown][2] = {};
  // Columns that have been stored, and that have been set aside since.
  int stored_ = 0;
  int waiting_ = 0;
};

#endif

template <typename In, bool kWide>
__global__ void __launch_bounds__(kWarpSumThreads, kWarpSumBlocksPerSm<kWide>)
    SumByWarpKernel(const __grid_constant__ SumPass pass, const In* values,
                    int64_t count, int items_each, int widest) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ __align__(16) char memory[];
  auto& lists =
      *reinterpret_cast<WarpLists*>(memory + Warp() * BytesFor(widest));
  const int64_t first = (int64_t{blockIdx.x} * kWarps + Warp()) * items_each;
  if (first >= count) return;
  const WarpLists::Work work =
      lists.ListSegments(pass, first + Lane(), min(first + items_each, count));
  if constexpr (kWide) {
    if (work.widest > kFace && work.tallest <= kFace)
      return WarpSummer<In, 1, 2>(pass, values, widest, lists)
          .Run(work.num_terms);
    if (work.widest > kFace)
      return WarpSummer<In, 2, 2>(pass, values, widest, lists)
          .Run(work.num_terms);
    if (work.tallest > kFace)
      return WarpSummer<In, 2, 1>(pass, values, widest, lists)
          .Run(work.num_terms);
  }
  WarpSummer<In, 1, 1>(pass, values, widest, lists).Run(work.num_terms);
#endif
}

}  // namespace

bool CanSumByWarp(const Context& context) {
  if (!context.is_cuda()) return false;
  int ratio = 0;
  BLOCKCRS_CUDA(cudaDeviceGetAttribute(
      &ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, context.device()));
  return ratio <= 4 &&
         CompiledFor(context, SumByWarpKernel<double, false>) >= 80;
}

template <typename In>
void SumByWarp(const SumPlan& plan, const SumPass& pass, const In* values,
               int64_t count) {
  static_assert(kWidestWarpSum <= 2 * kFace &&
                kWarps * BytesFor(kWidestWarpSum) < 48 << 10);
  const int widest = plan.widest_block;
  // A warp's segments take turns, so a small sum is spread thinly.
  int items_each = kWarpThreads;
  while (items_each > 1 && count / items_each < kFewSumWarps) items_each /= 2;
  Launch(
      plan.context, "SumByWarp",
      widest > kFace ? SumByWarpKernel<In, true> : SumByWarpKernel<In, false>,
      CeilDiv<int64_t>(count, int64_t{kWarps} * items_each),
      BlockShape(kWarpSumThreads, size_t{kWarps} * BytesFor(widest)), pass,
      values, count, items_each, widest);
}

template void SumByWarp(const SumPlan&, const SumPass&, const float*, int64_t);
template void SumByWarp(const SumPlan&, const SumPass&, const double*, int64_t);

}  // namespace blockcrs::internal
