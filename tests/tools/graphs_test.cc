// The reader of g2o, TORO and iSAM graphs.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/tests/tools/reading.h"
#include "blockcrs/tests/tools/samples.h"
#include "blockcrs/tools/problems/problem.h"

namespace blockcrs::tools {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

using GraphTest = ReadingTest;

TEST_F(GraphTest, PutsLandmarksFirstAndDropsFixedVertices) {
  const Problem p = Read("a.g2o", kG2oSample);
  EXPECT_THAT(p.row_block_sizes, ElementsAre(3, 2, 3));
  EXPECT_THAT(p.col_block_sizes, ElementsAre(2, 2, 3, 3));  // 40, 90, 7, 2^64-1
  EXPECT_THAT(p.first_cell, ElementsAre(0, 2, 4, 5));
  EXPECT_THAT(p.cell_col_blocks, ElementsAre(3, 2, 2, 0, 2));
  EXPECT_EQ(p.auto_split, 2);
  EXPECT_TRUE(p.is_pattern);
  EXPECT_EQ(p.values.size(), 9 + 9 + 6 + 4 + 9);
}

TEST_F(GraphTest, Reads3dLandmarksPriorsAndBearings) {
  const std::string pose = " 0 0 0 0 0 0 1";
  const Problem p =
      Read("a.g2o", "PARAMS_SE3OFFSET 0" + pose + "\nVERTEX_SE3:QUAT 1" + pose +
                        "\nVERTEX_TRACKXYZ 9 1 2 3\nEDGE_SE3:QUAT 1 2" + pose +
                        Repeat(" 1", 21) + "\nEDGE_SE3_TRACKXYZ 2 9 0 1 2 3" +
                        Repeat(" 1", 6) + "\nEDGE_SE3_PRIOR 1 0" + pose +
                        Repeat(" 1", 21) + "\nEDGE_BEARING_SE2_XY 20 21 0.5 1" +
                        "\nFIX 20 21");
  EXPECT_THAT(p.row_block_sizes, ElementsAre(6, 3, 6, 1));
  EXPECT_THAT(p.col_block_sizes, ElementsAre(3, 6, 6));
  EXPECT_THAT(p.first_cell, ElementsAre(0, 2, 4, 5, 5));
  EXPECT_THAT(p.cell_col_blocks, ElementsAre(1, 2, 2, 0, 1));
  EXPECT_EQ(p.auto_split, 1);
}

TEST_F(GraphTest, AMistakeGetsTheLineAndTheCause) {
  for (const auto& [line, message] : {
           std::pair<std::string, std::string>(
               "EDGE_SE9 1 2",
               "expected a known g2o record, found \"EDGE_SE9\""),
           {"EDGE_SE2 5 7 1 0 0 1 0",
            "expected an entry of the information matrix, but the file ends"},
           {"VERTEX_XY 1 2 3 4", "expected the end of the line"},
           {"VERTEX_XY 7 1 1",
            "vertex 7 is a 2D landmark here, but a 2D pose on line 6"},
           {"VERTEX_XY 18446744073709551616 1 1", "expected a vertex id"},
           {"VERTEX_XY 1.5 1 1", "expected a vertex id, found \"1.5\""},
           {"EDGE_SE2 7 7 1 0 0 1 0 0 1 0 1",
            "the edge joins vertex 7 to itself"},
           {"EDGE_SE2_CALIB 7 5 7 1 0 0 1 0 0 1 0 1",
            "the edge joins vertex 7 to itself"},
           {"EDGE_SE2_XY 40 90 1 1 1 0 1",
            "vertex 40 is a 2D pose here, but a 2D landmark on line 5"},
           {"EDGE_SE2_XY 7 5 1 1 1 0 1",
            "vertex 5 is a 2D landmark here, but a 2D pose on line 3"},
           {"EDGE_POINTXYZ_PRIOR 5 1 0 0 1 0 0 1 0 1",
            "vertex 5 is a 3D landmark here, but a 2D pose on line 3"},
           {"VERTEX3 5 0 0 0 0 0 0",
            "vertex 5 is a 3D pose here, but a 2D pose on line 3"},
           {"VERTEX_XY 90 1 2",
            "vertex 90 was declared on line 4, with another estimate"},
           {"EDGE_SE2_LOTSOFXY 7 40 90",
            "expected a vertex id, but the file ends"},
           {"EDGE_SE2_LOTSOFXY 7 40 90 || 1 0 0 1 0 1",
            "the edge counts 1 landmarks, but names 2"},
           {"EDGE_SE2_LOTSOFXY 7 40 40 || 2" + Repeat(" 1", 14),
            "the edge joins vertex 40 to itself"},
           {"EQUIV 5 7", "expected a known g2o record, found \"EQUIV\""},
           {"FIX 7 8\nFIX 5", "there is no vertex 8 to FIX"},
       }) {
    EXPECT_THAT(Refusal("a.g2o", kG2oSample + line),
                StartsWith("a.g2o:9: " + message));
  }
}

TEST_F(GraphTest, AnEdgesNumbersAreCheckedThoughUnused) {
  const auto edge = [](const std::string& number) {
    return "EDGE_SCALE 0 1 " + number + " 1";
  };
  for (const char* good :
       {"-1", "2.", ".5", "-0.25", "+1e-3", "1.5e-05", "1D2", "nan"}) {
    EXPECT_THAT(Read("a", edge(good)).row_block_sizes, ElementsAre(1));
  }
  for (const std::string bad :
       {"-", ".", "-.", "--1", "1.2.3", "1,5", "1e", "1e+", "1e+5x"}) {
    EXPECT_EQ(Refusal("a", edge(bad)),
              "a:1: expected a number, found \"" + bad + "\"");
  }
  for (const std::string& huge :
       {Repeat("9", 309), Repeat("9", 210) + "e+99", std::string("1e+309")}) {
    EXPECT_THAT(Refusal("a", edge(huge)), HasSubstr("too large"));
  }
}

struct Line {
  std::string tag;
  std::vector<int32_t> cols;  // For each id.
  int32_t rows;
  int numbers;  // After the ids.
};

std::vector<Line> EveryRecordOfFixedSize() {
  return {
      // How many numbers each type in the factory of g2o 2019.11.23 took from a
      // stream.
      {"EDGE3", {6, 6}, 6, 27},
      {"EDGE_BEARING_SE2_XY", {3, 2}, 1, 2},
      {"EDGE_CAM", {6, 6}, 6, 28},
      {"EDGE_LINE2D", {2, 2}, 2, 5},
      {"EDGE_LINE2D_POINTXY", {2, 2}, 1, 2},
      {"EDGE_PLANE", {3, 3}, 4, 14},
      {"EDGE_POINTXY", {2, 2}, 2, 5},
      {"EDGE_POINTXYZ", {3, 3}, 3, 9},
      {"EDGE_POINTXYZ_PRIOR", {3}, 3, 9},
      {"EDGE_PRIOR_SE2", {3}, 3, 9},
      {"EDGE_PRIOR_SE2_XY", {3}, 2, 5},
      {"EDGE_PRIOR_XY", {2}, 2, 5},
      {"EDGE_PROJECT_DEPTH", {6, 3}, 3, 10},
      {"EDGE_PROJECT_DISPARITY", {6, 3}, 3, 10},
      {"EDGE_PROJECT_INVERSE_SIM3_XYZ:EXPMAP", {3, 7}, 2, 5},
      {"EDGE_PROJECT_P2MC", {3, 6}, 2, 2},
      {"EDGE_PROJECT_P2MC_INTRINSICS", {3, 6, 4}, 2, 2},
      {"EDGE_PROJECT_P2SC", {3, 6}, 3, 3},
      {"EDGE_PROJECT_SIM3_XYZ:EXPMAP", {3, 7}, 2, 5},
      {"EDGE_PROJECT_XYZ2UV:EXPMAP", {3, 6}, 2, 6},
      {"EDGE_PROJECT_XYZ2UVU:EXPMAP", {3, 6}, 3, 9},
      {"EDGE_SCALE", {6, 6}, 1, 2},
      {"EDGE_SE2", {3, 3}, 3, 9},
      {"EDGE_SE2_CALIB", {3, 3, 3}, 3, 9},
      {"EDGE_SE2_LINE2D", {3, 2}, 2, 5},
      {"EDGE_SE2_ODOM_DIFFERENTIAL_CALIB", {3, 3, 3}, 3, 9},
      {"EDGE_SE2_OFFSET", {3, 3}, 3, 11},
      {"EDGE_SE2_POINTXY_OFFSET", {3, 2}, 2, 6},
      {"EDGE_SE2_SEGMENT2D", {3, 4}, 4, 14},
      {"EDGE_SE2_SEGMENT2D_LINE", {3, 4}, 2, 5},
      {"EDGE_SE2_SEGMENT2D_POINTLINE", {3, 4}, 3, 10},
      {"EDGE_SE2_TWOPOINTSXY", {3, 2, 2}, 4, 14},
      {"EDGE_SE2_XY", {3, 2}, 2, 5},
      {"EDGE_SE2_XY_CALIB", {3, 2, 3}, 2, 5},
      {"EDGE_SE3:EXPMAP", {6, 6}, 6, 28},
      {"EDGE_SE3:QUAT", {6, 6}, 6, 28},
      {"EDGE_SE3_CALIB", {6, 6, 6}, 6, 28},
      {"EDGE_SE3_LINE3D", {6, 4}, 4, 17},
      {"EDGE_SE3_OFFSET", {6, 6}, 6, 30},
      {"EDGE_SE3_PLANE_CALIB", {6, 3, 6}, 3, 13},
      {"EDGE_SE3_PRIOR", {6}, 6, 29},
      {"EDGE_SE3_PROJECT_XYZ:EXPMAP", {3, 6}, 2, 5},
      {"EDGE_SE3_PROJECT_XYZONLYPOSE:EXPMAP", {6}, 2, 5},
      {"EDGE_SE3_TRACKXYZ", {6, 3}, 3, 10},
      {"EDGE_SE3_XYZ_PRIOR", {6}, 3, 10},
      {"EDGE_SIM3:EXPMAP", {7, 7}, 7, 35},
      {"EDGE_STEREO_SE3_PROJECT_XYZ:EXPMAP", {3, 6}, 3, 10},
      {"EDGE_STEREO_SE3_PROJECT_XYZONLYPOSE:EXPMAP", {6}, 3, 10},
      {"EDGE_V_V_GICP", {6, 6}, 3, 12},
      {"PARAMS_CAMERACALIB", {}, 0, 12},
      {"PARAMS_CAMERAPARAMETERS", {}, 0, 5},
      {"PARAMS_SE2OFFSET", {}, 0, 4},
      {"PARAMS_SE3OFFSET", {}, 0, 8},
      {"PARAMS_STEREOCAMERACALIB", {}, 0, 13},
      {"VERTEX3", {6}, 0, 6},
      {"VERTEX_CAM", {6}, 0, 12},
      {"VERTEX_INTRINSICS", {4}, 0, 5},
      {"VERTEX_LINE2D", {2}, 0, 4},
      {"VERTEX_LINE3D", {4}, 0, 6},
      {"VERTEX_ODOM_DIFFERENTIAL", {3}, 0, 3},
      {"VERTEX_PLANE", {3}, 0, 7},
      {"VERTEX_SE2", {3}, 0, 3},
      {"VERTEX_SE3:EXPMAP", {6}, 0, 7},
      {"VERTEX_SE3:QUAT", {6}, 0, 7},
      {"VERTEX_SEGMENT2D", {4}, 0, 4},
      {"VERTEX_SIM3:EXPMAP", {7}, 0, 11},
      {"VERTEX_TRACKXYZ", {3}, 0, 3},
      {"VERTEX_XY", {2}, 0, 2},
      {"VERTEX_XYZ", {3}, 0, 3},
      // The other forms in g2o's sources and its Python package.
      {"EDGE_PROJECT_P2MC", {3, 6}, 2, 5},
      {"EDGE_PROJECT_P2SC", {3, 6}, 3, 9},
      {"EDGE_PROJECT_XYZ2UVU:EXPMAP", {3, 6}, 3, 10},
      {"EDGE_STEREO_SE3_PROJECT_XYZ:EXPMAP", {3, 6}, 3, 9},
      {"EDGE_STEREO_SE3_PROJECT_XYZONLYPOSE:EXPMAP", {6}, 3, 9},
      {"VERTEX_CAM", {6}, 0, 7},
      {"VERTEX_SIM3:EXPMAP", {7}, 0, 8},
      {"EDGE_SIM3:EXPMAP", {7, 7}, 7, 36},
      {"EDGE_V_V_GICP", {6, 6}, 3, 18},
      {"VERTEX_PLANE", {3}, 0, 4},
      {"VERTEX_LINE2D", {2}, 0, 2},
      {"EDGE_SE2_SEGMENT2D_POINTLINE", {3, 4}, 3, 9},
      {"TUTORIAL_VERTEX_SE2", {3}, 0, 3},
      {"TUTORIAL_VERTEX_POINT_XY", {2}, 0, 2},
      {"TUTORIAL_EDGE_SE2", {3, 3}, 3, 9},
      {"TUTORIAL_EDGE_SE2_POINT_XY", {3, 2}, 2, 6},
      {"TUTORIAL_PARAMS_SE2_OFFSET", {}, 0, 4},
      {"ONLINE_VERTEX_SE2", {3}, 0, 3},
      {"ONLINE_VERTEX_SE3:QUAT", {6}, 0, 7},
      {"ONLINE_EDGE_SE2", {3, 3}, 3, 9},
      {"ONLINE_EDGE_SE3:QUAT", {6, 6}, 6, 28},
      // From GTSAM's loader and its example files.
      {"VERTEX", {3}, 0, 3},
      {"VERTEX2", {3}, 0, 3},
      {"EDGE", {3, 3}, 3, 9},
      {"EDGE2", {3, 3}, 3, 9},
      {"EDGE3", {6, 6}, 6, 6},
      {"ODOMETRY", {3, 3}, 3, 9},
      {"LANDMARK", {3, 2}, 2, 5},
      {"BR", {3, 2}, 2, 4},
  };
}

TEST_F(GraphTest, EveryRecordHasItsSizes) {
  const std::vector<Line> lines = EveryRecordOfFixedSize();
  std::set<std::pair<std::string, int>> forms;
  for (const Line& line : lines) forms.emplace(line.tag, line.numbers);
  for (const auto& [tag, cols, rows, numbers] : lines) {
    SCOPED_TRACE(tag);
    std::string line = tag;
    for (size_t id = 0; id < cols.size(); ++id)
      line += " " + std::to_string(id);
    const Problem p = Read("a", line + Repeat(" 1", numbers));
    std::vector<int32_t> widths;
    widths.reserve(p.cell_col_blocks.size());
    for (const int32_t col : p.cell_col_blocks) {
      widths.push_back(p.col_block_sizes.at(col));
    }
    EXPECT_EQ(rows > 0 ? widths : p.col_block_sizes, cols);
    EXPECT_EQ(p.row_block_sizes, std::vector<int32_t>(rows > 0 ? 1 : 0, rows));
    for (const int wrong : {numbers - 1, numbers + 1}) {
      if (forms.count({tag, wrong}) > 0) continue;
      EXPECT_THAT(Refusal("a", line + Repeat(" 1", wrong)),
                  StartsWith("a:1: expected"));
    }
  }
}

TEST_F(GraphTest, AnEdgeMayHaveAnyNumberOfLandmarks) {
  const Problem p =
      Read("a", "EDGE_SE2_LOTSOFXY 0 3 1 2 || 3" + Repeat(" 1", 6 + 21) +
                    "\nEDGE_SE3_LOTSOF_XYZ 4 5 || 1" + Repeat(" 1", 3 + 6));
  EXPECT_THAT(p.row_block_sizes, ElementsAre(6, 3));
  EXPECT_THAT(p.col_block_sizes, ElementsAre(2, 2, 2, 3, 3, 6));
  EXPECT_THAT(p.first_cell, ElementsAre(0, 4, 6));
  EXPECT_THAT(p.cell_col_blocks, ElementsAre(4, 2, 0, 1, 5, 3));
}

TEST_F(GraphTest, PlanesLinesAndSegmentsAreLandmarksAndCalibrationsAreNot) {
  const Problem p = Read("a",
                         "VERTEX_INTRINSICS 0 1 1 1 1 1\n"
                         "VERTEX_ODOM_DIFFERENTIAL 1 1 1 1\n"
                         "VERTEX_PLANE 2 1 0 0 1 0 0 0\n"
                         "VERTEX_LINE2D 3 0 1 -1 -1\n"
                         "VERTEX_LINE3D 4 0 0 0 1 0 0\n"
                         "VERTEX_SEGMENT2D 5 0 0 1 1\n");
  EXPECT_THAT(p.col_block_sizes, ElementsAre(3, 2, 4, 4, 4, 3));
  EXPECT_EQ(p.auto_split, 4);
}

TEST_F(GraphTest, DataRecordsAreSkipped) {
  const auto expected = Contents(Read("a", kG2oSample));
  for (const std::string& data : {
           "ROBOTLASER1 0 -1.5 3.1 0.01 50 0.1 0 90000" +
               Repeat(" 2.25", 90000) + " 0 host 7.5\n",
           std::string("VERTEX_TAG door 1 2 0 1 2 0 7.5 host 7.5\n"),
           std::string("VERTEX_ELLIPSE 1 0 0 1 0 1 0\n"),
           std::string("CACHE_CAMERA\n"),
       }) {
    EXPECT_EQ(Contents(Read("a", Replace(data + kG2oSample, "EDGE_SE2 ",
                                         data + "EDGE_SE2 "))),
              expected);
  }
}

TEST_F(GraphTest, AVertexMayBeRepeatedWithItsEstimate) {
  EXPECT_EQ(
      Contents(Read("a", kG2oSample + std::string("VERTEX2 5 1.5e3 -0 0.0"))),
      Contents(Read("a", kG2oSample)));
}

TEST_F(GraphTest, APoseAndALandmarkMayShareAnId) {
  for (const std::string graph : {
           "EDGE_SE2_XY 0 0 1 1 1 0 1\nVERTEX_XY 0 1 1\nVERTEX_SE2 0 0 0 0",
           "VERTEX2 0 0 0 0\nBR 0 0 0.5 2 0.1 0.1",
           "LANDMARK 0 0 3 4 1 0 1",
       }) {
    const Problem p = Read("a", graph);
    EXPECT_THAT(p.col_block_sizes, ElementsAre(2, 3));
    EXPECT_THAT(p.cell_col_blocks, ElementsAre(1, 0));
    EXPECT_THAT(Read("a", "FIX 0\n" + graph).col_block_sizes, ElementsAre(2));
  }
}

TEST_F(GraphTest, APositionPriorIsOnThePoseUnlessALandmarkHasTheId) {
  const std::string prior = "EDGE_PRIOR_XY 1 0 0 1 0 1\n";
  const std::string poses = "VERTEX_SE2 0 0 0 0\nVERTEX_SE2 1 0 0 0\n";
  for (const std::string& graph : {prior + poses, poses + prior}) {
    const Problem p = Read("a", graph);
    EXPECT_THAT(p.col_block_sizes, ElementsAre(3, 3));
    EXPECT_THAT(p.cell_col_blocks, ElementsAre(1));
    EXPECT_EQ(p.auto_split, 0);
    EXPECT_THAT(Read("a", graph + "FIX 1").cell_col_blocks, IsEmpty());
    const Problem shared = Read("a", graph + "VERTEX_XY 1 0 0");
    EXPECT_THAT(shared.col_block_sizes, ElementsAre(2, 3, 3));
    EXPECT_THAT(shared.cell_col_blocks, ElementsAre(0));
  }
}

TEST_F(GraphTest, RecordsOfSeveralToolsMix) {
  const Problem p = Read("a", kMixedGraphSample);
  EXPECT_THAT(p.row_block_sizes, ElementsAre(2, 2, 2, 4, 6));
  EXPECT_THAT(p.col_block_sizes, ElementsAre(2, 2, 3, 3, 6, 6));
  EXPECT_THAT(p.cell_col_blocks, ElementsAre(1, 3, 3, 0, 2, 0, 1, 4, 5));
}

struct Saved {
  std::string text;
  int rows, cols;
  size_t nonzeros;
};

// The sizes are what g2o or GTSAM gives.
TEST_F(GraphTest, ReadsWhatRealToolsSave) {
  const std::string poses =
      "VERTEX_SE3:QUAT 0 0 0 0 0 0 0 1\n"
      "VERTEX_SE3:QUAT 1 1 0 0 0 0 0 1\n";
  const std::string cameras = Replace(poses, "QUAT", "EXPMAP");
  const std::string step =
      " 0 1 1 0 0 0 0 0 1 1 0 0 0 0 0 1 0 0 0 0 1 0 0 0 1 0 0 1 0 1\n";
  const std::vector<Saved> files = {
      {"VERTEX_SE2 0 0 0 0\nVERTEX_SE2 1 1 0 0\nEDGE_SE2 0 1 1 0 0 1 0 0 1 0 1",
       3, 6, 18},
      {"VERTEX2 0 0 0 0\nVERTEX2 1 1 0 0\nEDGE2 0 1 1 0 0 1 0 1 1 0 0", 3, 6,
       18},
      {"ODOMETRY 0 1 1 0 0 0.1 0 0 0.1 0 0.1\nLANDMARK 1 2 3 4 0.5 0 0.5", 5, 8,
       28},
      {"PARAMS_CAMERAPARAMETERS 0 400 200 100 0\n" + cameras +
           "FIX 0\nVERTEX_XYZ 2 0 0 5\n"
           "EDGE_PROJECT_XYZ2UV:EXPMAP 2 0 0 200 100 1 0 1\n"
           "EDGE_PROJECT_XYZ2UV:EXPMAP 2 1 0 120 100 1 0 1",
       4, 9, 24},
      {cameras +
           "VERTEX_TRACKXYZ 2 0 0 5\n"
           "EDGE_SE3_PROJECT_XYZ:EXPMAP 2 0 200 100 1 0 1\n"
           "EDGE_STEREO_SE3_PROJECT_XYZ:EXPMAP 2 1 120 100 110 1 0 0 1 0 1\n"
           "EDGE_SE3:EXPMAP" +
           step,
       11, 15, 117},
      // GTSAM numbers landmarks from 0 too.
      {poses +
           "VERTEX_TRACKXYZ 0 1 0 5\nPARAMS_SE3OFFSET 0 0 0 0 0 0 0 1\n"
           "EDGE_SE3:QUAT" +
           step + "EDGE_SE3_TRACKXYZ 1 0 0 0 0 5 1 0 0 1 0 1",
       9, 15, 99},
      // RTAB-Map's GPS reading.
      {poses + "EDGE_SE3:QUAT" + step +
           "EDGE_POINTXYZ_PRIOR 1 1 0 0 1 0 0 1 0 1",
       9, 12, 90},
  };
  const auto sum = [](const std::vector<int32_t>& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), 0);
  };
  for (const auto& [text, rows, cols, nonzeros] : files) {
    SCOPED_TRACE(text);
    const Problem p = Read("a.txt", text);
    EXPECT_EQ(sum(p.row_block_sizes), rows);
    EXPECT_EQ(sum(p.col_block_sizes), cols);
    EXPECT_EQ(p.values.size(), nonzeros);
  }
}

TEST_F(GraphTest, TwoRobotsWithTheSameIdsAreNotMerged) {
  EXPECT_EQ(Refusal("a",
                    "EDGE_SE2 0 1 1 0 0 1 0 0 1 0 1\n"
                    "VERTEX_SE2 0 0 0 0\nVERTEX_SE2 1 1 0 0\n"
                    "VERTEX_SE2 0 0 9 0\nVERTEX_SE2 1 1 9 0\n"),
            "a:4: vertex 0 was declared on line 2, with another estimate");
}

}  // namespace
}  // namespace blockcrs::tools
