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
  TrackJob job;
  ValueSpan values;
  ValueSpan x;             // If it is empty, zeros.
  ValueSpan b_e;           // Likewise.
  MutableValueSpan e_out;  // The part of the result over E's columns.
  double* partials;  // For the part over F's, or null if it is not wanted.
  double* squares;   // EᵀE for kSquares, and otherwise R.
  const int64_t* block_row_starts;
  const bool* needless;
};

template <typename Team, bool kInPlace>
class TrackWork {
 public:
  BLOCKCRS_HOST_DEVICE TrackWork(const Bands& bands, const TrackPass& pass,
                                 TrackTile tile)
      : bands_(bands), pass_(pass), tile_(tile), header_(tile.header()) {}

  // After the tables. The team must meet before it runs.
  BLOCKCRS_HOST_DEVICE void Stage() const {
    if (pass_.job >= TrackJob::kReduce) {
      double* roots = tile_.part<double>(kRoots);
      ForEach(header_.num_root_entries, [&](int i) {
        const double* from = pass_.squares + header_.first_root_entry + i;
        kInPlace ? static_cast<void>(roots[i] = *from)
                 : StartCopy<8>(roots + i, from);
      });
    }
    const bool only_e =
        pass_.job == TrackJob::kSquares && pass_.partials == nullptr;
    StageValues<Team>(tile_, pass_.values, bands_.column_major,
                      only_e ? header_.num_e_pairs : header_.num_pairs);
    AwaitOwnCopies();
  }

