// The snippets of docs/schur.md, with each direct solver.

#include <cusolverDn.h>
#include <gtest/gtest.h>
#include <suitesparse/cholmod.h>

#include <Eigen/Core>
#include <Eigen/SparseCholesky>
#include <cstdint>
#include <memory>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/sparse/interop/eigen.h"
#include "blockcrs/tests/support/fixture.h"

namespace blockcrs::test {
namespace {

constexpr int32_t kPoints = 300;

struct Problem {
  explicit Problem(const Context& context)
      : layout(MakeLayout(context, shape)),
        d(layout.num_cols(), 0.5),
        residuals(RandomVector(layout.num_rows(), 3)) {}

  Eigen::VectorXd MinusGradient() const {
    const HostCrs jt = OracleCrs(shape, values, Selection().Transposed());
    return Eigen::VectorXd::Map(
        OracleProduct(jt, {residuals}, -1).values.data(), jt.num_rows);
  }

  void ExpectStep(const Eigen::VectorXd& step) const {
    const HostCrs normal = OracleSum(shape, values, {}, SumPart::kFull, d);
    const HostVector product =
        OracleProduct(normal, {{step.begin(), step.end()}});
    const Eigen::VectorXd b = MinusGradient();
    EXPECT_LT(
        (Eigen::VectorXd::Map(product.values.data(), b.size()) - b).norm(),
        1e-12 * b.norm());
  }

  Shape shape = BundleShape(kPoints, 12);
  std::vector<double> values = RandomValues(shape);
  BlockLayout layout;
  std::vector<double> d;
  std::vector<double> residuals;
};

using SchurPageTest = SparseTest;
BLOCKCRS_INSTANTIATE_BACKENDS(SchurPageTest);

TEST_P(SchurPageTest, WithEigen) {
  const Context& context = this->context();
  const Problem problem(context);
  const auto& [shape, values, layout, d, residuals] = problem;
  const int32_t num_points = kPoints;

  // Once.
  BlockMatrix j(layout);
  SchurMatrix<double> s(layout, num_points);
  EigenCrs<double> host_s = ToEigen(context, s.ref());
  Eigen::SimplicialLLT<EigenCrs<double>, Eigen::Lower> cholesky;
  cholesky.analyzePattern(host_s);
  Eigen::VectorXd b(layout.num_cols());
  Eigen::VectorXd reduced(s.num_f_cols());
  Eigen::VectorXd step(layout.num_cols());

  // At each iteration.
  j.Update(values);
  j.MultiplyTransposed(residuals, b, -1);  // b = −Jᵀr
  s.Update(values, d);
  s.ReducedRhs(b, reduced);
  UpdateEigen(context, s.ref(), host_s);
  cholesky.factorize(host_s);
  step.tail(s.num_f_cols()) = cholesky.solve(reduced);
  s.BackSubstitute(b, step.tail(s.num_f_cols()), step.head(s.num_e_cols()));

  problem.ExpectStep(step);
  EigenCrs<double> other(host_s.rows(), host_s.cols());
  EXPECT_THROW(UpdateEigen(context, s.ref(), other), InvalidArgument);
}

TEST_P(SchurPageTest, WithCholmod) {
  const Problem problem(context());
  const Eigen::VectorXd b = problem.MinusGradient();
  SchurMatrix<double> s(problem.layout, kPoints);
  s.Update(problem.values, problem.d);
  EigenCrs<double> host_s = ToEigen(context(), s.ref());
  cholmod_common common;
  cholmod_start(&common);

  cholmod_sparse a = {};
  a.nrow = a.ncol = host_s.rows();
  a.nzmax = host_s.nonZeros();
  a.p = host_s.outerIndexPtr();
  a.i = host_s.innerIndexPtr();
  a.x = host_s.valuePtr();
  a.stype = 1;  // Lower by rows is upper by columns.
  a.xtype = CHOLMOD_REAL;
  a.sorted = a.packed = 1;
  cholmod_factor* factor = cholmod_analyze(&a, &common);  // Once.
  cholmod_factorize(&a, factor, &common);                 // After UpdateEigen.

  EXPECT_EQ(common.status, CHOLMOD_OK);
  const int64_t n = s.num_f_cols();
  cholmod_dense* reduced = cholmod_zeros(n, 1, CHOLMOD_REAL, &common);
  s.ReducedRhs(b, Span(static_cast<double*>(reduced->x), n));
  cholmod_dense* x_f = cholmod_solve(CHOLMOD_A, factor, reduced, &common);
  Eigen::VectorXd step(b.size());
  step.tail(n) = Eigen::VectorXd::Map(static_cast<double*>(x_f->x), n);
  s.BackSubstitute(b, step.tail(n), step.head(s.num_e_cols()));
  problem.ExpectStep(step);
  cholmod_free_dense(&x_f, &common);
  cholmod_free_dense(&reduced, &common);
  cholmod_free_factor(&factor, &common);
  cholmod_finish(&common);
}

TEST_F(SparseGpuTest, SchurPageWithCusolver) {
  const Context& context = this->context();
  const Problem problem(context);
  const Buffer<double> b = ToBuffer(context, problem.MinusGradient());
  SchurMatrix<double> s(problem.layout, kPoints);
  s.Update(problem.values, problem.d);
  cusolverDnHandle_t handle = nullptr;
  ASSERT_EQ(cusolverDnCreate(&handle), CUSOLVER_STATUS_SUCCESS);
  const std::shared_ptr<void> owner(handle, cusolverDnDestroy);
  cusolverDnSetStream(handle, context.stream());
  const auto n = static_cast<int>(s.num_f_cols());
  Buffer<double> dense(context, int64_t{n} * n);
  Buffer<double> step(context, b.size());
  const Span<double> x_e = step.span().subspan(0, s.num_e_cols());
  const Span<double> x_f = step.span().subspan(x_e.size(), n);
  Buffer<int> info(context, 2);
  constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
  int size = 0;
  cusolverDnDpotrf_bufferSize(handle, kLower, n, dense.data(), n, &size);
  Buffer<double> work(context, size);

  s.WriteDense(dense);
  s.ReducedRhs(b, x_f);
  cusolverDnDpotrf(handle, kLower, n, dense.data(), n, work.data(), size,
                   info.data());
  cusolverDnDpotrs(handle, kLower, n, 1, dense.data(), n, x_f.data(), n,
                   info.data() + 1);
  s.BackSubstitute(b, x_f, x_e);

  EXPECT_EQ(ToHost(context, info), (std::vector{0, 0}));
  problem.ExpectStep(
      Eigen::VectorXd::Map(ToHost(context, step).data(), step.size()));
}

}  // namespace
}  // namespace blockcrs::test
