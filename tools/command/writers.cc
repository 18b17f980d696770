#include "blockcrs/tools/command/writers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <format>

#include "blockcrs/tools/io/progress.h"

namespace blockcrs::tools {
namespace {

// A picture has about this many bins a side, or one an entry if that is fewer.
// At worst every other bin costs 16 bytes, which bounds the file.
constexpr int64_t kMaxBins = 200;

// A part's rows, or its columns, as a range of the picture's bins.
struct Axis {
  int64_t extent = 0;
  int64_t first_bin = 0;
  int64_t num_bins = 0;

  int64_t end_bin() const { return first_bin + num_bins; }
};

// Parts either share an axis or follow one another along it. Then each has
// bins of its own, so that a narrow E is not hidden under F.
std::vector<Axis> LayOut(const std::vector<HostCrs>& parts,
                         int64_t HostCrs::* extent_of, bool shared) {
  int64_t total = 0;
  for (const HostCrs& part : parts) {
    total = (shared ? 0 : total) + part.*extent_of;
  }
  std::vector<Axis> axes;
  for (const HostCrs& part : parts) {
    const int64_t extent = part.*extent_of;
    axes.push_back(
        {extent, shared || axes.empty() ? 0 : axes.back().end_bin(),
         total <= kMaxBins ? extent : (extent * kMaxBins + total - 1) / total});
  }
  return axes;
}

// SVG path data: a rectangle for each horizontal run of bins with an entry.
std::string Outline(const HostCrs& part, const Axis& rows, const Axis& cols) {
  // A spare bin ends each row's last run.
  std::vector<std::vector<bool>> filled(rows.num_bins,
                                        std::vector<bool>(cols.num_bins + 1));
  for (int64_t row = 0; row < part.num_rows; ++row) {
    std::vector<bool>& bins = filled[row * rows.num_bins / rows.extent];
    for (int64_t k = part.row_offsets[row]; k < part.row_offsets[row + 1];
         ++k) {
      bins[part.columns[k] * cols.num_bins / cols.extent] = true;
    }
  }
  std::string path;
  for (int64_t y = 0; y < rows.num_bins; ++y) {
    int64_t run = 0;
    for (int64_t x = 0; x <= cols.num_bins; ++x) {
      if (filled[y][x]) {
        ++run;
      } else if (run > 0) {
        path += std::format("M{0} {1}h{2}v1h-{2}z", cols.first_bin + x - run,
                            rows.first_bin + y, run);
        run = 0;
      }
    }
  }
  return path;
}

}  // namespace

std::string PartName(Matrix matrix, size_t part, size_t num_parts) {
  if (matrix == Matrix::kSchur) return "S";
  std::string letter(1, num_parts == 1 ? 'J' : "EF"[part]);
  if (matrix == Matrix::kJacobian) return letter;
  return letter + (matrix == Matrix::kTranspose ? "^T" : "^T " + letter);
}

void WriteMatrixMarket(const HostCrs& matrix, bool is_pattern,
                       OutputFile& file) {
  Progress progress("writing", matrix.num_nonzeros);
  file.Write(std::format("%%MatrixMarket matrix coordinate {} general\n",
                         is_pattern ? "pattern" : "real"));
  file.WriteLine(matrix.num_rows, matrix.num_cols, matrix.num_nonzeros);
  int64_t k = 0;
  for (int64_t row = 1; row <= matrix.num_rows; ++row) {
    for (; k < matrix.row_offsets[row]; ++k) {
      if (is_pattern) {
        file.WriteLine(row, matrix.columns[k] + 1);
      } else {
        file.WriteLine(row, matrix.columns[k] + 1, matrix.values[k]);
      }
    }
    progress.Set(k);
  }
}

void WriteSpy(const std::vector<HostCrs>& parts, Matrix matrix,
              OutputFile& file) {
  // Blue and orange, which colour-blind readers can tell apart too.
  constexpr std::array<const char*, 2> kColours = {"#0072b2", "#d55e00"};
  constexpr double kSide = 600;
  const Progress progress("drawing");
  const auto rows =
      LayOut(parts, &HostCrs::num_rows, matrix == Matrix::kJacobian);
  const auto cols =
      LayOut(parts, &HostCrs::num_cols, matrix == Matrix::kTranspose);

  // A small matrix has square entries; a long one is stretched to be seen.
  const auto across =
      static_cast<double>(std::max<int64_t>(cols.back().end_bin(), 1));
  const auto down =
      static_cast<double>(std::max<int64_t>(rows.back().end_bin(), 1));
  const double width = kSide * std::clamp(across / down, 0.25, 1.0);
  const double height = kSide * std::clamp(down / across, 0.25, 1.0);
  const size_t top = 20 * parts.size() + 20;

  file.Write(std::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="14">
<title>Sparsity pattern</title>
<rect width="100%" height="100%" fill="white"/>
<rect x="9.5" y="{2}.5" width="{3:.1f}" height="{4:.1f}" fill="none" stroke="gray"/>
)",
      kSide + 20, std::ceil(height) + static_cast<double>(top + 10), top - 1,
      width + 1, height + 1));
  for (size_t i = 0; i < parts.size(); ++i) {
    const HostCrs& part = parts[i];
    file.Write(std::format(
        R"svg(<g fill="{}">
<text x="10" y="{}">{}: {} x {}, {} non-zeros</text>
<path transform="translate(10 {}) scale({:.6g} {:.6g})" shape-rendering="crispEdges" d="{}"/>
</g>
)svg",
        kColours[i], 20 * i + 24, PartName(matrix, i, parts.size()),
        part.num_rows, part.num_cols, part.num_nonzeros, top, width / across,
        height / down, Outline(part, rows[i], cols[i])));
  }
  file.Write("</svg>\n");
}

}  // namespace blockcrs::tools
