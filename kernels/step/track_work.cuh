#ifndef BLOCKCRS_KERNELS_STEP_TRACK_WORK_CUH_
#define BLOCKCRS_KERNELS_STEP_TRACK_WORK_CUH_

#include <cstdint>
#include <type_traits>

#include "blockcrs/kernels/primitives/pair.h"
#include "blockcrs/kernels/step/track_staging.cuh"

// A team's work on a tile of tracks. With RᵀR = (EᵀE + D_E²)⁻¹, let
//
//   u = RᵀR (b_E − EᵀF x).
//
// Then u is x_E; Fᵀ(F x + E u) is S·x if b_E = 0; and if x = 0 it is what the
// reduced right-hand side lacks of b_F. So those three are one pass.
namespace blockcrs::internal {

// sum += a × b, in each half. A host does both at once.
BLOCKCRS_HOST_DEVICE inline void AddTo(ValuePair& sum, ValuePair a,
                                       ValuePair b) {
#ifdef __CUDA_ARCH__
  sum.upper += a.upper * b.upper;
  sum.lower += a.lower * b.lower;
#else
  const Pair both = Pair{sum.upper, sum.lower} +
                    Pair{a.upper, a.lower} * Pair{b.upper, b.lower};
  sum = {both[0], both[1]};
#endif
}
BLOCKCRS_HOST_DEVICE inline void AddTo(ValuePair& sum, ValuePair a,
                                       double factor) {
  AddTo(sum, a, {factor, factor});
}
BLOCKCRS_HOST_DEVICE inline double Dot(ValuePair a, ValuePair b) {
  return a.upper * b.upper + a.lower * b.lower;
}

enum class TrackJob : uint8_t {
  kSquares,   // EᵀE and, if there are partial sums, the squared column norms.
  kGradient,  // Jᵀx.
  kReduce,    // Fᵀ(F x + E u), or u alone.
  kBlocks,    // The diagonal blocks of S.
};

struct TrackPass {
  ValueSpan values;
  double* squares;         // EᵀE for kSquares, and otherwise R.
  ValueSpan x;             // If it is empty, zeros.
  ValueSpan b_e;           // Likewise.
  MutableValueSpan e_out;  // The part of the result over E's columns.
  double* partials;  // For the part over F's, or null if it is not wanted.
  const int64_t* block_row_starts;
  const bool* needless;
};

// kCamera is the tile's TilePlace::camera_width, or 0 for any tile.
template <typename Team, int kCamera = 0>
class TrackWork {
 public:
  BLOCKCRS_HOST_DEVICE TrackWork(const Bands& bands, const TrackPass& pass,
                                 char* memory)
      : bands_(bands), pass_(pass), tile_(memory) {}

  // Calls await_turn() once, before it touches the partial sums. That is a
  // barrier too.
  template <TrackJob kJob, typename Await>
  BLOCKCRS_HOST_DEVICE void Run(Await await_turn) const {
    if constexpr (kJob == TrackJob::kSquares) {
      SquareE();
    } else if constexpr (kJob != TrackJob::kBlocks) {
      FindY<kJob == TrackJob::kGradient>();
    }
    await_turn();
    if (pass_.partials == nullptr) return;
    if constexpr (kJob == TrackJob::kBlocks) {
      SumBlocks();
    } else {
      const ValuePair* y = slice_vector();
      SumStrips([=](StripCell cell, ValuePair f) {
        return kJob == TrackJob::kSquares ? f : y[cell.slice];
      });
    }
  }

 private:
  // So many slices add up their shares of Eᵀy together: a warp, or all.
  static constexpr int kTogetherBits = Team::size() > 1 ? 5 : 16;

  // A thread has at most one point and camera, which stay in its registers.
  static constexpr bool kHolds = kCamera > 0 && Team::size() > 1;
  static_assert(kTrackTileBytes /
                    (16 * (kPointWidth + kCameraWidths[0]) + 53) <=
                kTrackThreads);

  struct HeldSlice {
    ValuePair y;
    std::conditional_t<kHolds, ValuePair[kPointWidth], const ValuePair*> e;
    TrackEntry track;
    int track_number;
  };

