// cuSPARSE has deprecated bsr2csr, its only conversion from blocks.
#define DISABLE_CUSPARSE_DEPRECATED

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "blockcrs/bench/harness/trial.h"
#include "blockcrs/bench/peers/descriptors.h"
#include "blockcrs/bench/peers/peers.h"
#include "blockcrs/bench/workloads/checker.h"
#include "blockcrs/bench/workloads/digest.h"
#include "blockcrs/bench/workloads/shape.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/handles.h"
#include "blockcrs/sparse/crs.h"

namespace blockcrs::bench {
namespace {

// Toolkits after CUDA 13 may no longer have it.
#if CUDART_VERSION < 14000
void Bsr2csr(Trial& trial) {
  const Shape& shape = trial.scene().shape();
  const Context& context = trial.context();
  const SquareBsr bsr = trial.AsBsr();
  const double* values = trial.values().data();
  CrsBuffers<> j(context, trial.scene().sizes(), true);

  const auto general = General();
  cusparseHandle_t handle = CusparseHandle(context);
  trial.Measure(
      [&] {
        BLOCKCRS_CUSPARSE(cusparseDbsr2csr(
            handle, CUSPARSE_DIRECTION_ROW, shape.num_row_blocks(),
            static_cast<int>(shape.col_block_sizes.size()), general.get(),
            values, bsr.first_cell.data(), bsr.col_blocks.data(), bsr.side,
            general.get(), j.values.data(), j.row_offsets.data(),
            j.columns.data()));
      },
      [&] { trial.check().Whole(j.arrays(), Content::kValues); });
}
#endif

// Starts from J in CRS, with its output and scratch already allocated.
void Csr2csc(Trial& trial) {
  const Crs<double> matrix = trial.Converted();
  const CrsRef<double> j = matrix.ref();
  CrsBuffers<> jt(trial.context(), {j.num_cols, j.num_rows, j.num_nonzeros},
                  true);
  cusparseHandle_t handle = CusparseHandle(trial.context());
  const auto call = [&](auto function, auto* last) {
    CheckCusparse(
        function(handle, static_cast<int>(j.num_rows),
                 static_cast<int>(j.num_cols), static_cast<int>(j.num_nonzeros),
                 j.values, j.row_offsets, j.columns, jt.values.data(),
                 jt.row_offsets.data(), jt.columns.data(), CUDA_R_64F,
                 CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO,
                 CUSPARSE_CSR2CSC_ALG1, last),
        "cusparseCsr2cscEx2");
  };
  size_t bytes = 0;
  call(cusparseCsr2cscEx2_bufferSize, &bytes);
  Buffer<std::byte> scratch(trial.context(), static_cast<int64_t>(bytes));
  trial.Measure(
      [&] { call(cusparseCsr2cscEx2, scratch.data()); },
      [&] { trial.check().Transposed(jt.arrays(), Content::kValues); });
}

// C = AB by cuSPARSE's default algorithm, a step at a time.
class SpGemm {
 public:
  SpGemm(const Context& context, const CrsRef<double>& a,
         const CrsRef<double>& b)
      : context_(context),
        handle_(CusparseHandle(context)),
        a_(Describe(a)),
        b_(Describe(b)),
        c_offsets_(context, a.num_rows + 1),
        c_sizes_{a.num_rows, b.num_cols} {}

  // Starts afresh, and does everything that comes before Compute.
  void Prepare() {
    c_ = Describe({c_sizes_.num_rows, c_sizes_.num_cols, 0, c_offsets_.data()});
    cusparseSpGEMMDescr_t product = nullptr;
    BLOCKCRS_CUSPARSE(cusparseSpGEMM_createDescr(&product));
    product_.reset(product, cusparseSpGEMM_destroyDescr);

    size_t bytes = 0;
    Call(cusparseSpGEMM_workEstimation, &bytes, nullptr);
    Reserve(estimation_scratch_, bytes);
    Call(cusparseSpGEMM_workEstimation, &bytes, estimation_scratch_.data());
    Call(cusparseSpGEMM_compute, &compute_bytes_, nullptr);
    Reserve(compute_scratch_, compute_bytes_);
  }

