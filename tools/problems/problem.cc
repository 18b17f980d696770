#include "blockcrs/tools/problems/problem.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "blockcrs/tools/io/file_error.h"
#include "blockcrs/tools/io/text_reader.h"
#include "blockcrs/tools/problems/foreign_format.h"
#include "blockcrs/tools/problems/g2o.h"
#include "blockcrs/tools/problems/matrix_market.h"

namespace blockcrs::tools {
namespace {

// Of a file with no banner, by its first field: BAL's is a number, and a
// graph's a tag, whether or not it is known.
Format FormatOfFirstField(TextReader& text) {
  if (!text.NextField()) text.Fail("the file is empty");
  const std::string_view field = text.PeekWord();
  if (field.find_first_of("0123456789+-.") == 0) return Format::kBal;
  if (field.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:") ==
      std::string_view::npos) {
    return Format::kG2o;
  }
  text.FailExpected("BAL, g2o or Matrix Market text", field);
}

Problem Parse(TextReader& text, Format format, const ReadOptions& options) {
  if (format == Format::kMatrixMarket) return ParseMatrixMarket(text, options);
  if (options.row_blocks || options.col_blocks) {
    throw BlocksNotWanted("the format has blocks of its own");
  }
  if (format == Format::kG2o) return ParseG2o(text);
  try {
    return BalJacobian(ParseBal(text));
  } catch (const std::domain_error& error) {
    throw FileError(text.name(), error.what());
  }
}

}  // namespace

int64_t UsableMemory() {
  auto bytes =
      static_cast<rlim_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) {
      bytes = std::min(bytes, limit.rlim_cur);
    }
  }
  return static_cast<int64_t>(bytes);
}

Problem ReadProblem(const std::string& path, const ReadOptions& options) {
  TextReader text(path);
  const std::string head(text.PeekText().substr(0, kHeadBytes));
  if (FindBanner(text)) {
    return Parse(text, options.format.value_or(Format::kMatrixMarket), options);
  }
  try {
    return Parse(text,
                 options.format ? *options.format : FormatOfFirstField(text),
                 options);
  } catch (const std::runtime_error&) {
    // Only now, so that no guess can keep a good file from being read.
    const std::optional<std::string> foreign = GuessForeignFormat(head);
    if (!foreign) throw;
    throw FileError(text.name(), "this seems to be " + *foreign);
  }
}

}  // namespace blockcrs::tools
