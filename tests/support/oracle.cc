#include "blockcrs/tests/support/oracle.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <vector>

#include "blockcrs/sparse/types/selection.h"
#include "blockcrs/tests/support/shape.h"

namespace blockcrs::test {
namespace {

using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor, int64_t>;
using Triplets = std::vector<Eigen::Triplet<double, int64_t>>;

// Sums repeated entries, and keeps zeros.
HostCrs FromTriplets(int64_t rows, int64_t cols, const Triplets& triplets) {
  Matrix m(rows, cols);
  if (!triplets.empty()) m.setFromTriplets(triplets.begin(), triplets.end());
  return {rows,
          cols,
          {m.outerIndexPtr(), m.outerIndexPtr() + rows + 1},
          {m.innerIndexPtr(), m.innerIndexPtr() + m.nonZeros()},
          {m.valuePtr(), m.valuePtr() + m.nonZeros()}};
}

std::vector<int32_t> SelectedWidths(const Shape& shape, Selection selection) {
  const auto widths = shape.col_block_sizes.begin();
  return {widths + selection.first_col_block,
          widths + std::min(selection.end_col_block, shape.num_col_blocks())};
}

Matrix MatrixOf(const HostCrs& a) {
  return Eigen::Map<const Matrix>(a.num_rows, a.num_cols, a.row_offsets.back(),
                                  a.row_offsets.data(), a.columns.data(),
                                  a.values.data());
}

// Every entry of AᵀA in which two columns share a row.
Matrix Product(const HostCrs& a) {
  const Matrix m = MatrixOf(a);
  return Matrix(m.transpose()) * m;
}

Triplets OffDiagonal(const HostCrs& a, const std::vector<int32_t>& widths,
                     SumPart part) {
  Triplets entries;
  if (part == SumPart::kDiagonal || a.num_cols == 0) return entries;
  const Matrix product = Product(a);
  if (part == SumPart::kBlockDiagonal) {
    const std::vector<int64_t> starts = Starts(widths);
    for (size_t b = 0; b < widths.size(); ++b) {
      for (int64_t i = starts[b]; i < starts[b + 1]; ++i) {
        for (int64_t j = starts[b]; j < starts[b + 1]; ++j) {
          if (i != j) entries.emplace_back(i, j, product.coeff(i, j));
        }
      }
    }
    return entries;
  }
  for (int64_t i = 0; i < a.num_cols; ++i) {
    for (Matrix::InnerIterator it(product, i); it; ++it) {
      if (it.col() < i || (it.col() > i && part == SumPart::kFull)) {
        entries.emplace_back(i, it.col(), it.value());
      }
    }
  }
  return entries;
}

}  // namespace

HostCrs OracleCrs(const Shape& shape, Selection selection) {
  const int64_t rows = Starts(shape.row_block_sizes).back();
  const int64_t cols = Starts(SelectedWidths(shape, selection)).back();
  const int64_t first_col =
      Starts(shape.col_block_sizes)[selection.first_col_block];
  Triplets triplets;
  for (const PlacedCell& cell : CellsOf(shape)) {
    if (cell.col_block < selection.first_col_block ||
        cell.col_block >= selection.end_col_block) {
      continue;
    }
    for (int32_t r = 0; r < cell.rows; ++r) {
      for (int32_t c = 0; c < cell.cols; ++c) {
        const int64_t i = cell.row + r;
        const int64_t j = cell.col - first_col + c;
        triplets.emplace_back(selection.transposed ? j : i,
                              selection.transposed ? i : j,
                              static_cast<double>(cell.PositionOf(r, c) + 1));
      }
    }
  }
  return FromTriplets(selection.transposed ? cols : rows,
                      selection.transposed ? rows : cols, triplets);
}

HostCrs OracleCrs(const Shape& shape, const std::vector<double>& values,
                  Selection selection) {
  HostCrs crs = OracleCrs(shape, selection);
  crs.values = Gather<double>(crs, values);
  return crs;
}

HostCrs OracleSum(const Shape& shape, const std::vector<double>& values,
                  Selection selection, SumPart part,
                  const std::vector<double>& diagonal, double epsilon) {
  const HostCrs a = OracleCrs(shape, values, selection);
  std::vector<double> squares(a.num_cols);
  std::vector<double> terms(a.num_cols, 1);
  for (size_t j = 0; j < diagonal.size(); ++j) {
    squares[j] = diagonal[j] * diagonal[j];
  }
  for (size_t k = 0; k < a.values.size(); ++k) {
    squares[a.columns[k]] += a.values[k] * a.values[k];
    ++terms[a.columns[k]];
  }
  Triplets entries = OffDiagonal(a, SelectedWidths(shape, selection), part);
  for (int64_t j = 0; j < a.num_cols; ++j) {
    entries.emplace_back(j, j, squares[j]);
  }
  HostCrs sum = FromTriplets(a.num_cols, a.num_cols, entries);

  // A sum of n products is off by at most n ε / 2 times the sum of their
  // magnitudes, both here and in the library. The columns' norms bound that
  // sum.
  for (int64_t i = 0; i < sum.num_rows; ++i) {
    for (int64_t k = sum.row_offsets[i]; k < sum.row_offsets[i + 1]; ++k) {
      const int64_t j = sum.columns[k];
      const double summing =
          std::min(terms[i], terms[j]) * std::numeric_limits<double>::epsilon();
      sum.tolerances.push_back((summing + (2 * epsilon)) *
                               std::sqrt(squares[i] * squares[j]));
    }
  }
  return sum;
}

HostCrs OracleSchur(const Shape& shape, const std::vector<double>& values,
                    const std::vector<double>& diagonal, SumPart part,
                    double epsilon) {
  const Matrix normal =
      MatrixOf(OracleSum(shape, values, {}, SumPart::kFull, diagonal));
  const int64_t num_e = Starts(shape.col_block_sizes)[shape.num_e_blocks];
  const int64_t n = normal.rows() - num_e;

  // Only the columns that meet another are made dense.
  std::vector<int64_t> used;
  std::vector<int64_t> rank(normal.rows(), -1);
  Triplets entries;
  for (int64_t i = 0; i < normal.rows(); ++i) {
    if (normal.row(i).nonZeros() > 1) {
      rank[i] = std::ssize(used);
      used.push_back(i);
    } else if (i >= num_e) {
      entries.emplace_back(i - num_e, i - num_e, normal.coeff(i, i));
    }
  }
  const int64_t e = std::ranges::lower_bound(used, num_e) - used.begin();
  const int64_t f = std::ssize(used) - e;
  Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(e + f, e + f);
  Eigen::MatrixXd present = dense;
  for (const int64_t i : used) {
    for (Matrix::InnerIterator it(normal, i); it; ++it) {
      dense(rank[i], rank[it.col()]) = it.value();
      present(rank[i], rank[it.col()]) = 1;
    }
  }
  Eigen::MatrixXd s = dense.bottomRightCorner(f, f);
  Eigen::MatrixXd pattern = present.bottomRightCorner(f, f);
  if (e > 0 && f > 0) {
    const Eigen::MatrixXd solved =
        dense.topLeftCorner(e, e).llt().solve(dense.topRightCorner(e, f));
    s -= dense.bottomLeftCorner(f, e) * solved;
    pattern += present.bottomLeftCorner(f, e) * present.topRightCorner(e, f);
  }
  for (int64_t i = 0; i < f; ++i) {
    for (int64_t j = 0; j < (part == SumPart::kLower ? i + 1 : f); ++j) {
      if (pattern(i, j) > 0)
        entries.emplace_back(used[e + i] - num_e, used[e + j] - num_e, s(i, j));
    }
  }
  HostCrs schur = FromTriplets(n, n, entries);
  const Eigen::VectorXd norms = normal.diagonal().tail(n).cwiseSqrt();
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t k = schur.row_offsets[i]; k < schur.row_offsets[i + 1]; ++k)
      schur.tolerances.push_back((1e-12 + (2 * epsilon)) * norms[i] *
                                 norms[schur.columns[k]]);
  }
  return schur;
}

