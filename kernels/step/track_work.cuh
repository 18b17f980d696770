#ifndef BLOCKCRS_KERNELS_STEP_TRACK_WORK_CUH_
#define BLOCKCRS_KERNELS_STEP_TRACK_WORK_CUH_

#include <cstdint>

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

template <typename Team>
class TrackWork {
 public:
  BLOCKCRS_HOST_DEVICE TrackWork(const Bands& bands, const TrackPass& pass,
                                 char* memory)
      : bands_(bands), pass_(pass), tile_(memory) {}

  template <TrackJob kJob>
  BLOCKCRS_HOST_DEVICE void Run() const {
    if constexpr (kJob == TrackJob::kSquares) {
      Square();
    } else if constexpr (kJob == TrackJob::kBlocks) {
      SumBlocks();
    } else {
      Multiply<kJob == TrackJob::kGradient>();
    }
  }

 private:
  using EColumn = double[kWidestTrack];

  template <typename F>
  BLOCKCRS_HOST_DEVICE static void ForEach(int count, F f) {
    BLOCKCRS_KEEP_ROLLED
    for (int i = Team::rank(); i < count; i += Team::size()) f(i);
  }

  // Calls f(k) for each k below `width`, which registers can be indexed by.
  template <int kMost = kWidestTrack, typename F>
  BLOCKCRS_HOST_DEVICE static void UpTo(int width, F f) {
    BLOCKCRS_UNROLL
    for (int k = 0; k < kMost; ++k) {
      if (k < width) f(k);
    }
  }

  // Only this band adds there, and barriers part its tiles, so the order is
  // fixed. An atomic merely saves waiting for the old sum.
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

  // Calls f(track, its end, one of its columns).
  template <typename F>
  BLOCKCRS_HOST_DEVICE void ForEachEColumn(F f) const {
    const TrackEntry* tracks = tile_.part<TrackEntry>(kTrackEntries);
    ForEach(header().num_tracks * kWidestTrack, [&](uint32_t i) {
      const TrackEntry track = Whole(tracks[i / kWidestTrack]);
      const int end = tracks[i / kWidestTrack + 1].first_slice;
      const int k = i % kWidestTrack;
      if (k < track.width()) f(track, end, k);
    });
  }

  // Calls f(strip's number, strip, a column within it).
  template <typename F>
  BLOCKCRS_HOST_DEVICE void ForEachStripColumn(F f) const {
    const StripEntry* strips = tile_.part<StripEntry>(kStripEntries);
    if constexpr (Team::size() == 1) {
      for (int s = 0; s < header().num_strips; ++s) {
        const StripEntry strip = strips[s];
        for (int j = 0; j < strip.width; ++j) f(s, strip, j);
      }
    } else {
      ForEach(header().num_strip_columns, [&](int column) {
        const auto [s, j] =
            Guide::Find(tile_.part<Guide>(kStripGuides), column);
        f(s, Whole(strips[s]), j);
      });
    }
  }

  template <bool kGradient>
  BLOCKCRS_HOST_DEVICE void Multiply() const {
    if constexpr (kGradient) {
      ReadSlices();
    } else if (pass_.x.wide()) {
      SumSlices(static_cast<const double*>(pass_.x.data()));
    } else {
      SumSlices(static_cast<const float*>(pass_.x.data()));
    }
    Team::Sync();
    SumTracks(kGradient);
    if (!kGradient && header().num_tracks > 0) {
      Team::Sync();
      if (pass_.partials == nullptr) return WriteU();
      AddEU();
      Team::Sync();
    }
    if (pass_.partials == nullptr) return;
    const ValuePair* y = slice_vector();
    SumStrips([=](StripCell cell, ValuePair) { return y[cell.slice]; });
  }

  // v = RᵀR v.
  BLOCKCRS_HOST_DEVICE void Solve(TrackEntry track, EColumn& v) const {
    const double* root = tile_.part<double>(kRoots) + track.first_root_entry;
    EColumn u = {};
    UpTo(track.width(), [&](int i) {
      EColumn row = {};
      double sum = 0;
      UpTo(i + 1, [&](int j) {
        sum += (row[j] = root[i * track.width() + j]) * v[j];
      });
      UpTo(i + 1, [&](int j) { u[j] += row[j] * sum; });
    });
    UpTo(kWidestTrack, [&](int k) { v[k] = u[k]; });
  }

  BLOCKCRS_HOST_DEVICE void FindU(TrackEntry track, EColumn& u) const {
    const double* sums = tile_.part<double>(kEVector) + track.first_column();
    UpTo(track.width(), [&](int k) { u[k] = sums[k]; });
    Solve(track, u);
  }

  BLOCKCRS_HOST_DEVICE void ReadSlices() const {
    ForEach(header().num_slices, [&](int s) {
      const int64_t row = bands_.slice_rows[header().first_slice + s];
      slice_vector()[s] = {pass_.x[row < 0 ? ~row : row],
                           row < 0 ? 0 : pass_.x[row + 1]};
    });
  }

  // F x, with the loads of several entries of x in flight.
  template <typename Scalar>
  BLOCKCRS_HOST_DEVICE void SumSlices(const Scalar* x) const {
    constexpr int kLoads = Team::size() > 1 ? kEntriesInFlight : 1;
    const SliceEntry* slices = tile_.part<SliceEntry>(kSliceEntries);
    ForEach(header().num_slices, [&](int s) {
      const int e_cells = std::min<int>(s + 1, header().num_e_slices);
      const int end = pass_.x.empty() ? 0 : slices[s + 1].first_cell;
      ValuePair sum = {};
      BLOCKCRS_KEEP_ROLLED
      for (int c = slices[s].first_cell + (s < e_cells); c < end; ++c) {
        const SliceCell cell = tile_.part<SliceCell>(kSliceCells)[c];
        const ValuePair* next = pairs() + cell.first_pair();
        const Scalar* in = x + tile_.part<int32_t>(kCellColumns)[c - e_cells];
        BLOCKCRS_KEEP_ROLLED
        for (int left = cell.width(); left > 0;
             left -= kLoads, next += kLoads, in += kLoads) {
          Scalar loaded[kLoads] = {};
          UpTo<kLoads>(left, [&](int j) { loaded[j] = in[j]; });
          UpTo<kLoads>(left, [&](int j) { AddTo(sum, next[j], loaded[j]); });
        }
      }
      slice_vector()[s] = sum;
    });
  }