  template <typename F>
  BLOCKCRS_HOST_DEVICE static void ForEach(int count, F f) {
    BLOCKCRS_KEEP_ROLLED
    for (int i = Team::rank(); i < count; i += Team::size()) f(i);
  }

  // Calls f(k) for each k below `width`, which registers can be indexed by.
  template <int kMost = (kCamera > 0 ? kPointWidth : kWidestTrack), typename F>
  BLOCKCRS_HOST_DEVICE static void UpTo(int width, F f) {
    BLOCKCRS_UNROLL
    for (int k = 0; k < kMost; ++k) {
      if (k < width) f(k);
    }
  }

  // Only this band adds there, and its tiles take turns, so the order is fixed.
  // An atomic merely saves waiting for the old sum.
  BLOCKCRS_HOST_DEVICE static void Leave(double* partial, bool first,
                                         double sum) {
    if (first) {
      *partial = sum;
      return;
    }
#ifdef __CUDA_ARCH__
    atomicAdd(partial, sum);
#else
    *partial += sum;
#endif
  }

  // Calls f(strip's number, strip, a column within it).
  template <typename F>
  BLOCKCRS_HOST_DEVICE void ForEachStripColumn(F f) const {
    const StripEntry* strips = tile_.part<StripEntry>(kStripEntries);
    if constexpr (Team::size() == 1) {
      for (int s = 0; s < header().num_strips; ++s) {
        const StripEntry strip = strips[s];
        for (int j = 0; j < WidthOf(strip); ++j) f(s, strip, j);
      }
    } else {
      ForEach(header().num_strip_columns, [&](int column) {
        const auto [s, j] =
            kCamera > 0 ? Guide::Place{column / WidthOf(StripEntry{}),
                                       column % WidthOf(StripEntry{})}
                        : Guide::Find(tile_.part<Guide>(kStripGuides), column);
        f(s, Whole(strips[s]), j);
      });
    }
  }

  // Leaves the y that Fᵀ is to multiply, or writes the result over E.
  template <bool kGradient>
  BLOCKCRS_HOST_DEVICE void FindY() const {
    const bool adds =
        !kGradient && pass_.partials != nullptr && header().num_e_slices > 0;
    HeldSlice last = {};
    if constexpr (kGradient) {
      SetSlices(last, [&](int s) { return Residuals(s); });
    } else if (pass_.x.wide()) {
      SetSlices(last, [&](int s) {
        return TimesF(s, static_cast<const double*>(pass_.x.data()));
      });
    } else {
      SetSlices(last, [&](int s) {
        return TimesF(s, static_cast<const float*>(pass_.x.data()));
      });
    }
    Team::Sync();
    if (adds) {
      AddEU(last);
    } else if (kGradient || pass_.partials == nullptr) {
      WriteE(/*solve=*/!kGradient);
    }
  }

  // v = RᵀR v.
  BLOCKCRS_HOST_DEVICE void Solve(TrackEntry track, EColumn& v) const {
    const double* root = tile_.part<double>(kRoots) + track.first_root_entry;
    EColumn u = {};
    UpTo(WidthOf(track), [&](int i) {
      EColumn row = {};
      double sum = 0;
      UpTo(i + 1, [&](int j) {
        sum += (row[j] = root[i * WidthOf(track) + j]) * v[j];
      });
      UpTo(i + 1, [&](int j) { u[j] += row[j] * sum; });
    });
    v = u;
  }

  BLOCKCRS_HOST_DEVICE ValuePair Residuals(int s) const {
    const int64_t row = bands_.slice_rows[header().first_slice + s];
    return {pass_.x[row < 0 ? ~row : row], row < 0 ? 0 : pass_.x[row + 1]};
  }

