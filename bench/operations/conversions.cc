#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>
#include <vector>

#include "blockcrs/bench/harness/trial.h"
#include "blockcrs/bench/operations/operations.h"
#include "blockcrs/bench/workloads/checker.h"
#include "blockcrs/bench/workloads/digest.h"
#include "blockcrs/bench/workloads/scene.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/bsr.h"
#include "blockcrs/sparse/crs.h"
#include "blockcrs/sparse/structure.h"
#include "blockcrs/sparse/sums.h"

namespace blockcrs::bench {
namespace {

// The kinds of result. Each says how it is made and checked.

struct Kind {
  static constexpr Packing kPacking = Packing::kWhole;
  static constexpr Content kContent = Content::kValues;
};

template <typename Scalar = double, typename Index = int32_t>
struct Whole : Kind {
  static constexpr Content kContent =
      std::is_same_v<Scalar, float> ? Content::kNarrowed : Content::kValues;

  static auto Make(const Trial& /*trial*/, const BlockLayout& layout) {
    return Crs<Scalar, Index>(layout);
  }
  static size_t Check(const Trial& trial, const Crs<Scalar, Index>& j,
                      Content content) {
    return trial.check().Whole(ArraysOf(j.ref()), content);
  }
};

struct Scaled : Whole<> {
  static auto Make(const Trial& /*trial*/, const BlockLayout& layout) {
    return Crs<double>(layout, Selection::Whole(), Scaling::kColumns);
  }
};

struct Split : Kind {
  static constexpr Packing kPacking = Packing::kSplit;

  static auto Make(const Trial& trial, const BlockLayout& layout) {
    return PartitionedCrs<double>(layout, trial.scene().shape().num_e_blocks);
  }
  static size_t Check(const Trial& trial, const PartitionedCrs<double>& ef,
                      Content content) {
    return trial.check().Split(ArraysOf(ef.e()), ArraysOf(ef.f()), content);
  }
};

struct Transposed : Kind {
  static auto Make(const Trial& /*trial*/, const BlockLayout& layout) {
    return Crs<double>(layout, Selection::Whole().Transposed());
  }
  static size_t Check(const Trial& trial, const Crs<double>& jt,
                      Content content) {
    return trial.check().Transposed(ArraysOf(jt.ref()), content);
  }
};

template <typename Matrix>
struct Sum : Kind {
  static auto Make(const Trial& /*trial*/, const BlockLayout& layout) {
    return Matrix(layout);
  }
  static size_t Check(const Trial& trial, const Matrix& sum,
                      Content /*content*/) {
    if constexpr (std::is_same_v<Matrix, ColumnNorms<double>>) {
      return trial.check().Norms(sum.squared());
    } else if constexpr (std::is_same_v<Matrix, BlockDiagonal<double>>) {
      return trial.check().BlockDiagonal(ArraysOf(sum.ref()));
    } else {
      return trial.check().Normal(ArraysOf(sum.ref()), Storage::kLowerTriangle);
    }
  }
};

using Normal = Sum<NormalMatrix<double>>;

// The layout as a solver holds it: a vector of vectors, of the same bytes as
// Ceres's.
class SolverRows {
 public:
  explicit SolverRows(Scene& scene) : scene_(&scene) {}

  void Pack(Packing packing) {
    if (packing_ != packing) scene_->Nest(packing, rows_);
    packing_ = packing;
  }

  BlockLayout Flatten(const Context& context) const {
    const Row* rows = rows_.data();
    return BlockLayout::FromRows(
        context, scene_->shape().col_block_sizes, std::ssize(rows_),
        [rows](int32_t r) {
          return RowBlock{rows[r].block.size,
                          static_cast<int32_t>(rows[r].cells.size())};
        },
        [rows](int32_t r, int32_t k) { return rows[r].cells[k]; },
        scene_->shape().cell_order);
  }

 private:
  struct Row {
    struct {
      int32_t size;
      int32_t position;
    } block;
    std::vector<Cell<int32_t>> cells;
    int64_t other_fields;
  };