  // Eᵀy as the result, or else b_E − Eᵀy for the next step.
  BLOCKCRS_HOST_DEVICE void SumTracks(bool as_result) const {
    const ValuePair* y = slice_vector();
    ForEachEColumn([&](TrackEntry track, int end, int k) {
      const ValuePair* e = EPairs(track, track.first_slice);
      const int64_t col = header().first_e_column + track.first_column() + k;
      const double b = pass_.b_e.empty() ? 0 : pass_.b_e[col];
      ValuePair halves = {};
      BLOCKCRS_UNROLL_BY(4)
      for (int s = track.first_slice; s < end; ++s, e += track.width())
        AddTo(halves, e[k], y[s]);
      const double sum = halves.upper + halves.lower;
      if (as_result) return pass_.e_out.Set(col, sum);
      tile_.part<double>(kEVector)[track.first_column() + k] = b - sum;
    });
  }

  BLOCKCRS_HOST_DEVICE void WriteU() const {
    ForEach(header().num_tracks, [&](int t) {
      const TrackEntry track = tile_.part<TrackEntry>(kTrackEntries)[t];
      EColumn u = {};
      FindU(track, u);
      UpTo(track.width(), [&](int k) {
        pass_.e_out.Set(header().first_e_column + track.first_column() + k,
                        u[k]);
      });
    });
  }

  // Each slice finds its track's u again, which is quicker than a barrier.
  BLOCKCRS_HOST_DEVICE void AddEU() const {
    ForEach(header().num_e_slices, [&](int s) {
      const TrackEntry track = Whole(TrackOf(s));
      const ValuePair* e = EPairs(track, s);
      EColumn u = {};
      FindU(track, u);
      ValuePair y = slice_vector()[s];
      UpTo(track.width(), [&](int k) { AddTo(y, e[k], u[k]); });
      slice_vector()[s] = y;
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

  BLOCKCRS_HOST_DEVICE void Square() const {
    ForEachEColumn([&](TrackEntry track, int end, int k) {
      const ValuePair* e = EPairs(track, track.first_slice);
      EColumn sums = {};
      BLOCKCRS_KEEP_ROLLED
      for (int s = track.first_slice; s < end; ++s, e += track.width())
        UpTo(track.width(), [&](int i) { sums[i] += Dot(e[i], e[k]); });
      double* out =
          pass_.squares + header().first_root_entry + track.first_root_entry;
      UpTo(track.width(), [&](int i) {
        out[i * track.width() + k] = sums[i];
        if (i == k && !pass_.e_out.empty())
          pass_.e_out.Set(header().first_e_column + track.first_column() + k,
                          sums[i]);
      });
    });
    if (pass_.partials != nullptr)
      SumStrips([](StripCell, ValuePair f) { return f; });
  }

  // Column j of a strip's block is the product for that column of the identity.
  // A thread takes its entries from the diagonal down, a few at a time.
  BLOCKCRS_HOST_DEVICE void SumBlocks() const {
    ForEachStripColumn([&](int s, StripEntry strip, int j) {
      const StripTarget target = bands_.strip_targets[header().first_strip + s];
      const int width = strip.width;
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
    int end_slice = 0;
    EColumn u = {};
    BLOCKCRS_KEEP_ROLLED
    for (int c = strip.first_cell; c < strip.first_cell + strip.num_cells;
         ++c) {
      const StripCell cell = cells[c];
      const bool in_e = cell.slice < header().num_e_slices;
      if (in_e && cell.slice >= end_slice) {
        const TrackEntry* entry = &TrackOf(cell.slice);
        track = entry[0];
        end_slice = entry[1].first_slice;
        int other = c;
        while (other > target.first_cell &&
               cells[other - 1].slice >= track.first_slice)
          --other;
        UpTo(kWidestTrack, [&](int k) { u[k] = 0; });
        BLOCKCRS_KEEP_ROLLED
        for (; other < target.end_cell && cells[other].slice < end_slice;
             ++other) {
          const ValuePair* e = EPairs(track, cells[other].slice);
          const ValuePair y = pairs()[cells[other].first_pair + j];
          UpTo(track.width(), [&](int k) { u[k] -= Dot(e[k], y); });
        }
        Solve(track, u);
      }
      ValuePair y = pairs()[cell.first_pair + j];
      UpTo(in_e ? track.width() : 0,
           [&](int k) { AddTo(y, EPairs(track, cell.slice)[k], u[k]); });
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
  BLOCKCRS_HOST_DEVICE const ValuePair* EPairs(TrackEntry track,
                                               int slice) const {
    return pairs() + track.first_pair +
           (slice - track.first_slice) * track.width();
  }
  BLOCKCRS_HOST_DEVICE const TrackEntry& TrackOf(int slice) const {
    return tile_.part<TrackEntry>(
        kTrackEntries)[tile_.part<SliceEntry>(kSliceEntries)[slice].track];
  }

  const Bands& bands_;
  const TrackPass& pass_;
  TrackTile tile_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACK_WORK_CUH_
