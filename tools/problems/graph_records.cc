// The sizes are those that each type reads and writes in g2o and in GTSAM's
// slam/dataset.cpp. Optional numbers are those that only some writers give: g2o
// at commit 3401322, its releases since 2017, its Python package, and TORO.

#include "blockcrs/tools/problems/graph_records.h"

#include <unordered_map>

namespace blockcrs::tools {
namespace {

using Role = Record::Role;
using Kinds = decltype(Record::vertices);

constexpr VertexKind kSe2{"a 2D pose", 3, false};
constexpr VertexKind kSe3{"a 3D pose", 6, false};
constexpr VertexKind kSim3{"a 3D pose with a scale", 7, false};
constexpr VertexKind kIntrinsics{"a camera's intrinsics", 4, false};
constexpr VertexKind kWheels{"an odometry calibration", 3, false};
constexpr VertexKind kXy{"a 2D landmark", 2, true, &kSe2};
constexpr VertexKind kXyz{"a 3D landmark", 3, true, &kSe3};
constexpr VertexKind kSegment{"a 2D segment", 4, true};
constexpr VertexKind kLine2{"a 2D line", 2, true};
constexpr VertexKind kLine3{"a 3D line", 4, true};
constexpr VertexKind kPlane{"a plane", 3, true};

constexpr Record Vertex(std::string_view tag, const VertexKind& kind,
                        int numbers, int optional = 0) {
  return {tag, Role::kVertex, {&kind}, 0, numbers, false, optional};
}

// `numbers` are the ids of parameters and the measurement.
constexpr Record Edge(std::string_view tag, const Kinds& kinds, int32_t rows,
                      int numbers, int optional = 0) {
  return {tag, Role::kEdge, kinds, rows, numbers, true, optional};
}

// An edge that has no information matrix, or an optional one.
constexpr Record BareEdge(std::string_view tag, const Kinds& kinds,
                          int32_t rows, int numbers, int optional = 0) {
  return {tag, Role::kEdge, kinds, rows, numbers, false, optional};
}

constexpr Record As(Role role, Record edge) {
  edge.role = role;
  return edge;
}

// `numbers` follow its id.
constexpr Record Parameter(std::string_view tag, int numbers) {
  return {tag, Role::kParameter, {}, 0, 1 + numbers};
}

constexpr Record Data(std::string_view tag) { return {tag, Role::kData}; }

// Under the names of g2o's groups of types.
constexpr std::array kRecords = {
    Record{"FIX", Role::kFix},

    // slam2d
    Vertex("VERTEX_SE2", kSe2, 3),
    Vertex("VERTEX_XY", kXy, 2),
    Edge("EDGE_SE2", {&kSe2, &kSe2}, 3, 3),
    Edge("EDGE_SE2_OFFSET", {&kSe2, &kSe2}, 3, 2 + 3),
    Edge("EDGE_SE2_XY", {&kSe2, &kXy}, 2, 2),
    Edge("EDGE_SE2_POINTXY_OFFSET", {&kSe2, &kXy}, 2, 1 + 2),
    Edge("EDGE_BEARING_SE2_XY", {&kSe2, &kXy}, 1, 1),
    Edge("EDGE_SE2_XY_CALIB", {&kSe2, &kXy, &kSe2}, 2, 2),
    Edge("EDGE_SE2_TWOPOINTSXY", {&kSe2, &kXy, &kXy}, 4, 4),
    As(Role::kSightings, Edge("EDGE_SE2_LOTSOFXY", {&kSe2, &kXy}, 2, 2)),
    Edge("EDGE_POINTXY", {&kXy, &kXy}, 2, 2),
    Edge("EDGE_PRIOR_SE2", {&kSe2}, 3, 3),
    Edge("EDGE_PRIOR_SE2_XY", {&kSe2}, 2, 2),
    As(Role::kPositionPrior, Edge("EDGE_PRIOR_XY", {&kXy}, 2, 2)),
    Parameter("PARAMS_SE2OFFSET", 3),
    Data("CACHE_SE2_OFFSET"),

    // slam2d_addons
    Vertex("VERTEX_SEGMENT2D", kSegment, 4),
    Vertex("VERTEX_LINE2D", kLine2, 2, 2),
    Edge("EDGE_SE2_SEGMENT2D", {&kSe2, &kSegment}, 4, 4),
    Edge("EDGE_SE2_SEGMENT2D_LINE", {&kSe2, &kSegment}, 2, 2),
    Edge("EDGE_SE2_SEGMENT2D_POINTLINE", {&kSe2, &kSegment}, 3, 3, 1),
    Edge("EDGE_SE2_LINE2D", {&kSe2, &kLine2}, 2, 2),
    Edge("EDGE_LINE2D", {&kLine2, &kLine2}, 2, 2),
    Edge("EDGE_LINE2D_POINTXY", {&kLine2, &kXy}, 1, 1),

    // sclam2d
    Vertex("VERTEX_ODOM_DIFFERENTIAL", kWheels, 3),
    Edge("EDGE_SE2_CALIB", {&kSe2, &kSe2, &kSe2}, 3, 3),
    Edge("EDGE_SE2_ODOM_DIFFERENTIAL_CALIB", {&kSe2, &kSe2, &kWheels}, 3, 3),

    // slam3d
    Vertex("VERTEX_SE3:QUAT", kSe3, 7),
    Vertex("VERTEX_TRACKXYZ", kXyz, 3),
    Edge("EDGE_SE3:QUAT", {&kSe3, &kSe3}, 6, 7),
    Edge("EDGE_SE3_OFFSET", {&kSe3, &kSe3}, 6, 2 + 7),
    Edge("EDGE_SE3_TRACKXYZ", {&kSe3, &kXyz}, 3, 1 + 3),
    Edge("EDGE_PROJECT_DEPTH", {&kSe3, &kXyz}, 3, 1 + 3),
    Edge("EDGE_PROJECT_DISPARITY", {&kSe3, &kXyz}, 3, 1 + 3),
    As(Role::kSightings, Edge("EDGE_SE3_LOTSOF_XYZ", {&kSe3, &kXyz}, 3, 3)),
    Edge("EDGE_POINTXYZ", {&kXyz, &kXyz}, 3, 3),
    Edge("EDGE_SE3_PRIOR", {&kSe3}, 6, 1 + 7),
    Edge("EDGE_SE3_XYZ_PRIOR", {&kSe3}, 3, 1 + 3),
    As(Role::kPositionPrior, Edge("EDGE_POINTXYZ_PRIOR", {&kXyz}, 3, 3)),
    Parameter("PARAMS_SE3OFFSET", 7),
    Parameter("PARAMS_CAMERACALIB", 7 + 4),
    Parameter("PARAMS_STEREOCAMERACALIB", 7 + 5),
    Data("CACHE_SE3_OFFSET"),
    Data("CACHE_CAMERA"),

    // slam3d_addons, with TORO's 3D records
    Vertex("VERTEX3", kSe3, 6),
    BareEdge("EDGE3", {&kSe3, &kSe3}, 6, 6, 21),
    Vertex("VERTEX_PLANE", kPlane, 4, 3),
    Vertex("VERTEX_LINE3D", kLine3, 6),
    Edge("EDGE_SE3_CALIB", {&kSe3, &kSe3, &kSe3}, 6, 7),
    Edge("EDGE_SE3_PLANE_CALIB", {&kSe3, &kPlane, &kSe3}, 3, 4 + 3),
    Edge("EDGE_SE3_LINE3D", {&kSe3, &kLine3}, 4, 1 + 6),
    Edge("EDGE_PLANE", {&kPlane, &kPlane}, 4, 4),

    // sba
    Vertex("VERTEX_CAM", kSe3, 7, 5),
    Vertex("VERTEX_INTRINSICS", kIntrinsics, 5),
    Vertex("VERTEX_XYZ", kXyz, 3),
    BareEdge("EDGE_PROJECT_P2MC", {&kXyz, &kSe3}, 2, 2, 3),
    BareEdge("EDGE_PROJECT_P2SC", {&kXyz, &kSe3}, 3, 3, 6),
    BareEdge("EDGE_PROJECT_P2MC_INTRINSICS", {&kXyz, &kSe3, &kIntrinsics}, 2,
             2),
    Edge("EDGE_CAM", {&kSe3, &kSe3}, 6, 7),
    Edge("EDGE_SCALE", {&kSe3, &kSe3}, 1, 1),

    // expmap
    Vertex("VERTEX_SE3:EXPMAP", kSe3, 7),
    Edge("EDGE_SE3:EXPMAP", {&kSe3, &kSe3}, 6, 7),
    Edge("EDGE_PROJECT_XYZ2UV:EXPMAP", {&kXyz, &kSe3}, 2, 1 + 2),
    Edge("EDGE_PROJECT_XYZ2UVU:EXPMAP", {&kXyz, &kSe3}, 3, 3, 1),
    Edge("EDGE_SE3_PROJECT_XYZ:EXPMAP", {&kXyz, &kSe3}, 2, 2),
    Edge("EDGE_SE3_PROJECT_XYZONLYPOSE:EXPMAP", {&kSe3}, 2, 2),
    Edge("EDGE_STEREO_SE3_PROJECT_XYZ:EXPMAP", {&kXyz, &kSe3}, 3, 3, 1),
    Edge("EDGE_STEREO_SE3_PROJECT_XYZONLYPOSE:EXPMAP", {&kSe3}, 3, 3, 1),
    Parameter("PARAMS_CAMERAPARAMETERS", 4),

    // sim3
    Vertex("VERTEX_SIM3:EXPMAP", kSim3, 8, 3),
    Edge("EDGE_SIM3:EXPMAP", {&kSim3, &kSim3}, 7, 7, 1),
    Edge("EDGE_PROJECT_SIM3_XYZ:EXPMAP", {&kXyz, &kSim3}, 2, 2),
    Edge("EDGE_PROJECT_INVERSE_SIM3_XYZ:EXPMAP", {&kXyz, &kSim3}, 2, 2),

    // icp
    BareEdge("EDGE_V_V_GICP", {&kSe3, &kSe3}, 3, 12, 6),

    // data
    Data("ROBOTLASER1"),
    Data("VERTEX_TAG"),
    Data("VERTEX_ELLIPSE"),

    // g2o's examples
    Vertex("TUTORIAL_VERTEX_SE2", kSe2, 3),
    Vertex("TUTORIAL_VERTEX_POINT_XY", kXy, 2),
    Edge("TUTORIAL_EDGE_SE2", {&kSe2, &kSe2}, 3, 3),
    Edge("TUTORIAL_EDGE_SE2_POINT_XY", {&kSe2, &kXy}, 2, 1 + 2),
    Parameter("TUTORIAL_PARAMS_SE2_OFFSET", 3),
    Data("TUTORIAL_CACHE_SE2_OFFSET"),
    Vertex("ONLINE_VERTEX_SE2", kSe2, 3),
    Vertex("ONLINE_VERTEX_SE3:QUAT", kSe3, 7),
    Edge("ONLINE_EDGE_SE2", {&kSe2, &kSe2}, 3, 3),
    Edge("ONLINE_EDGE_SE3:QUAT", {&kSe3, &kSe3}, 6, 7),

    // TORO and iSAM, as GTSAM reads them
    Vertex("VERTEX", kSe2, 3),
    Vertex("VERTEX2", kSe2, 3),
    Edge("EDGE", {&kSe2, &kSe2}, 3, 3),
    Edge("EDGE2", {&kSe2, &kSe2}, 3, 3),
    Edge("ODOMETRY", {&kSe2, &kSe2}, 3, 3),
    As(Role::kSighting, Edge("LANDMARK", {&kSe2, &kXy}, 2, 2)),
    As(Role::kSighting, BareEdge("BR", {&kSe2, &kXy}, 2, 2 + 2)),
};

}  // namespace

const Record* FindRecord(std::string_view tag) {
  static const auto by_tag = [] {
    std::unordered_map<std::string_view, const Record*> records;
    for (const Record& record : kRecords) records[record.tag] = &record;
    return records;
  }();
  const auto entry = by_tag.find(tag);
  return entry == by_tag.end() ? nullptr : entry->second;
}

}  // namespace blockcrs::tools
