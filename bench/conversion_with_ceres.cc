// The benchmark with Ceres's own converters as peers, called as Ceres calls
// them. They are internal to Ceres, so this needs its source and build trees.

#include <cstdint>
#include <iostream>
#include <memory>
#include <streambuf>
#include <string_view>
#include <vector>

#include "blockcrs/bench/harness/driver.h"
#include "blockcrs/bench/harness/trial.h"
#include "blockcrs/bench/operations/operations.h"
#include "blockcrs/bench/peers/peers.h"
#include "blockcrs/bench/scene_with_ceres.h"
#include "blockcrs/bench/workloads/checker.h"
#include "blockcrs/bench/workloads/digest.h"
#include "blockcrs/bench/workloads/scene.h"
#include "blockcrs/bench/workloads/shape.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/context.h"
#include "blockcrs/sparse/types/crs_arrays.h"
#include "ceres/block_sparse_matrix.h"
#include "ceres/cuda_block_sparse_crs_view.h"
#include "ceres/cuda_block_structure.h"
#include "ceres/cuda_kernels_bsm_to_crs.h"
#include "ceres/cuda_partitioned_block_sparse_crs_view.h"
#include "ceres/inner_product_computer.h"

namespace blockcrs::bench {
namespace {

template <typename Matrix>
CrsArrays ArraysOfTheirs(const Matrix& m) {
  return ArraysOf(CrsRef<double>{m.num_rows(), m.num_cols(), m.num_nonzeros(),
                                 m.rows(), m.cols(), m.values()});
}

// The kernels alone, from a block structure already on the device.

void WholeOnDevice(Trial& trial, Content content) {
  const auto& matrix = CeresOf(trial).matrix(trial, Packing::kWhole);
  theirs::ContextImpl& cuda = CeresOf(trial).cuda();
  const theirs::CudaBlockSparseStructure s(*matrix.block_structure(), &cuda);
  const double* values = trial.values().data();
  CrsBuffers<> j(trial.context(), trial.scene().sizes(), true);

  const Step structure = [&] {
    theirs::FillCRSStructure(
        s.num_row_blocks(), s.num_rows(), s.first_cell_in_row_block(),
        s.cells(), s.row_blocks(), s.col_blocks(), j.row_offsets.data(),
        j.columns.data(), cuda.DefaultStream(),
        cuda.is_cuda_memory_pools_supported_);
  };
  const Step update = [&] {
    if (s.IsCrsCompatible()) {
      return trial.backend().CopyBytes(j.values.data(), values,
                                       j.values.size_bytes());
    }
    theirs::PermuteToCRS(0, s.num_nonzeros(), s.num_row_blocks(),
                         s.first_cell_in_row_block(), s.cells(), s.row_blocks(),
                         s.col_blocks(), j.row_offsets.data(), values,
                         j.values.data(), cuda.DefaultStream());
  };
  trial.backend().Synchronize();
  structure();
  trial.Measure(content == Content::kStructure ? structure : update,
                [&] { trial.check().Whole(j.arrays(), content); });
}

void SplitOnDevice(Trial& trial, Content content) {
  const auto& matrix = CeresOf(trial).matrix(trial, Packing::kSplit);
  theirs::ContextImpl& cuda = CeresOf(trial).cuda();
  const int32_t n = trial.scene().shape().num_e_blocks;
  const theirs::CudaBlockSparseStructure s(*matrix.block_structure(), n, &cuda);
  const int in_e = s.num_nonzeros_e();
  const int in_f = s.num_nonzeros() - in_e;
  const int e_cols = trial.scene().first_col(n);
  const double* values = trial.values().data();
  CrsBuffers<> e(trial.context(), {s.num_rows(), e_cols, in_e}, true);
  CrsBuffers<> f(trial.context(), {s.num_rows(), s.num_cols() - e_cols, in_f},
                 true);

  const Step structure = [&] {
    theirs::FillCRSStructurePartitioned(
        s.num_row_blocks(), s.num_rows(), s.num_row_blocks_e(), n, in_e,
        s.first_cell_in_row_block(), s.cells(), s.row_blocks(), s.col_blocks(),
        e.row_offsets.data(), e.columns.data(), f.row_offsets.data(),
        f.columns.data(), cuda.DefaultStream(),
        cuda.is_cuda_memory_pools_supported_);
  };
  const Step update = [&] {
    trial.backend().CopyBytes(e.values.data(), values, e.values.size_bytes());
    if (s.IsCrsCompatible()) {
      return trial.backend().CopyBytes(f.values.data(), values + in_e,
                                       f.values.size_bytes());
    }
    theirs::PermuteToCRSPartitionedF(
        in_e, in_f, s.num_row_blocks(), s.num_row_blocks_e(),
        s.first_cell_in_row_block(), s.value_offset_row_block_f(), s.cells(),
        s.row_blocks(), s.col_blocks(), f.row_offsets.data(), values + in_e,
        f.values.data(), cuda.DefaultStream());
  };
  trial.backend().Synchronize();
  structure();
  trial.Measure(content == Content::kStructure ? structure : update,
                [&] { trial.check().Split(e.arrays(), f.arrays(), content); });
}

// The views, from a matrix on the host.

struct WholeView {
  static constexpr Packing kPacking = Packing::kWhole;