  // A slice of F x, with the loads of several entries of x in flight.
  template <typename Scalar>
  BLOCKCRS_HOST_DEVICE ValuePair TimesF(int s, const Scalar* x) const {
    constexpr int kLoads = kCamera > 0        ? kCamera
                           : Team::size() > 1 ? kEntriesInFlight
                                              : 1;
    ValuePair sum = {};
    const auto add = [&](int f_cell, int first_pair, int width) {
      const ValuePair* next = pairs() + first_pair;
      const Scalar* in = x + tile_.part<int32_t>(kCellColumns)[f_cell];
      BLOCKCRS_KEEP_ROLLED
      for (int left = width; left > 0;
           left -= kLoads, next += kLoads, in += kLoads) {
        Scalar loaded[kLoads] = {};
        UpTo<kLoads>(left, [&](int j) { loaded[j] = in[j]; });
        UpTo<kLoads>(left, [&](int j) { AddTo(sum, next[j], loaded[j]); });
      }
    };
    if (pass_.x.empty()) return sum;
    if constexpr (kCamera > 0) {
      add(s, kPointWidth * header().num_slices + kCamera * s, kCamera);
    } else {
      const int e_cells = std::min<int>(s + 1, header().num_e_slices);
      const int end = slices()[s + 1].first_cell;
      BLOCKCRS_KEEP_ROLLED
      for (int c = slices()[s].first_cell + (s < e_cells); c < end; ++c) {
        const SliceCell cell = tile_.part<SliceCell>(kSliceCells)[c];
        add(c - e_cells, cell.first_pair(), cell.width());
      }
    }
    return sum;
  }

  // Reads what a slice has in E.
  BLOCKCRS_HOST_DEVICE void Hold(int s, HeldSlice& slice) const {
    slice.track = Whole(tracks()[slice.track_number = slices()[s].track]);
    if constexpr (kHolds) {
      UpTo(kPointWidth, [&](int k) { slice.e[k] = EPairs(s)[k]; });
    } else {
      slice.e = EPairs(s);
    }
  }

  // Sets each slice's y to y_of(slice), and leaves the tracks' shares of Eᵀy.
  template <typename Y>
  BLOCKCRS_HOST_DEVICE void SetSlices(HeldSlice& slice, Y y_of) const {
    const int count = header().num_slices;
    ForEach(
        Team::size() > 1 ? CeilDiv(count, kWarpThreads) * kWarpThreads : count,
        [&](int s) {
          const bool in_e = s < header().num_e_slices;
          slice = {s < count ? y_of(s) : ValuePair{}};
          if (s < count && !kHolds) slice_vector()[s] = slice.y;
          if (s >> kTogetherBits << kTogetherBits >= header().num_e_slices)
            return;
          if (in_e) Hold(s, slice);
          EColumn share = {};
          UpTo(WidthOf(slice.track),
               [&](int k) { share[k] = Dot(slice.e[k], slice.y); });
          LeaveShare(s, slice.track, share,
                     shares() + slice.track_number + (s >> kTogetherBits));
        });
  }

  // A warp adds up the shares of each track in it, towards its first lane. A
  // host thread adds them as they come.
  BLOCKCRS_HOST_DEVICE static void LeaveShare(int s, TrackEntry track,
                                              EColumn share, EColumn* total) {
#ifdef __CUDA_ARCH__
    const int later = std::min(track.end_slice - s, kWarpThreads - Lane());
    const int widest = kCamera > 0
                           ? kPointWidth
                           : 1 + __any_sync(kWholeWarp, track.width() > 1) +
                                 __any_sync(kWholeWarp, track.width() > 2) +
                                 __any_sync(kWholeWarp, track.width() > 3);
    BLOCKCRS_KEEP_ROLLED
    for (int step = 1; __any_sync(kWholeWarp, step < later); step *= 2) {
      UpTo(widest, [&](int k) {
        const double other = __shfl_down_sync(kWholeWarp, share[k], step);
        if (step < later) share[k] += other;
      });
    }
    if (later > 0 && (s == track.first_slice || Lane() == 0)) *total = share;
#else
    if (s >= track.end_slice) return;
    if (s > track.first_slice)
      UpTo(kWidestTrack, [&](int k) { share[k] += (*total)[k]; });
    *total = share;
#endif
  }

