#include "blockcrs/tools/command/command_line.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <new>
#include <optional>
#include <utility>

#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/tools/command/convert.h"
#include "blockcrs/tools/command/options.h"

namespace blockcrs::tools {
namespace {

// An option that takes one of the words in `choices`, and stores its meaning.
template <typename Target, typename Meaning = Target>
CLI::Option* AddChoice(
    CLI::App& app, const std::string& name, Target& target,
    const std::vector<std::pair<std::string, Meaning>>& choices,
    const std::string& help) {
  std::string words;
  for (const auto& choice : choices) words += "|" + choice.first;
  words.erase(0, 1);
  const auto store = [=, &target](const std::string& word) {
    for (const auto& [spelling, meaning] : choices) {
      if (word != spelling) continue;
      target = meaning;
      return;
    }
    throw CLI::ValidationError(name, "expected " + words + ", not " + word);
  };
  return app.add_option_function<std::string>(name, store, help)
      ->type_name(words);
}

void AddOutput(CLI::App& app, const std::string& name, const std::string& type,
               std::optional<std::string>& target, const std::string& help) {
  const auto store = [name, &target](const std::string& path) {
    if (!std::filesystem::path(path).has_filename() || path == "-") {
      throw CLI::ValidationError(name, "it must end in a file's name");
    }
    target = path;
  };
  app.add_option_function<std::string>(name, store, help)->type_name(type);
}

void StoreSplit(const std::string& text, ConvertOptions& options) {
  options.auto_split = text == "auto";
  if (options.auto_split) return;
  int32_t count = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 0) {
    throw CLI::ValidationError(
        "--split", "expected auto or a number of column blocks, not " + text);
  }
  options.request.num_e_blocks = count;
}

void DefineConvert(CLI::App& app, ConvertOptions& options) {
  CLI::Option* file =
      app.add_option_function<std::string>(
             "FILE", [&](const std::string& path) { options.file = path; },
             "BAL, g2o, TORO, iSAM or Matrix Market text, also as gzip or "
             "bzip2; - is standard input. With none, a generated scene")
          ->type_name("");
  app.add_option_function<std::string>(
         "--split", [&](const std::string& text) { StoreSplit(text, options); },
         "Make E of the points or landmarks, or of the first N column blocks, "
         "and F of the rest")
      ->type_name("auto|N");
  AddChoice(app, "--matrix", options.request.matrix,
            {{"j", Matrix::kJacobian},
             {"transpose", Matrix::kTranspose},
             {"normal", Matrix::kNormal},
             {"schur", Matrix::kSchur}},
            "J (the default), J^T, or the lower triangle of J^T J or of its "
            "Schur complement");
  const CLI::Option* damping =
      app.add_option("--damping", options.request.damping,
                     "Add this to the diagonal of J^T J; 0 by default")
          ->type_name("LAMBDA");
  AddOutput(app, "--out", "PREFIX", options.out_prefix,
            "Write PREFIX.mtx, or PREFIX.E.mtx and PREFIX.F.mtx");
  app.add_flag("--check", options.check,
               "Compare with Eigen, and fail on a difference");
  AddChoice(app, "--backend", options.backend,
            {{"auto", "auto"}, {"cpu", "cpu"}, {"cuda", "cuda"}},
            "auto (the default) takes a GPU if there is one");
  AddChoice(app, "--scalar", options.request.f32,
            {{"f64", false}, {"f32", true}},
            "The values' type; f64 by default");
  AddChoice(app, "--index", options.request.index64,
            {{"32", false}, {"64", true}}, "Bits in an index; 32 by default");
  AddChoice(app, "--format", options.read.format,
            {{"bal", Format::kBal},
             {"g2o", Format::kG2o},
             {"mtx", Format::kMatrixMarket}},
            "By default, from the content; g2o covers TORO and iSAM")
      ->needs(file);
  app.add_option("--row-blocks", options.read.row_blocks,
                 "Cut a Matrix Market file's rows by one size (1 by "
                 "default) or by a file of sizes")
      ->type_name("SIZE|FILE")
      ->needs(file);
  app.add_option("--col-blocks", options.read.col_blocks,
                 "Likewise for its columns")
      ->type_name("SIZE|FILE")
      ->needs(file);
  AddOutput(app, "--spy", "FILE.svg", options.spy_path,
            "Draw where the entries are");

  app.callback([damping, &options] {
    const Request& request = options.request;
    if (request.matrix == Matrix::kSchur && !options.auto_split &&
        !request.num_e_blocks)
      throw CLI::ValidationError("--matrix schur needs --split");
    if (damping->count() > 0 && !request.sums())
      throw CLI::ValidationError("--damping is for --matrix normal or schur");
    if (!std::isfinite(request.damping) || request.damping < 0)
      throw CLI::ValidationError("--damping",
                                 "expected a finite number, 0 or more");
  });
}

}  // namespace

int RunCommandLine(const std::vector<std::string>& arguments, std::ostream& out,
                   std::ostream& errors) {
  ConvertOptions options;
  CLI::App app("Converts block-sparse Jacobians to compressed rows.",
               "blockcrs");
  app.require_subcommand(0, 1);
  const CLI::App* devices = app.add_subcommand("devices", "Describe the GPUs");
  CLI::App* convert =
      app.add_subcommand("convert", "Convert a problem and time the steps");
  DefineConvert(*convert, options);

  const auto fail = [&](int status, const std::string& message) {
    errors << "blockcrs: " << message << '\n';
    return status;
  };
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    if (devices->parsed()) {
      out << DescribeDevices();
    } else if (convert->parsed()) {
      RunConvert(options, out);
    } else {
      errors << app.help();
      return 2;
    }
  } catch (const CLI::CallForHelp&) {
    out << app.help();
  } catch (const CLI::ParseError& error) {
    return fail(2, error.what() + std::string(" (see --help)"));
  } catch (const BlocksNotWanted&) {
    return fail(
        2,
        "--row-blocks and --col-blocks are for Matrix Market files; the "
        "other formats have blocks of their own (see --help)");
  } catch (const Overflow& error) {
    return fail(
        1, error.what() +
               std::string(options.request.index64 ? "" : " (try --index 64)"));
  } catch (const std::bad_alloc&) {
    return fail(1, "out of memory");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
  return out.flush() ? 0 : fail(1, "cannot write to standard output");
}

}  // namespace blockcrs::tools
