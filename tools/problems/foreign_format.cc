#include "blockcrs/tools/problems/foreign_format.h"

#include <algorithm>
#include <array>
#include <format>
#include <iterator>
#include <sstream>
#include <vector>

namespace blockcrs::tools {
namespace {

using std::string_view_literals::operator""sv;
using Fields = std::vector<std::string>;

struct Signature {
  std::string_view bytes;
  const char* format;
  size_t offset = 0;
};

constexpr const char* kColmap = "part of a COLMAP model";
constexpr const char* kCarmen = "a CARMEN log of sensor readings";

// A tar archive comes first, since it starts with any name.
constexpr std::array kSignatures = {
    Signature{"ustar\0"sv, "a tar archive; unpack it first", 257},
    Signature{"ustar  \0"sv, "a tar archive; unpack it first", 257},
    Signature{"PK\3\4", "a zip or .npz archive; unpack it first"},
    Signature{"7z\xBC\xAF", "a 7z archive; unpack it first"},
    Signature{"Rar!", "a RAR archive; unpack it first"},
    Signature{"\xFD\x37zXZ", "xz data; pipe it through xz -dc"},
    Signature{"\x28\xB5\x2F\xFD", "zstd data; pipe it through zstd -dc"},
    Signature{"\x04\x22\x4D\x18", "lz4 data; pipe it through lz4 -dc"},
    Signature{"\x1F\x9D", "from compress (.Z); pipe it through gzip -dc"},
    Signature{"\x1F\x8B", "compressed twice; pipe it through gzip -dc"},
    Signature{"BZh", "compressed twice; pipe it through bzip2 -dc"},
    Signature{"version https://git-lfs",
              "a Git LFS pointer; get the data with git lfs pull"},
    Signature{"MATLAB ", "a MATLAB .mat file; save it as Matrix Market"},
    Signature{"\x93NUMPY", "a NumPy array; save it as Matrix Market"},
    Signature{"\0\x12\x7B\x50"sv, "a PETSc matrix; save it as Matrix Market"},
    Signature{"\x89HDF", "an HDF5 file"},
    Signature{"SQLite format", "an SQLite database, as of COLMAP or RTAB-Map"},
    Signature{"#ROSBAG", "a ROS bag"},
    Signature{"# Bundle file", "a Bundler reconstruction, which is not BAL"},
    Signature{"NVM_V3", "a VisualSFM reconstruction (NVM), which is not BAL"},
    Signature{"# Camera list", kColmap},
    Signature{"# Image list", kColmap},
    Signature{"# 3D point list", kColmap},
    Signature{"# CARMEN Logfile", kCarmen},
    Signature{"FLASER ", kCarmen},
    Signature{"ply", "a PLY point cloud or mesh"},
    Signature{"# .PCD", "a PCD point cloud"},
    Signature{"function lsqp", "the MATLAB script of a Ceres dump"},
};

// The whole lines that have fields, less comments.
std::vector<Fields> SplitLines(std::string_view head) {
  std::string text(head);
  std::replace(text.begin(), text.end(), '\r', '\n');
  if (text.size() == kHeadBytes) text.resize(text.rfind('\n') + 1);
  std::vector<Fields> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    std::istringstream words(line.substr(0, line.find_first_of("#%")));
    const Fields fields(std::istream_iterator<std::string>{words}, {});
    if (!fields.empty()) lines.push_back(fields);
  }
  return lines;
}

bool IsNumbers(const Fields& fields) {
  return std::ranges::all_of(fields, [](const std::string& f) {
    return f.find_first_not_of("0123456789+-.eE,") == std::string::npos;
  });
}

// After a title and a line of counts comes the type, such as RUA, and then a
// line of Fortran formats.
bool IsHarwellBoeing(const std::vector<Fields>& lines) {
  return lines.size() >= 4 && IsNumbers(lines[1]) && lines[2][0].size() == 3 &&
         lines[3][0][0] == '(';
}

// BAL's first line has three numbers and its second four, so it is no table.
bool IsTable(const std::vector<Fields>& lines) {
  return lines.size() >= 2 &&
         std::ranges::all_of(lines, [&](const Fields& fields) {
           return fields.size() == lines[0].size() && IsNumbers(fields);
         });
}

}  // namespace

std::optional<std::string> GuessForeignFormat(std::string_view head) {
  for (const auto& [bytes, format, offset] : kSignatures) {
    if (head.substr(std::min(offset, head.size()), bytes.size()) == bytes) {
      return format;
    }
  }
  const std::vector<Fields> lines = SplitLines(head);
  if (lines.empty()) return std::nullopt;
  const std::string& first = lines[0][0];
  if (first.contains('\0')) return "binary data, not text";
  if (first[0] == '<') return "a web page or XML";
  if (first[0] == '{' || first[0] == '[') return "JSON";
  if (IsHarwellBoeing(lines)) {
    return "a Harwell-Boeing or Rutherford-Boeing matrix; save it as Matrix "
           "Market";
  }
  if (!IsTable(lines)) return std::nullopt;
  if (first.contains(',')) return "comma-separated numbers";
  if (lines[0].size() == 3 &&
      (first + lines[0][1]).find_first_not_of("0123456789") ==
          std::string::npos) {
    return "a list of rows, columns and values, as Ceres dumps them; Matrix "
           "Market needs a banner, a line of sizes, and indices from 1";
  }
  return std::format(
      "a table of numbers, {} a line, with no BAL header or Matrix Market "
      "banner",
      lines[0].size());
}

}  // namespace blockcrs::tools