  void Compute() {
    Call(cusparseSpGEMM_compute, &compute_bytes_, compute_scratch_.data());
  }

  void Check(const Checker& checker) {
    BLOCKCRS_CUSPARSE(cusparseSpMatGetSize(c_.get(), &c_sizes_.num_rows,
                                           &c_sizes_.num_cols,
                                           &c_sizes_.num_nonzeros));
    Buffer<int32_t> columns(context_, c_sizes_.num_nonzeros);
    Buffer<double> values(context_, c_sizes_.num_nonzeros);
    BLOCKCRS_CUSPARSE(cusparseCsrSetPointers(c_.get(), c_offsets_.data(),
                                             columns.data(), values.data()));
    Call(cusparseSpGEMM_copy);
    checker.Normal({c_sizes_, c_offsets_, columns, values}, Storage::kAsIs);
  }

  size_t scratch_bytes() const {
    return estimation_scratch_.size_bytes() + compute_scratch_.size_bytes();
  }

 private:
  template <typename Function, typename... Last>
  void Call(Function function, Last... last) {
    constexpr double kOne = 1;
    constexpr double kZero = 0;
    const cusparseStatus_t status = function(
        handle_, CUSPARSE_OPERATION_NON_TRANSPOSE,
        CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, a_.get(), b_.get(), &kZero,
        c_.get(), CUDA_R_64F, CUSPARSE_SPGEMM_DEFAULT, product_.get(), last...);
    if (status != CUSPARSE_STATUS_SUCCESS) {
      cudaGetLastError();
      throw NoResult(std::string("fails: ") + cusparseGetErrorString(status));
    }
  }

  // Scratch can be most of the card, so it is refused unless it leaves room,
  // and it stays out of the pool, which would keep it.
  static void Reserve(Buffer<std::byte>& scratch, size_t bytes) {
    if (bytes <= scratch.size_bytes()) return;
    size_t free = 0;
    size_t total = 0;
    BLOCKCRS_CUDA(cudaMemGetInfo(&free, &total));
    if (bytes > free - free / 8) {
      throw NoResult("fails: wants " + std::to_string(bytes / 1'000'000) +
                     " MB of scratch");
    }
    ContextOptions options;
    options.use_memory_pool = false;
    scratch = {Context::Cuda(options), static_cast<int64_t>(bytes)};
  }

  Context context_;
  cusparseHandle_t handle_;
  Owned<cusparseSpMatDescr_t> a_;
  Owned<cusparseSpMatDescr_t> b_;
  Owned<cusparseSpMatDescr_t> c_;
  Owned<cusparseSpGEMMDescr_t> product_;
  Buffer<int32_t> c_offsets_;
  CrsSizes c_sizes_;
  Buffer<std::byte> estimation_scratch_;
  Buffer<std::byte> compute_scratch_;
  size_t compute_bytes_ = 0;
};

// Starts from Jᵀ and J in CRS, and times only the step that does the
// arithmetic. It gives both triangles.
void NormalBySpGemm(Trial& trial) {
  const Crs<double> j = trial.Converted();
  const Crs<double> jt = trial.Converted(Selection().Transposed());
  SpGemm product(trial.context(), jt.ref(), j.ref());
  trial.Measure([&] { product.Compute(); },
                [&] { product.Check(trial.check()); },
                [&] { product.Prepare(); });
  trial.AddPeakBytes(product.scratch_bytes());
}

}  // namespace

std::vector<Peer> CusparsePeers() {
  return {
#if CUDART_VERSION < 14000
      {"cusparse", "bsr/whole", Bsr2csr,
       kMain | kSolver | kVariation | kUntuned, Runs::kGpu},
#endif
      {"cusparse", "transpose/build", Csr2csc, kMain, Runs::kGpu},
      {"cusparse", "normal/build", NormalBySpGemm, kMain, Runs::kGpu},
  };
}

}  // namespace blockcrs::bench