HostVector OracleProduct(const HostCrs& a, const HostVector& x, double alpha,
                         const std::vector<double>& beta_y) {
  using Vector = Eigen::Map<const Eigen::VectorXd>;
  const Matrix m = MatrixOf(a);
  const Vector in(x.values.data(), a.num_cols);
  const Eigen::VectorXd sums = m * in;
  const Eigen::VectorXd magnitudes = m.cwiseAbs() * in.cwiseAbs();
  Eigen::VectorXd inherited = Eigen::VectorXd::Zero(a.num_rows);
  if (!x.tolerances.empty())
    inherited = m.cwiseAbs() * Vector(x.tolerances.data(), a.num_cols);
  HostVector y;
  for (int64_t i = 0; i < a.num_rows; ++i) {
    const double more = beta_y.empty() ? 0 : beta_y[i];
    const auto roundings =
        static_cast<double>(a.row_offsets[i + 1] - a.row_offsets[i] + 4);
    y.values.push_back((alpha * sums[i]) + more);
    y.tolerances.push_back(
        (roundings * std::numeric_limits<double>::epsilon() *
         ((std::abs(alpha) * magnitudes[i]) + std::abs(more))) +
        (std::abs(alpha) * inherited[i]));
  }
  return y;
}

HostVector OracleWeighted(const Shape& shape, const std::vector<double>& values,
                          bool of_rows, const std::vector<double>& row_factors,
                          const std::vector<double>& row_matrices,
                          const std::vector<double>& column_scale) {
  using Dense =
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::vector<int64_t> first_row = Starts(shape.row_block_sizes);
  const std::vector<PlacedCell> cells = CellsOf(shape);
  HostVector result = {values, std::vector<double>(values.size())};
  int64_t first_entry = 0;
  for (int32_t r = 0; r < shape.num_row_blocks(); ++r) {
    const int32_t height = shape.row_block_sizes[r];
    const auto weigh = [&](const PlacedCell& cell) {
      Dense block(height, cell.cols);
      for (int32_t i = 0; i < height; ++i) {
        for (int32_t j = 0; j < cell.cols; ++j) {
          block(i, j) =
              values[cell.PositionOf(i, j)] *
              (row_factors.empty() ? 1 : row_factors[r]) *
              (column_scale.empty() || of_rows ? 1
                                               : column_scale[cell.col + j]);
        }
      }
      Dense magnitudes = block.cwiseAbs();
      if (!row_matrices.empty()) {
        const Eigen::Map<const Dense> matrix(row_matrices.data() + first_entry,
                                             height, height);
        block = matrix * block;
        magnitudes = matrix.cwiseAbs() * magnitudes;
      }
      for (int32_t i = 0; i < height; ++i) {
        for (int32_t j = 0; j < cell.cols; ++j) {
          result.values[cell.PositionOf(i, j)] = block(i, j);
          result.tolerances[cell.PositionOf(i, j)] =
              (height + 4) * std::numeric_limits<double>::epsilon() *
              magnitudes(i, j);
        }
      }
    };
    if (of_rows) weigh({first_row[r], 0, first_row[r], 0, height, 1, false});
    for (int64_t c = shape.first_cell[r];
         !of_rows && c < shape.first_cell[r + 1]; ++c)
      weigh(cells[c]);
    first_entry += int64_t{height} * height;
  }
  return result;
}

