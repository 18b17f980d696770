// The records that a graph file may hold, and their sizes.

#ifndef BLOCKCRS_TOOLS_PROBLEMS_GRAPH_RECORDS_H_
#define BLOCKCRS_TOOLS_PROBLEMS_GRAPH_RECORDS_H_

#include <array>
#include <cstdint>
#include <string_view>

namespace blockcrs::tools {

// Compared by address.
struct VertexKind {
  const char* name;
  int32_t tangent_size;
  bool is_landmark;
  const VertexKind* pose = nullptr;  // For a point: the pose in its space.
};

// A line is a tag, an id for each of `vertices`, `numbers` numbers, the upper
// triangle of the information matrix if there is one, and then `optional` more
// numbers or none.
struct Record {
  enum class Role : uint8_t {
    kVertex,
    kEdge,
    // An edge on a point, or on the position of a pose if no point has the id.
    kPositionPrior,
    // An edge to a landmark that is numbered apart from the poses.
    kSighting,
    // An edge from a pose to n landmarks: their ids, "||" and n. `rows` and
    // `numbers` are for each landmark.
    kSightings,
    kParameter,
    kFix,   // Any number of ids.
    kData,  // Any text.
  };

  std::string_view tag;
  Role role;
  std::array<const VertexKind*, 3> vertices = {};  // Null after the last.
  int32_t rows = 0;                                // Of an edge.
  int numbers = 0;
  bool has_information = false;
  int optional = 0;
};

// Null if no record has the tag.
const Record* FindRecord(std::string_view tag);

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TOOLS_PROBLEMS_GRAPH_RECORDS_H_