  // Track t's Eᵀy or, with `solve`, its u.
  BLOCKCRS_HOST_DEVICE EColumn SumTrack(int t, TrackEntry track,
                                        bool solve) const {
    EColumn sum = {};
    const int last = track.end_slice > track.first_slice
                         ? (track.end_slice - 1) >> kTogetherBits
                         : -1;
    BLOCKCRS_KEEP_ROLLED
    for (int warp = track.first_slice >> kTogetherBits; warp <= last; ++warp) {
      EColumn share = shares()[t + warp];
      UpTo(kWidestTrack, [&](int k) { sum[k] += share[k]; });
    }
    if (!solve) return sum;
    UpTo(WidthOf(track), [&](int k) {
      sum[k] =
          (pass_.b_e.empty() ? 0 : pass_.b_e[EColumnOf(track) + k]) - sum[k];
    });
    Solve(track, sum);
    return sum;
  }

  BLOCKCRS_HOST_DEVICE void WriteE(bool solve) const {
    ForEach(header().num_tracks, [&](int t) {
      const TrackEntry track = Whole(tracks()[t]);
      EColumn sum = SumTrack(t, track, solve);
      UpTo(WidthOf(track),
           [&](int k) { pass_.e_out.Set(EColumnOf(track) + k, sum[k]); });
    });
  }

  // Each of a team's threads finds its track's u itself, to save a barrier.
  BLOCKCRS_HOST_DEVICE void AddEU(HeldSlice& slice) const {
    EColumn u = {};
    ForEach(header().num_e_slices, [&](int s) {
      if (!kHolds) {
        slice = {slice_vector()[s]};
        Hold(s, slice);
      }
      if (Team::size() > 1 || s == slice.track.first_slice)
        u = SumTrack(slice.track_number, slice.track, /*solve=*/true);
      UpTo(WidthOf(slice.track),
           [&](int k) { AddTo(slice.y, slice.e[k], u[k]); });
      slice_vector()[s] = slice.y;
    });
  }

  // Sums each column of F, where y(cell, pair) is what a pair is multiplied by.
  template <typename Y>
  BLOCKCRS_HOST_DEVICE void SumStrips(Y y) const {
    const StripCell* cells = tile_.part<StripCell>(kStripCells);
    ForEachStripColumn([&](int, StripEntry strip, int j) {
      const ValuePair* column = pairs() + j;
      ValuePair sum = {};
      BLOCKCRS_UNROLL_BY(2)
      for (int c = 0; c < strip.num_cells; ++c) {
        const StripCell cell = cells[strip.first_cell + c];
        const ValuePair f = column[cell.first_pair];
        AddTo(sum, f, y(cell, f));
      }
      const bool first = strip.partial < 0;
      Leave(pass_.partials + (first ? ~strip.partial : strip.partial) + j,
            first, sum.upper + sum.lower);
    });
  }

  // A thread takes one column of a track's EᵀE.
  BLOCKCRS_HOST_DEVICE void SquareE() const {
    ForEach(header().num_tracks * kWidestTrack, [&](uint32_t item) {
      const TrackEntry track = Whole(tracks()[item / kWidestTrack]);
      const int k = item % kWidestTrack;
      const int n = WidthOf(track);
      if (k >= n) return;
      EColumn sums = {};
      const ValuePair* e = track.first_slice < track.end_slice
                               ? EPairs(track.first_slice)
                               : nullptr;
      BLOCKCRS_UNROLL_BY(2)
      for (int s = track.first_slice; s < track.end_slice; ++s, e += n)
        UpTo(n, [&](int i) { sums[i] += Dot(e[i], e[k]); });
      double* out =
          pass_.squares + header().first_root_entry + track.first_root_entry;
      UpTo(n, [&](int i) {
        out[i * n + k] = sums[i];
        if (i == k && !pass_.e_out.empty())
          pass_.e_out.Set(EColumnOf(track) + k, sums[i]);
      });
    });
  }