  BLOCKCRS_HOST_DEVICE void Run() const {
    if (pass_.job == TrackJob::kSquares) return Square();
    if (pass_.job == TrackJob::kBlocks) return SumBlocks();
    const bool gradient = pass_.job == TrackJob::kGradient;
    if (gradient) {
      ReadSlices();
    } else if (pass_.x.wide()) {
      SumSlices(static_cast<const double*>(pass_.x.data()));
    } else {
      SumSlices(static_cast<const float*>(pass_.x.data()));
    }
    Team::Sync();
    if (header_.num_tracks > 0) {
      SumTracks(gradient);
      if (!gradient) {
        Team::Sync();
        if (pass_.partials == nullptr) return WriteU();
        AddEU();
        Team::Sync();
      }
    }
    if (pass_.partials == nullptr) return;
    const ValuePair* y = slice_vector();
    SumStrips([=](StripCell cell, ValuePair) { return y[cell.slice]; });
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

  // Calls f(track, its end, one of its columns, its first slice's pairs).
  template <typename F>
  BLOCKCRS_HOST_DEVICE void ForEachEColumn(F f) const {
    const TrackEntry* tracks = tile_.part<TrackEntry>(kTrackEntries);
    ForEach(header_.num_tracks * kWidestTrack, [&](uint32_t i) {
      const TrackEntry track = tracks[i / kWidestTrack];
      const int end = tracks[i / kWidestTrack + 1].first_slice;
      const int k = i % kWidestTrack;
      if (k < track.width)
        f(track, end, k,
          track.first_slice < end ? EPairs(track.first_slice) : nullptr);
    });
  }

  // Calls f(strip's number, strip, the next one, a column within it).
  template <typename F>
  BLOCKCRS_HOST_DEVICE void ForEachStripColumn(F f) const {
    const StripEntry* strips = tile_.part<StripEntry>(kStripEntries);
    const Guide* guides = tile_.part<Guide>(kColumnGuides);
    int s = 0;
    ForEach(header_.num_strip_columns, [&](int column) {
      s = Team::size() > 1 ? Guide::OwnerOf(guides, column)
                           : s + (column == strips[s + 1].first_column);
      const StripEntry strip = strips[s];
      f(s, strip, strips[s + 1], column - strip.first_column);
    });
  }

  // v = RᵀR v.
  BLOCKCRS_HOST_DEVICE void Solve(TrackEntry track, EColumn& v) const {
    const double* root = tile_.part<double>(kRoots) + track.first_root_entry;
    EColumn u = {};
    UpTo(track.width, [&](int i) {
      EColumn row;
      double sum = 0;
      UpTo(i + 1,
           [&](int j) { sum += (row[j] = root[i * track.width + j]) * v[j]; });
      UpTo(i + 1, [&](int j) { u[j] += row[j] * sum; });
    });
    UpTo(kWidestTrack, [&](int k) { v[k] = u[k]; });
  }

  BLOCKCRS_HOST_DEVICE void FindU(TrackEntry track, EColumn& u) const {
    const double* sums = tile_.part<double>(kEVector) + track.first_column;
    UpTo(track.width, [&](int k) { u[k] = sums[k]; });
    Solve(track, u);
  }

  BLOCKCRS_HOST_DEVICE void ReadSlices() const {
    ForEach(header_.num_slices, [&](int s) {
      const int64_t row = bands_.slice_rows[header_.first_slice + s];
      slice_vector()[s] = {pass_.x[row < 0 ? ~row : row],
                           row < 0 ? 0 : pass_.x[row + 1]};
    });
  }

  // F x, with the loads of several entries of x in flight.
  template <typename Scalar>
  BLOCKCRS_HOST_DEVICE void SumSlices(const Scalar* x) const {
    constexpr int kLoads = Team::size() > 1 ? kEntriesInFlight : 1;
    const SliceEntry* slices = tile_.part<SliceEntry>(kSliceEntries);
    const SliceCell* cells =
        tile_.part<SliceCell>(kSliceCells) + header_.num_e_slices;
    const int32_t* columns = tile_.part<int32_t>(kCellColumns);
    ForEach(header_.num_slices, [&](int s) {
      ValuePair sum = {};
      const int end = pass_.x.empty() ? 0 : slices[s + 1].first_f_cell;
      BLOCKCRS_KEEP_ROLLED
      for (int c = slices[s].first_f_cell; c < end; ++c) {
        const SliceCell cell = cells[c];
        const ValuePair* next = pairs() + cell.first_pair();
        const Scalar* in = x + columns[c];
        BLOCKCRS_KEEP_ROLLED
        for (int left = cell.width(); left > 0;
             left -= kLoads, next += kLoads, in += kLoads) {
          Scalar loaded[kLoads];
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
    ForEachEColumn([&](TrackEntry track, int end, int k, const ValuePair* e) {
      const int64_t col = header_.first_e_column + track.first_column + k;
      const double b = pass_.b_e.empty() ? 0 : pass_.b_e[col];
      ValuePair halves = {};
      BLOCKCRS_UNROLL_BY(4)
      for (int s = track.first_slice; s < end; ++s, e += track.width)
        AddTo(halves, e[k], y[s]);
      const double sum = halves.upper + halves.lower;
      if (as_result) return pass_.e_out.Set(col, sum);
      tile_.part<double>(kEVector)[track.first_column + k] = b - sum;
    });
  }

  BLOCKCRS_HOST_DEVICE void WriteU() const {
    ForEach(header_.num_tracks, [&](int t) {
      const TrackEntry track = tile_.part<TrackEntry>(kTrackEntries)[t];
      EColumn u = {};
      FindU(track, u);
      UpTo(track.width, [&](int k) {
        pass_.e_out.Set(header_.first_e_column + track.first_column + k, u[k]);
      });
    });
  }

  // Each slice finds its track's u again, which is quicker than a barrier.
  BLOCKCRS_HOST_DEVICE void AddEU() const {
    ForEach(header_.num_e_slices, [&](int s) {
      const TrackEntry track = TrackOf(s);
      const ValuePair* e = EPairs(s);
      EColumn u = {};
      FindU(track, u);
      ValuePair y = slice_vector()[s];
      UpTo(track.width, [&](int k) { AddTo(y, e[k], u[k]); });
      slice_vector()[s] = y;
    });
  }

  // Sums each column of F, where y(cell, pair) is what a pair is multiplied by.
  template <typename Y>
  BLOCKCRS_HOST_DEVICE void SumStrips(Y y) const {
    const StripCell* cells = tile_.part<StripCell>(kStripCells);
    ForEachStripColumn([&](int, StripEntry strip, StripEntry next, int j) {
      const ValuePair* column = pairs() + j;
      ValuePair sum = {};
      BLOCKCRS_UNROLL_BY(2)
      for (int c = strip.first_cell; c < next.first_cell; ++c) {
        const StripCell cell = cells[c];
        const ValuePair f = column[cell.first_pair];
        AddTo(sum, f, y(cell, f));
      }
      const bool first = strip.partial < 0;
      Leave(pass_.partials + (first ? ~strip.partial : strip.partial) + j,
            first, sum.upper + sum.lower);
    });
  }

  BLOCKCRS_HOST_DEVICE void Square() const {
    ForEachEColumn([&](TrackEntry track, int end, int k, const ValuePair* e) {
      EColumn sums = {};
      BLOCKCRS_KEEP_ROLLED
      for (int s = track.first_slice; s < end; ++s, e += track.width)
        UpTo(track.width, [&](int i) { sums[i] += Dot(e[i], e[k]); });
      double* out =
          pass_.squares + header_.first_root_entry + track.first_root_entry;
      UpTo(track.width, [&](int i) {
        out[i * track.width + k] = sums[i];
        if (i == k && !pass_.e_out.empty())
          pass_.e_out.Set(header_.first_e_column + track.first_column + k,
                          sums[i]);
      });
    });
    if (pass_.partials != nullptr)
      SumStrips([](StripCell, ValuePair f) { return f; });
  }

  // Column j of a strip's block is the product for that column of the identity.
  // A thread takes its entries from the diagonal down, a few at a time.
  BLOCKCRS_HOST_DEVICE void SumBlocks() const {
    ForEachStripColumn([&](int s, StripEntry strip, StripEntry next, int j) {
      const StripTarget target = bands_.strip_targets[header_.first_strip + s];
      const int width = next.first_column - strip.first_column;
      BLOCKCRS_KEEP_ROLLED
      for (int top = j; top < width; top += kBlockEntriesAtOnce) {
        double sums[kBlockEntriesAtOnce] = {};
        ForEachReducedPair(strip.first_cell, next.first_cell, j,
                           [&](const ValuePair* f, ValuePair y) {
                             UpTo<kBlockEntriesAtOnce>(width - top, [&](int i) {
                               sums[i] += Dot(f[top + i], y);
                             });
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

  // Calls f(a cell's pairs, its pair of F x + E u) for some cells of a strip,
  // where x is 1 at column j and 0 elsewhere.
  template <typename F>
  BLOCKCRS_HOST_DEVICE void ForEachReducedPair(int c, int end, int j,
                                               F f) const {
    const StripCell* cells = tile_.part<StripCell>(kStripCells);
    while (c < end) {
      TrackEntry track = {};
      EColumn u = {};
      int track_end = c + 1;
      if (cells[c].slice < header_.num_e_slices) {
        const TrackEntry* entry = &TrackOf(cells[c].slice);
        track = entry[0];
        BLOCKCRS_KEEP_ROLLED
        for (track_end = c;
             track_end < end && cells[track_end].slice < entry[1].first_slice;
             ++track_end) {
          const ValuePair* e = EPairs(cells[track_end].slice);
          const ValuePair y = pairs()[cells[track_end].first_pair + j];
          UpTo(track.width, [&](int k) { u[k] -= Dot(e[k], y); });
        }
        Solve(track, u);
      }
      BLOCKCRS_KEEP_ROLLED
      for (; c < track_end; ++c) {
        const ValuePair* cell = pairs() + cells[c].first_pair;
        const ValuePair* e = track.width > 0 ? EPairs(cells[c].slice) : nullptr;
        ValuePair y = cell[j];
        UpTo(track.width, [&](int k) { AddTo(y, e[k], u[k]); });
        f(cell, y);
      }
    }
  }

  BLOCKCRS_HOST_DEVICE const ValuePair* pairs() const {
    return tile_.part<ValuePair>(kPairs);
  }
  BLOCKCRS_HOST_DEVICE ValuePair* slice_vector() const {
    return tile_.part<ValuePair>(kSliceVector);
  }
  BLOCKCRS_HOST_DEVICE const ValuePair* EPairs(int slice) const {
    return pairs() + tile_.part<SliceCell>(kSliceCells)[slice].first_pair();
  }
  BLOCKCRS_HOST_DEVICE const TrackEntry& TrackOf(int slice) const {
    return tile_.part<TrackEntry>(
        kTrackEntries)[tile_.part<SliceEntry>(kSliceEntries)[slice].track];
  }

  const Bands& bands_;
  const TrackPass& pass_;
  TrackTile tile_;
  const TrackHeader& header_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_TRACK_WORK_CUH_
