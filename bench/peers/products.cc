// cuSPARSE has deprecated bsrmv.
#define DISABLE_CUSPARSE_DEPRECATED

#include <cusparse.h>

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "blockcrs/bench/peers/descriptors.h"
#include "blockcrs/bench/peers/peers.h"
#include "blockcrs/bench/workloads/workloads.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/sparse/interop/product.h"
#include "blockcrs/sparse/sums.h"

namespace blockcrs::bench {
namespace {

constexpr double kOne = 1;
constexpr double kZero = 0;

// cusparseSpMV with all that can be done beforehand done by its first call. It
// is always given the same vectors.
class SpMv {
 public:
  SpMv(const Trial& trial, Selection stored, cusparseSpMVAlg_t algorithm,
       cusparseOperation_t operation = CUSPARSE_OPERATION_NON_TRANSPOSE)
      : handle_(CusparseHandle(trial.context())),
        crs_(trial.Converted(stored)),
        a_(Describe(crs_.ref())),
        algorithm_(algorithm),
        operation_(operation) {}

  void operator()(Span<const double> x, Span<double> y) {
    if (!x_) {
      x_ = DescribeVector(x);
      y_ = DescribeVector(y);
      BLOCKCRS_CUDA(cudaMemsetAsync(y.data(), 0, y.size_bytes(),
                                    crs_.context().stream()));
      size_t bytes = 0;
      Call(cusparseSpMV_bufferSize, &bytes);
      scratch_ = {crs_.context(), static_cast<int64_t>(bytes)};
      Call(cusparseSpMV_preprocess, scratch_.data());
    }
    Call(cusparseSpMV, scratch_.data());
  }

 private:
  static Owned<cusparseDnVecDescr_t> DescribeVector(Span<const double> array) {
    cusparseDnVecDescr_t vector = nullptr;
    BLOCKCRS_CUSPARSE(cusparseCreateDnVec(
        &vector, array.size(), const_cast<double*>(array.data()), CUDA_R_64F));
    return {vector, cusparseDestroyDnVec};
  }

  template <typename Function, typename Last>
  void Call(Function function, Last last) {
    CheckCusparse(function(handle_, operation_, &kOne, a_.get(), x_.get(),
                           &kZero, y_.get(), CUDA_R_64F, algorithm_, last),
                  "cusparseSpMV");
  }

  cusparseHandle_t handle_;
  Crs<double> crs_;
  Owned<cusparseSpMatDescr_t> a_;
  cusparseSpMVAlg_t algorithm_;
  cusparseOperation_t operation_;
  Owned<cusparseDnVecDescr_t> x_;
  Owned<cusparseDnVecDescr_t> y_;
  Buffer<std::byte> scratch_;
};

// The library's own product with a converted matrix.
class OurCrs {
 public:
  OurCrs(const Trial& trial, Selection stored)
      : crs_(trial.Converted(stored)),
        product_(trial.context(), crs_.ref(), Multiplies::kForward) {}

  void operator()(Span<const double> x, Span<double> y, double alpha = 1,
                  double beta = 0) {
    product_.Multiply(x, y, alpha, beta);
  }

