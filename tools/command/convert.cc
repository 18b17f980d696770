#include "blockcrs/tools/command/convert.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <format>
#include <iterator>
#include <memory>
#include <numeric>
#include <set>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "blockcrs/context/context.h"
#include "blockcrs/context/memory_resource.h"
#include "blockcrs/tools/command/check.h"
#include "blockcrs/tools/command/conversion.h"
#include "blockcrs/tools/command/stopwatch.h"
#include "blockcrs/tools/command/writers.h"
#include "blockcrs/tools/io/file_error.h"
#include "blockcrs/tools/io/output_file.h"
#include "blockcrs/tools/problems/bal.h"

namespace blockcrs::tools {
namespace {

namespace fs = std::filesystem;

void Say(std::ostream& report, const std::string& label,
         const std::string& text) {
  report << std::format("{:<16}{}\n", label + ":", text) << std::flush;
  if (!report) throw std::runtime_error("cannot write to standard output");
}

// The matrices, in the order of the parts, and then the picture.
std::vector<std::string> OutputPaths(const ConvertOptions& options) {
  std::vector<std::string> paths;
  if (const auto& prefix = options.out_prefix) {
    if ((options.auto_split || options.request.num_e_blocks) &&
        options.request.matrix != Matrix::kSchur) {
      paths = {*prefix + ".E.mtx", *prefix + ".F.mtx"};
    } else {
      paths = {*prefix + ".mtx"};
    }
  }
  if (options.spy_path) paths.push_back(*options.spy_path);
  return paths;
}

// Done first, so that a mistake in a path does not wait for a long read.
std::deque<OutputFile> OpenOutputs(const ConvertOptions& options) {
  std::deque<OutputFile> files;
  std::set<fs::path> taken;
  for (const std::string& path : OutputPaths(options)) {
    for (const std::string& input :
         {options.file.value_or(""), options.read.row_blocks.value_or(""),
          options.read.col_blocks.value_or("")}) {
      std::error_code one_is_missing;
      if (fs::equivalent(path, input == "-" ? "/dev/stdin" : input,
                         one_is_missing)) {
        throw FileError(path, "this is an input; choose another output name");
      }
    }
    files.emplace_back(path);
    if (!taken.insert(fs::weakly_canonical(fs::absolute(path))).second) {
      throw FileError(path, "two outputs would go to this file");
    }
  }
  return files;
}

Problem Load(const ConvertOptions& options, std::ostream& report) {
  if (!options.file) {
    const BalProblem scene = GenerateScene(49, 7776, 31843, /*seed=*/1);
    Say(report, "input",
        std::format("no FILE given, so a generated scene of {} cameras, {} "
                    "points and {} observations",
                    scene.num_cameras(), scene.num_points(),
                    scene.observations.size()));
    return BalJacobian(scene);
  }
  const std::string& path = *options.file;
  Stopwatch stopwatch;
  Problem problem = ReadProblem(path, options.read);
  Say(report, "input",
      std::format("{}, read in {:.1f} ms", path, stopwatch.Lap()));
  return problem;
}

Request Resolve(const ConvertOptions& options, const Problem& problem) {
  Request request = options.request;
  if (options.auto_split) {
    if (!problem.auto_split) {
      throw std::invalid_argument(
          "--split auto: a Matrix Market file does not say which columns are "
          "E's; give their number of blocks, as --split N");
    }
    request.num_e_blocks = problem.auto_split;
  }
  const size_t split = request.num_e_blocks.value_or(0);
  if (split > problem.col_block_sizes.size()) {
    throw std::invalid_argument(
        std::format("--split {}: the matrix has only {} column blocks", split,
                    problem.col_block_sizes.size()));
  }
  // Whether placeholders are singular means nothing.
  if (problem.is_pattern && request.matrix == Matrix::kSchur)
    request.damping = 1;
  return request;
}

// A GPU refuses memory that it lacks, but Linux grants it and later kills the
// process, so the CPU gets a limit. It leaves room for the problem and for a
// downloaded copy of the result.
Context MakeContext(const std::string& backend, bool download,
                    std::ostream& report) {
  const Context chosen = backend == "cpu"    ? Context::Cpu()
                         : backend == "cuda" ? Context::Cuda()
                                             : Context::Best();
  Say(report, "back end", chosen.Describe());
  if (chosen.is_cuda()) return chosen;
  ContextOptions options;
  options.device_resource = std::make_shared<LimitResource>(
      std::make_shared<HostResource>(), UsableMemory() / (download ? 4 : 2));
  return Context::Cpu(options);
}

// Long double has the range for any double's square, and digits to spare.
long double FrobeniusNorm(const Problem& problem) {
  long double sum = 0;
  for (const long double value : problem.values) sum += value * value;
  return std::sqrt(sum);
}

std::string Shape(int64_t rows, int64_t cols, int64_t nonzeros) {
  return std::format("{} x {}, {} non-zeros", rows, cols, nonzeros);
}

void DescribeProblem(const Problem& problem, std::ostream& report) {
  const auto total = [](const std::vector<int32_t>& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
  };
  Say(report, "J",
      Shape(total(problem.row_block_sizes), total(problem.col_block_sizes),
            std::ssize(problem.values)));
  Say(report, "blocks",
      std::format("{} x {}, {} cells", problem.row_block_sizes.size(),
                  problem.col_block_sizes.size(),
                  problem.cell_col_blocks.size()));
  Say(report, "Frobenius norm",
      problem.is_pattern ? "none: the file gives a pattern only"
                         : std::format("{:.12e}", static_cast<double>(
                                                      FrobeniusNorm(problem))));
}

void DescribeConversion(const Conversion& conversion, const Request& request,
                        std::ostream& report) {
  for (size_t i = 0; i < conversion.parts.size(); ++i) {
    const HostCrs& part = conversion.parts[i];
    const std::string name =
        PartName(request.matrix, i, conversion.parts.size());
    if (name == "J") continue;  // Described with the problem.
    Say(report, name,
        Shape(part.num_rows, part.num_cols, part.num_nonzeros) +
            (request.sums() ? " in the lower triangle" : ""));
  }
  Say(report, "layout", std::format("{:.3f} ms", conversion.layout_ms));
  Say(report, "structure", std::format("{:.3f} ms", conversion.structure_ms));
  Say(report, "values",
      std::format("{:.3f} ms from host memory ({:.3f} ms the first time)",
                  conversion.values_ms, conversion.first_values_ms));
}

bool AllFinite(const std::vector<double>& values) {
  return std::ranges::all_of(values,
                             [](double value) { return std::isfinite(value); });
}

// Narrowing and squaring can turn a number into infinity, which must not be
// saved as if it were the answer. The file's own infinities and NaNs could hide
// one, so the conversion is then repeated without them.
void RefuseOverflow(const Context& context, const Problem& problem,
                    const Request& request, const std::vector<HostCrs>& parts) {
  if (std::ranges::all_of(
          parts, [](const HostCrs& part) { return AllFinite(part.values); }))
    return;
  if (AllFinite(problem.values)) {
    throw std::range_error(
        std::format("a value of the result is too large for {}",
                    request.f32 ? "f32" : "f64"));
  }
  Problem finite = problem;
  for (double& value : finite.values) value = std::isfinite(value) ? value : 0;
  RefuseOverflow(context, finite, request,
                 Convert(context, finite, request, /*download=*/true).parts);
}

}  // namespace

void RunConvert(const ConvertOptions& options, std::ostream& report) {
  std::deque<OutputFile> outputs = OpenOutputs(options);
  const Problem problem = Load(options, report);
  const Request request = Resolve(options, problem);
  const bool download = options.check || !outputs.empty();
  const Context context = MakeContext(options.backend, download, report);
  DescribeProblem(problem, report);

  const Conversion conversion = Convert(context, problem, request, download);
  const std::vector<HostCrs>& parts = conversion.parts;
  DescribeConversion(conversion, request, report);
  if (options.check) {
    CheckAgainstEigen(problem, request, parts);
    Say(report, "check",
        request.sums() ? "passed: equal to Eigen's result, to rounding"
                       : "passed: equal to Eigen's result");
  }
  if (outputs.empty()) return;

  Stopwatch stopwatch;
  if (options.out_prefix) RefuseOverflow(context, problem, request, parts);
  for (size_t i = 0; options.out_prefix && i < parts.size(); ++i) {
    WriteMatrixMarket(parts[i], problem.is_pattern, outputs[i]);
  }
  if (options.spy_path) WriteSpy(parts, request.matrix, outputs.back());
  std::string names;
  for (OutputFile& file : outputs) {
    file.Close();
    names += file.path() + ", ";
  }
  Say(report, "output",
      std::format("{}written in {:.1f} ms", names, stopwatch.Lap()));
  // Last, since any failure must leave the old files.
  for (OutputFile& file : outputs) file.Commit();
}

}  // namespace blockcrs::tools