  // Column j of a strip's block is the product for that column of the identity.
  // A thread takes its entries from the diagonal down, a few at a time.
  BLOCKCRS_HOST_DEVICE void SumBlocks() const {
    ForEachStripColumn([&](int s, StripEntry strip, int j) {
      const StripTarget target = bands_.strip_targets[header().first_strip + s];
      const int width = WidthOf(strip);
      BLOCKCRS_KEEP_ROLLED
      for (int top = j; top < width; top += kBlockEntriesAtOnce) {
        double sums[kBlockEntriesAtOnce] = {};
        ForEachReducedPair(
            strip, target, j, [&](const ValuePair* f, ValuePair y) {
              UpTo<kBlockEntriesAtOnce>(
                  width - top, [&](int i) { sums[i] += Dot(f[top + i], y); });
            });
        const int64_t* starts =
            pass_.block_row_starts + target.first_column + top;
        UpTo<kBlockEntriesAtOnce>(width - top, [&](int i) {
          Leave(pass_.partials + starts[i] +
                    int64_t{target.nth} * (top + i + 1) + j,
                strip.partial < 0, sums[i]);
        });
      }
    });
  }

  // Calls f(a cell's pairs, its pair of F x + E u) for each cell of a strip,
  // where x is 1 at column j and 0 elsewhere. A track's u comes from all its
  // cells in the F block, in whichever strips they are.
  template <typename F>
  BLOCKCRS_HOST_DEVICE void ForEachReducedPair(StripEntry strip,
                                               StripTarget target, int j,
                                               F f) const {
    const StripCell* cells = tile_.part<StripCell>(kStripCells);
    TrackEntry track = {};
    EColumn u = {};
    BLOCKCRS_KEEP_ROLLED
    for (int c = strip.first_cell; c < strip.first_cell + strip.num_cells;
         ++c) {
      const StripCell cell = cells[c];
      const bool in_e = cell.slice < header().num_e_slices;
      if (in_e && cell.slice >= track.end_slice) {
        track = Whole(tracks()[slices()[cell.slice].track]);
        int other = c;
        while (other > target.first_cell &&
               cells[other - 1].slice >= track.first_slice)
          --other;
        u = {};
        BLOCKCRS_KEEP_ROLLED
        for (; other < target.end_cell && cells[other].slice < track.end_slice;
             ++other) {
          const ValuePair* e = EPairs(cells[other].slice);
          const ValuePair y = pairs()[cells[other].first_pair + j];
          UpTo(WidthOf(track), [&](int k) { u[k] -= Dot(e[k], y); });
        }
        Solve(track, u);
      }
      ValuePair y = pairs()[cell.first_pair + j];
      UpTo(in_e ? WidthOf(track) : 0,
           [&](int k) { AddTo(y, EPairs(cell.slice)[k], u[k]); });
      f(pairs() + cell.first_pair, y);
    }
  }

  BLOCKCRS_HOST_DEVICE const TrackHeader& header() const {
    return tile_.header;
  }
  BLOCKCRS_HOST_DEVICE const ValuePair* pairs() const {
    return tile_.part<ValuePair>(kPairs);
  }
  BLOCKCRS_HOST_DEVICE ValuePair* slice_vector() const {
    return tile_.part<ValuePair>(kSliceVector);
  }
  BLOCKCRS_HOST_DEVICE const TrackEntry* tracks() const {
    return tile_.part<TrackEntry>(kTrackEntries);
  }
  BLOCKCRS_HOST_DEVICE const SliceEntry* slices() const {
    return tile_.part<SliceEntry>(kSliceEntries);
  }
  BLOCKCRS_HOST_DEVICE EColumn* shares() const {
    return tile_.part<EColumn>(kTrackShares);
  }
  BLOCKCRS_HOST_DEVICE static int WidthOf(TrackEntry track) {
    return kCamera > 0 ? kPointWidth : track.width();
  }
  BLOCKCRS_HOST_DEVICE static int WidthOf(StripEntry strip) {
    return kCamera > 0 ? kCamera : strip.width;
  }
  BLOCKCRS_HOST_DEVICE const ValuePair* EPairs(int slice) const {
    if (kCamera > 0) return pairs() + kPointWidth * slice;
    return pairs() +
           tile_.part<SliceCell>(kSliceCells)[slices()[slice].first_cell]
               .first_pair();
  }
  BLOCKCRS_HOST_DEVICE int64_t EColumnOf(TrackEntry track) const {
    return header().first_e_column + track.first_column();
  }

  const Bands& bands_;
  const TrackPass& pass_;
  TrackTile tile_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACK_WORK_CUH_