HostCrs OracleSumRow(const Shape& shape, const HostCrs& a, Selection selection,
                     SumPart part, int64_t row) {
  const Matrix m = MatrixOf(a);
  const Matrix column = Matrix(m.transpose()).row(row);
  const Matrix product = column * m;
  const Eigen::RowVectorXd magnitudes =
      Matrix(column.cwiseAbs() * m.cwiseAbs());
  const std::vector<int64_t> starts = Starts(SelectedWidths(shape, selection));
  const auto next = std::ranges::upper_bound(starts, row);
  Triplets entries = {{0, row, 0.0}};
  for (Matrix::InnerIterator it(product, 0); it; ++it) {
    const bool in_block = it.col() >= next[-1] && it.col() < next[0];
    if (part == SumPart::kFull ||
        (part == SumPart::kLower ? it.col() <= row : in_block)) {
      entries.emplace_back(0, it.col(), it.value());
    }
  }
  HostCrs sum = FromTriplets(1, a.num_cols, entries);
  for (const int64_t col : sum.columns) {
    sum.tolerances.push_back(std::numeric_limits<float>::epsilon() *
                             magnitudes[col]);
  }
  return sum;
}

HostCrs OracleInverse(const HostCrs& blocks, double epsilon) {
  HostCrs inverse = blocks;
  inverse.tolerances.assign(blocks.values.size(), 0);
  for (int64_t row = 0; row < blocks.num_rows;) {
    const int64_t first = blocks.row_offsets[row];
    const int64_t n = blocks.row_offsets[row + 1] - first;
    Eigen::Map<Eigen::MatrixXd> block(&inverse.values[first], n, n);
    const Eigen::LLT<Eigen::MatrixXd> cholesky(block);
    if (block.allFinite() && cholesky.info() == Eigen::Success) {
      const double norm = block.norm();
      block = cholesky.solve(Eigen::MatrixXd::Identity(n, n));
      const double condition = norm * block.norm();
      std::fill_n(&inverse.tolerances[first], n * n,
                  8 * epsilon * condition * block.norm());
    } else {
      block.setZero();
    }
    row += n;
  }
  return inverse;
}

}  // namespace blockcrs::test
