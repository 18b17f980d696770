// cuSPARSE's own routines read our BSR.

// It has deprecated them.
#define DISABLE_CUSPARSE_DEPRECATED

#include <cusparse.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/context/cusparse_handle.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/shapes.h"

namespace blockcrs::test {
namespace {

using CusparseBsrTest = SparseGpuTest;

HostCrs ThroughCusparse(const Context& context, const BsrRef<double>& a) {
  const int64_t rows = a.num_row_blocks * a.cell.rows;
  const int64_t size = a.num_cells * a.cell.rows * a.cell.cols;
  Buffer<int32_t> offsets(context, rows + 1);
  Buffer<int32_t> columns(context, size);
  Buffer<double> values(context, size);
  cusparseMatDescr_t general = nullptr;
  BLOCKCRS_CUSPARSE(cusparseCreateMatDescr(&general));
  const std::shared_ptr<cusparseMatDescr> owner(general,
                                                cusparseDestroyMatDescr);
  BLOCKCRS_CUSPARSE(cusparseDgebsr2csr(
      CusparseHandle(context),
      a.cell.order == CellOrder::kRowMajor ? CUSPARSE_DIRECTION_ROW
                                           : CUSPARSE_DIRECTION_COLUMN,
      a.num_row_blocks, a.num_col_blocks, general, a.values, a.row_offsets,
      a.col_blocks, a.cell.rows, a.cell.cols, general, values.data(),
      offsets.data(), columns.data()));
  return Download(
      context, CrsRef<double>{rows, a.num_col_blocks * a.cell.cols, size,
                              offsets.data(), columns.data(), values.data()});
}

TEST_F(CusparseBsrTest, ExpandsEachResultToTheSameCrs) {
  const auto check = [&](const CrsRef<double>& a, int32_t rows, int32_t cols) {
    for (const auto order : {CellOrder::kRowMajor, CellOrder::kColumnMajor}) {
      const Bsr bsr(context(), a, {rows, cols, order});
      EXPECT_TRUE(Matches(context(), a, ThroughCusparse(context(), bsr.ref())));
    }
  };
  const Shape shape = BundleShape(40, 6);
  const BlockLayout layout = LayoutOf(shape);
  const std::vector<double> values = RandomValues(shape);
  const Selection f = Selection::F(shape.num_e_blocks);
  Crs<double> j(layout);
  Crs<double> ft(layout, f.Transposed());
  UpdateAll(values, DestinationsOf(j, ft));
  check(j.ref(), 2, 3);
  check(ft.ref(), 9, 2);

  NormalMatrix<double> normal(layout, {}, Triangle::kFull);
  normal.Update(values);
  check(normal.ref(), 3, 3);

  SchurMatrix<double> s(layout, shape.num_e_blocks, Triangle::kFull);
  s.Update(values, std::vector<double>(layout.num_cols(), 1));
  check(s.ref(), 9, 9);
}

}  // namespace
}  // namespace blockcrs::test