 private:
  Crs<double> crs_;
  Product<double> product_;
};

// Each product is with a matrix as it is stored: J, Jᵀ, or one and then the
// other.
template <Operator kOperator, typename Multiplier, auto... kSettings>
void Stored(Trial& trial) {
  Multiplier first(trial,
                   kOperator == Operator::kTransposed ? Selection().Transposed()
                                                      : Selection(),
                   kSettings...);
  if (kOperator != Operator::kNormal)
    return trial.MeasureProduct(kOperator, std::ref(first));
  Multiplier second(trial, Selection().Transposed(), kSettings...);
  Buffer<double> between(trial.context(), trial.scene().sizes().num_rows);
  trial.MeasureProduct(kOperator, [&](Span<const double> x, Span<double> y) {
    first(x, between);
    second(between, y);
  });
}

// S·x from five Products, with Eᵀ and Fᵀ stored. Adding D²x, which takes no
// reading of J, is left to the check.
void FiveProducts(Trial& trial) {
  const Context& context = trial.context();
  const Buffer<double> d = trial.UnitDamping();
  const int32_t n = trial.scene().shape().num_e_blocks;
  OurCrs e(trial, Selection::E(n));
  OurCrs f(trial, Selection::F(n));
  OurCrs e_transposed(trial, Selection::E(n).Transposed());
  OurCrs f_transposed(trial, Selection::F(n).Transposed());
  BlockDiagonal<double> blocks(trial.layout(), Selection::E(n));
  blocks.Update(trial.values(), d.span().subspan(0, blocks.ref().num_rows));
  blocks.Invert();
  Product<double> inverse(context, blocks.inverse(), Multiplies::kForward);
  Buffer<double> rows(context, trial.scene().sizes().num_rows);
  Buffer<double> t(context, blocks.ref().num_rows);
  Buffer<double> u(context, t.size());
  bool checked = false;
  trial.MeasureSchurProduct([&](Span<const double> x, Span<double> y) {
    f(x, rows);
    e_transposed(rows, t);
    inverse.Multiply(t, u);
    e(u, rows, -1, 1);
    if (!checked) Copy(context, x, y);
    f_transposed(rows, y, 1, std::exchange(checked, true) ? 0 : 1);
  });
}

void Transposing(Trial& trial) {
  SpMv product(trial, {}, CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_OPERATION_TRANSPOSE);
  trial.MeasureProduct(Operator::kTransposed, std::ref(product));
}

// Toolkits after CUDA 13 may no longer have it.
#if CUDART_VERSION < 14000
void Bsrmv(Trial& trial) {
  const Shape& shape = trial.scene().shape();
  const SquareBsr bsr = trial.AsBsr();
  const auto general = General();
  if (bsr.side < 2) throw NoResult("");
  const double* values = trial.values().data();
  cusparseHandle_t handle = CusparseHandle(trial.context());
  trial.MeasureProduct(Operator::kJ, [&](Span<const double> x, Span<double> y) {
    BLOCKCRS_CUSPARSE(cusparseDbsrmv(
        handle, CUSPARSE_DIRECTION_ROW, CUSPARSE_OPERATION_NON_TRANSPOSE,
        shape.num_row_blocks(), static_cast<int>(shape.col_block_sizes.size()),
        shape.num_cells(), &kOne, general.get(), values, bsr.first_cell.data(),
        bsr.col_blocks.data(), bsr.side, x.data(), &kZero, y.data()));
  });
}
#endif

}  // namespace

std::vector<Peer> ProductPeers() {
  constexpr int kReal = kMain | kSolver;
  constexpr int kAll = kReal | kVariation | kUntuned;
  constexpr Operator kJ = Operator::kJ;
  constexpr Operator kJt = Operator::kTransposed;
  constexpr Operator kJtJ = Operator::kNormal;
  constexpr cusparseSpMVAlg_t kAlg1 = CUSPARSE_SPMV_CSR_ALG1;
  constexpr cusparseSpMVAlg_t kAlg2 = CUSPARSE_SPMV_CSR_ALG2;
  constexpr Runs kGpu = Runs::kGpu;
  return {
      {"csr-1", "product/forward", Stored<kJ, SpMv, kAlg1>, kAll, kGpu},
      {"csr-2", "product/forward", Stored<kJ, SpMv, kAlg2>, kAll, kGpu},
#if CUDART_VERSION < 14000
      {"bsr", "product/forward", Bsrmv, kReal | kUntuned, kGpu},
#endif
      {"csr-1", "product/transposed", Stored<kJt, SpMv, kAlg1>, kAll, kGpu},
      {"csr-2", "product/transposed", Stored<kJt, SpMv, kAlg2>, kAll, kGpu},
      {"transposing", "product/transposed", Transposing, kReal, kGpu},
      {"csr-1", "product/normal", Stored<kJtJ, SpMv, kAlg1>, kAll, kGpu},
      {"csr-2", "product/normal", Stored<kJtJ, SpMv, kAlg2>, kAll, kGpu},
      {"crs", "product/forward", Stored<kJ, OurCrs>, kReal, Runs::kCpu},
      {"crs", "product/transposed", Stored<kJt, OurCrs>, kReal, Runs::kCpu},
      {"crs", "product/normal", Stored<kJtJ, OurCrs>, kReal, Runs::kCpu},
      {"csr-2", "crs/forward", Stored<kJ, SpMv, kAlg2>, kReal, kGpu},
      {"stored", "crs/transposed", Stored<kJt, OurCrs>, kReal, Runs::kEither},
      {"five", "step/product", FiveProducts, kReal, Runs::kEither},
  };
}

}  // namespace blockcrs::bench
