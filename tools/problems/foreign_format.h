// Tells what a file that could not be read seems to be.

#ifndef BLOCKCRS_TOOLS_PROBLEMS_FOREIGN_FORMAT_H_
#define BLOCKCRS_TOOLS_PROBLEMS_FOREIGN_FORMAT_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace blockcrs::tools {

inline constexpr size_t kHeadBytes = 8192;

// What follows "this seems to be" in a message, or nothing if the file could
// be a damaged one of ours. `head` is the first kHeadBytes of a file with no
// Matrix Market banner, and none of it gets into the result.
std::optional<std::string> GuessForeignFormat(std::string_view head);

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TOOLS_PROBLEMS_FOREIGN_FORMAT_H_