  static auto Make(const Trial& trial, const theirs::BlockSparseMatrix& m) {
    return std::make_unique<theirs::CudaBlockSparseCRSView>(
        m, &CeresOf(trial).cuda());
  }
  static void Check(const Trial& trial,
                    const theirs::CudaBlockSparseCRSView& view) {
    trial.check().Whole(ArraysOfTheirs(*view.crs_matrix()), Content::kValues);
  }
};

struct SplitView {
  static constexpr Packing kPacking = Packing::kSplit;

  static auto Make(const Trial& trial, const theirs::BlockSparseMatrix& m) {
    return std::make_unique<theirs::CudaPartitionedBlockSparseCRSView>(
        m, trial.scene().shape().num_e_blocks, &CeresOf(trial).cuda());
  }
  // Ceres 2.2.0 gives wrong values of F where a row block has two F cells, so
  // there it is a peer for time only.
  static void Check(const Trial& trial,
                    const theirs::CudaPartitionedBlockSparseCRSView& view) {
    const Shape& shape = trial.scene().shape();
    const bool one_f_cell = shape.num_cells() == 2 * shape.num_row_blocks();
    trial.check().Split(ArraysOfTheirs(*view.matrix_e()),
                        ArraysOfTheirs(*view.matrix_f()),
                        one_f_cell ? Content::kValues : Content::kStructure);
  }
};

template <typename View, Memory kFrom>
void UpdateView(Trial& trial) {
  const auto& matrix = CeresOf(trial).matrix(trial, View::kPacking, kFrom);
  const auto view = View::Make(trial, matrix);
  trial.Measure([&] { view->UpdateValues(matrix); },
                [&] { View::Check(trial, *view); });
}

template <typename View>
void MakeView(Trial& trial) {
  const auto& matrix =
      CeresOf(trial).matrix(trial, View::kPacking, Memory::kPinned);
  trial.MeasureMaking([&] { return View::Make(trial, matrix); },
                      [&](const auto& view) {
                        View::Check(trial, *view);
                        return 0;
                      });
}

// On one core, which is all that these calls use.

void BuildOnHost(Trial& trial) {
  const auto& matrix = CeresOf(trial).matrix(trial, Packing::kWhole);
  trial.MeasureMaking([&] { return matrix.ToCompressedRowSparseMatrix(); },
                      [&](const auto& j) {
                        return trial.check().Whole(ArraysOfTheirs(*j),
                                                   Content::kValues);
                      });
}

void UpdateOnHost(Trial& trial) {
  const auto& matrix = CeresOf(trial).matrix(trial, Packing::kWhole);
  const auto j = matrix.ToCompressedRowSparseMatrix();
  trial.Measure(
      [&] { matrix.UpdateCompressedRowSparseMatrix(j.get()); },
      [&] { trial.check().Whole(ArraysOfTheirs(*j), Content::kValues); });
}

void NormalOnHost(Trial& trial) {
  // Ceres sorts every product of two cells first, which takes too long beyond.
  constexpr int64_t kMostProducts = 16'000'000;
  const Shape& shape = trial.scene().shape();
  int64_t products = 0;
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    const int64_t cells = shape.first_cell[r + 1] - shape.first_cell[r];
    products += cells * (cells + 1) / 2;
  }
  if (products > kMostProducts) throw NoResult("");