  Scene* scene_;
  std::optional<Packing> packing_;
  std::vector<Row> rows_;
};

const SolverRows& RowsOf(const Trial& trial, Packing packing) {
  auto& rows = trial.scene().Shared<SolverRows>();
  rows.Pack(packing);
  return rows;
}

// The operations.

// A layout shows what it holds only through a matrix.
template <typename Make>
void MeasureLayout(Trial& trial, const Make& make) {
  trial.MeasureMaking(make, [&](const BlockLayout& layout) {
    Whole<>::Check(trial, Crs<double>(layout), Content::kStructure);
    return size_t{0};
  });
}

void FlatLayout(Trial& trial) {
  const LayoutArrays arrays = trial.scene().arrays(Packing::kWhole);
  MeasureLayout(trial, [&] { return BlockLayout(trial.context(), arrays); });
}

void NestedLayout(Trial& trial) {
  const SolverRows& rows = RowsOf(trial, Packing::kWhole);
  MeasureLayout(trial, [&] { return rows.Flatten(trial.context()); });
}

template <typename Index>
void WholeStructure(Trial& trial) {
  const BlockLayout& layout = trial.layout();
  CrsBuffers<Index> j(trial.context(), trial.scene().sizes(), false);
  trial.Measure(
      [&] { WriteStructure(layout, Selection(), {j.row_offsets, j.columns}); },
      [&] { trial.check().Whole(j.arrays(), Content::kStructure); });
}

void SplitStructure(Trial& trial) {
  const BlockLayout& layout = trial.layout(Packing::kSplit);
  const int32_t n = trial.scene().shape().num_e_blocks;
  CrsBuffers<> e(trial.context(), SizesOf(layout, Selection::E(n)), false);
  CrsBuffers<> f(trial.context(), SizesOf(layout, Selection::F(n)), false);
  trial.Measure(
      [&] {
        WriteStructure(layout, n, {e.row_offsets, e.columns},
                       {f.row_offsets, f.columns});
      },
      [&] {
        trial.check().Split(e.arrays(), f.arrays(), Content::kStructure);
      });
}

template <typename K>
void Construct(Trial& trial) {
  trial.MeasureMaking(
      K::kPacking,
      [&](const BlockLayout& layout) { return K::Make(trial, layout); },
      [&](const auto& m) { return K::Check(trial, m, Content::kStructure); });
}

// The constructor and one update.
template <typename K>
auto Finished(const Trial& trial, const BlockLayout& layout, ValueSpan values) {
  auto matrix = K::Make(trial, layout);
  matrix.Update(values);
  return matrix;
}

template <typename K>
void Build(Trial& trial) {
  const ValueSpan values = trial.values();
  trial.MeasureMaking(
      K::kPacking,
      [&](const BlockLayout& layout) {
        return Finished<K>(trial, layout, values);
      },
      [&](const auto& m) { return K::Check(trial, m, K::kContent); });
}

void WriteFromBsr(Trial& trial) {
  const SquareBsr bsr = trial.AsBsr();
  const CrsSizes& sizes = trial.scene().sizes();
  const BsrArrays arrays = {{bsr.side, bsr.side},
                            sizes.num_cols / bsr.side,
                            bsr.first_cell,
                            bsr.col_blocks};
  const ValueSpan values = trial.values();
  CrsBuffers<> j(trial.context(), sizes, true);
  trial.Measure(
      [&] {
        WriteCrs(trial.context(), arrays, values, {j.row_offsets, j.columns},
                 j.values);
      },
      [&] { trial.check().Whole(j.arrays(), Content::kValues); });
}

template <typename K>
void First(Trial& trial) {
  const SolverRows& rows = RowsOf(trial, K::kPacking);
  const ValueSpan values = trial.values(Memory::kPinned);
  trial.MeasureMaking(
      [&] { return Finished<K>(trial, rows.Flatten(trial.context()), values); },
      [&](const auto& m) { return K::Check(trial, m, K::kContent); });
}

template <typename K>
void MeasureUpdate(Trial& trial, ValueSpan values, ValueSpan scale = {}) {
  auto matrix = K::Make(trial, trial.layout(K::kPacking));
  const Content content = scale.empty() ? K::kContent : Content::kScaled;
  trial.Measure([&] { matrix.Update(values, scale); },
                [&] { K::Check(trial, matrix, content); });
}

template <typename K, Memory kFrom = Memory::kContext>
void Update(Trial& trial) {
  MeasureUpdate<K>(trial, trial.values(kFrom));
}

void UpdateFloats(Trial& trial) {
  const Span<const double> doubles = trial.values(Memory::kPageable);
  const Buffer<float> floats = ToBuffer(
      trial.context(), std::vector<float>(doubles.begin(), doubles.end()));
  MeasureUpdate<Whole<float>>(trial, floats);
}

void UpdateScaled(Trial& trial) {
  const Buffer<double> scale = trial.Weights(trial.scene().sizes().num_cols);
  MeasureUpdate<Scaled>(trial, trial.values(), scale);
}

}  // namespace

std::vector<Operation> Conversions() {
  constexpr int kCommon = kMain | kVariation | kUntuned | kGrowth;
  constexpr int kMainAndGrowth = kMain | kGrowth;
  constexpr Runs kGpu = Runs::kGpu;
  constexpr Runs kEither = Runs::kEither;
  constexpr Runs kBoth = Runs::kBoth;
  constexpr Memory kPageable = Memory::kPageable;
  constexpr Memory kPinned = Memory::kPinned;
  constexpr Traffic kNoFloor = {Floor::kNone, 0, 0};
  constexpr Traffic kColumns = {Floor::kFill, 4, 4};
  constexpr Traffic kWideColumns = {Floor::kFill, 8, 8};
  constexpr Traffic kValues = {Floor::kCopy, 8, 16};
  constexpr Traffic kFloatValues = {Floor::kCopy, 4, 8};
  constexpr Traffic kMatrix = {Floor::kCopy, 8, 20};
  constexpr Traffic kRead = {Floor::kCopy, 8, 8};
  constexpr Traffic kProduct = {Floor::kCopy, 8, 0};
  constexpr Traffic kBus = {Floor::kBus, 8, 8};
  constexpr bool kHost = true;
  constexpr int kSums = kMainAndGrowth | kSolver | kDenseRows;
  using Wide = Whole<double, int64_t>;

  return {
      {"layout/flat", FlatLayout, kMainAndGrowth, kEither, kNoFloor, kHost},
      {"layout/nested", NestedLayout, kMain, kEither, kNoFloor, kHost},

      {"structure/whole", WholeStructure<int32_t>, kCommon, kEither, kColumns},
      {"structure/whole", WholeStructure<int64_t>, kWideIndices, kEither,
       kWideColumns},
      {"structure/split", SplitStructure, kMain, kEither, kColumns},

      {"construct/whole", Construct<Whole<>>, kCommon, kEither, kColumns},
      {"construct/whole", Construct<Wide>, kWideIndices, kEither, kWideColumns},
      {"construct/split", Construct<Split>, kMain, kEither, kColumns},
      {"construct/scaled", Construct<Scaled>, kMain, kEither, kColumns},
      {"build/whole", Build<Whole<>>, kMain | kSolver, kBoth, kMatrix},
      {"bsr/whole", WriteFromBsr, kMain | kSolver | kVariation | kUntuned,
       kBoth, kMatrix},

      {"values/whole", Update<Whole<>>, kCommon, kBoth, kValues},
      {"values/whole", UpdateFloats, kFloats, kEither, kFloatValues},
      {"values/whole", Update<Wide>, kWideIndices, kEither, kValues},
      {"values/split", Update<Split>, kMain, kEither, kValues},
      {"values/scaled", UpdateScaled, kMain, kEither, kValues},

      {"pageable/whole", Update<Whole<>, kPageable>, kMain, kGpu, kBus, kHost},
      {"pageable/split", Update<Split, kPageable>, kMain, kGpu, kBus, kHost},
      {"pageable/narrowed", Update<Whole<float>, kPageable>, kMain, kGpu, kBus,
       kHost},
      {"pinned/whole", Update<Whole<>, kPinned>, kMain, kGpu, kBus},
      {"pinned/split", Update<Split, kPinned>, kMain, kGpu, kBus},
      {"pinned/narrowed", Update<Whole<float>, kPinned>, kMain, kGpu, kBus},

      {"first/whole", First<Whole<>>, kMainAndGrowth, kBoth, kBus, kHost},
      {"first/split", First<Split>, kMain, kEither, kBus, kHost},

      {"transpose/build", Build<Transposed>, kMainAndGrowth, kEither, kMatrix},
      {"transpose/values", Update<Transposed>, kMainAndGrowth, kEither,
       kValues},
      {"normal/build", Build<Normal>, kSums, kEither, kProduct},
      {"normal/values", Update<Normal>, kSums, kBoth, kProduct, false,
       "normal/build"},
      {"sums/norms", Update<Sum<ColumnNorms<double>>>, kMain, kEither, kRead},
      {"sums/blocks", Update<Sum<BlockDiagonal<double>>>, kMain, kEither,
       kRead},
  };
}

}  // namespace blockcrs::bench
