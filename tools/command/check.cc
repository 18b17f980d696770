#include "blockcrs/tools/command/check.h"

#include <Eigen/SparseCore>
#include <bit>
#include <cmath>
#include <cstdint>
#include <format>
#include <functional>
#include <stdexcept>
#include <string>

#include "blockcrs/tools/command/eigen_sums.h"
#include "blockcrs/tools/io/progress.h"

namespace blockcrs::tools {
namespace {

// The column blocks [first, end) as a matrix, explicit zeros included.
Sparse FromTriplets(const Problem& problem, size_t first, size_t end) {
  std::vector<int64_t> col_starts(problem.col_block_sizes.size());
  int64_t num_cols = 0;
  for (size_t block = first; block < end; ++block) {
    col_starts[block] = num_cols;
    num_cols += problem.col_block_sizes[block];
  }
  std::vector<Eigen::Triplet<double, int64_t>> triplets;
  int64_t row = 0;
  int64_t packed = 0;
  for (size_t r = 0; r < problem.row_block_sizes.size(); ++r) {
    const int64_t height = problem.row_block_sizes[r];
    for (int64_t c = problem.first_cell[r]; c < problem.first_cell[r + 1];
         ++c) {
      const size_t block = problem.cell_col_blocks[c];
      const int64_t width = problem.col_block_sizes[block];
      const int64_t position =
          problem.cell_positions.empty() ? packed : problem.cell_positions[c];
      packed += height * width;
      if (block < first || block >= end) continue;
      for (int64_t k = 0; k < height * width; ++k) {
        triplets.emplace_back(row + k / width, col_starts[block] + k % width,
                              problem.values[position + k]);
      }
    }
    row += height;
  }
  Sparse matrix(row, num_cols);
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  return matrix;
}

// Returns the first difference, or nothing. `agrees` judges the kth value.
std::string Compare(const HostCrs& actual, const Sparse& expected,
                    const std::function<bool(int64_t k)>& agrees) {
  if (actual.num_rows != expected.rows() ||
      actual.num_cols != expected.cols() ||
      actual.num_nonzeros != expected.nonZeros()) {
    return std::format("it is {} x {} with {} non-zeros, not {} x {} with {}",
                       actual.num_rows, actual.num_cols, actual.num_nonzeros,
                       expected.rows(), expected.cols(), expected.nonZeros());
  }
  const int64_t* offsets = expected.outerIndexPtr();
  for (int64_t row = 0; row <= actual.num_rows; ++row) {
    if (actual.row_offsets[row] != offsets[row]) {
      return std::format("row {} starts at {}, not {}", row,
                         actual.row_offsets[row], offsets[row]);
    }
  }
  for (int64_t row = 0; row < actual.num_rows; ++row) {
    for (int64_t k = offsets[row]; k < offsets[row + 1]; ++k) {
      const int64_t col = expected.innerIndexPtr()[k];
      if (actual.columns[k] != col) {
        return std::format("row {} has column {}, not {}", row,
                           actual.columns[k], col);
      }
      if (!agrees(k)) {
        return std::format("entry ({}, {}) is {}, not {}", row, col,
                           actual.values[k], expected.valuePtr()[k]);
      }
    }
  }
  return {};
}

double Stored(double value, const Request& request) {
  return request.f32 ? static_cast<float>(value) : value;
}

std::string Difference(const HostCrs& actual, const EigenSum& expected,
                       const Request& request) {
  return Compare(actual, expected.lower, [&](int64_t k) {
    const double sum = expected.lower.valuePtr()[k];
    const double tolerance = expected.tolerances.valuePtr()[k];
    const double value = actual.values[k];
    // Whether an overflow ends as infinity or NaN depends on the order.
    if (!std::isfinite(sum)) return !std::isfinite(value);
    return Stored(sum - tolerance, request) <= value &&
           value <= Stored(sum + tolerance, request);
  });
}

std::string Difference(const HostCrs& actual, Sparse a,
                       const Request& request) {
  if (request.matrix == Matrix::kNormal)
    return Difference(actual, EigenNormal(a, request.damping), request);
  if (request.matrix == Matrix::kTranspose) a = Sparse(a.transpose());
  return Compare(actual, a, [&](int64_t k) {
    const double expected = Stored(a.valuePtr()[k], request);
    // Narrowing need not keep a NaN's payload.
    if (request.f32 && std::isnan(expected))
      return std::isnan(actual.values[k]);
    return std::bit_cast<uint64_t>(actual.values[k]) ==
           std::bit_cast<uint64_t>(expected);
  });
}

}  // namespace

void CheckAgainstEigen(const Problem& problem, const Request& request,
                       const std::vector<HostCrs>& parts) {
  const Progress progress("checking against Eigen");
  const auto check = [&](const char* name, size_t part, const auto& expected) {
    const std::string difference =
        Difference(parts.at(part), expected, request);
    if (difference.empty()) return;
    throw std::runtime_error(
        std::format("{} differs from Eigen's: {}", name, difference));
  };
  const size_t num_blocks = problem.col_block_sizes.size();
  if (!request.num_e_blocks)
    return check("the result", 0, FromTriplets(problem, 0, num_blocks));
  const int32_t split = *request.num_e_blocks;
  const auto e = [&] { return FromTriplets(problem, 0, split); };
  const auto f = [&] { return FromTriplets(problem, split, num_blocks); };
  if (request.matrix == Matrix::kSchur) {
    const auto widths = problem.col_block_sizes.begin();
    return check(
        "the result", 0,
        EigenSchur(e(), f(), {widths, widths + split}, request.damping));
  }
  check("the result for E", 0, e());
  check("the result for F", 1, f());
}

}  // namespace blockcrs::tools