  const auto product = theirs::InnerProductComputer::Create(
      CeresOf(trial).matrix(trial, Packing::kWhole),
      theirs::CompressedRowSparseMatrix::StorageType::LOWER_TRIANGULAR);
  trial.Measure([&] { product->Compute(); },
                [&] {
                  trial.check(Context::Cpu())
                      .Normal(ArraysOfTheirs(product->result()),
                              Storage::kLowerBlocks);
                });
}

template <void (*kRun)(Trial&, Content), Content kContent>
void With(Trial& trial) {
  kRun(trial, kContent);
}

std::vector<Peer> CeresPeers() {
  constexpr Runs kGpu = Runs::kGpu;
  constexpr Content kStructure = Content::kStructure;
  constexpr Content kValues = Content::kValues;
  constexpr Memory kPageable = Memory::kPageable;
  constexpr Memory kPinned = Memory::kPinned;
  constexpr int kAlsoUntuned = kMain | kUntuned;
  return {
      {"ceres", "structure/whole", With<WholeOnDevice, kStructure>,
       kAlsoUntuned, kGpu},
      {"ceres", "structure/split", With<SplitOnDevice, kStructure>, kMain,
       kGpu},
      {"ceres", "values/whole", With<WholeOnDevice, kValues>, kAlsoUntuned,
       kGpu},
      {"ceres", "values/split", With<SplitOnDevice, kValues>, kMain, kGpu},
      {"ceres", "pageable/whole", UpdateView<WholeView, kPageable>, kMain,
       kGpu},
      {"ceres", "pageable/split", UpdateView<SplitView, kPageable>, kMain,
       kGpu},
      {"ceres", "pinned/whole", UpdateView<WholeView, kPinned>, kMain, kGpu},
      {"ceres", "pinned/split", UpdateView<SplitView, kPinned>, kMain, kGpu},
      {"ceres", "first/whole", MakeView<WholeView>, kMain, kGpu},
      {"ceres", "first/split", MakeView<SplitView>, kMain, kGpu},
      {"ceres", "first/whole", BuildOnHost, kMain, Runs::kCpu},
      {"ceres", "values/whole", UpdateOnHost, kMain, Runs::kCpu},
      {"ceres", "normal/values", NormalOnHost, kMain, Runs::kEither},
      {"ceres", "schur/values", EliminateWithCeres, kMain | kSolver,
       Runs::kEither},
  };
}

// Ceres's built-in logger notes every allocation on std::cerr, a message a
// write, and has no switch. This drops those notes and passes on the rest.
class AllocationNoteFilter final : public std::streambuf {
 public:
  AllocationNoteFilter() : next_(std::cerr.rdbuf(this)) {}
  ~AllocationNoteFilter() override { std::cerr.rdbuf(next_); }

 private:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    const bool note = std::string_view(text, size).contains(" Allocating ");
    return note ? size : next_->sputn(text, size);
  }
  int_type overflow(int_type c) override {
    return next_->sputc(traits_type::to_char_type(c));
  }

  std::streambuf* next_;
};

}  // namespace
}  // namespace blockcrs::bench

int main(int argc, char** argv) {
  blockcrs::bench::AllocationNoteFilter filter;
  return blockcrs::bench::Main(
      argc, argv, blockcrs::bench::Operations(),
      blockcrs::bench::Peers(blockcrs::bench::CeresPeers()));
}
