// A small clean file of each format.

#ifndef BLOCKCRS_TESTS_TOOLS_SAMPLES_H_
#define BLOCKCRS_TESTS_TOOLS_SAMPLES_H_

namespace blockcrs::tools {

// Two cameras and two points, with observations sorted by neither.
inline constexpr const char* kBalSample = R"(2 2 3
1 1 10 -20
0 0 1500 4.5
1 0 -7 8
0 0 0 0 0 -4 100 0 0
0.1 -0.2 0.3 1 2 -9 200 0.01 0.001
1 2 2
-1 0.5 3
)";

// Pose 5 is fixed, pose 7 has no vertex line, and landmark 90 has no edge.
inline constexpr const char* kG2oSample = R"(FIX 5
VERTEX_SE2 18446744073709551615 0 0 0
VERTEX_SE2 5 1500 0 0
VERTEX_XY 90 1 1
VERTEX_XY 40 1 1
EDGE_SE2 18446744073709551615 7 1 0 0 1 0 0 1 0 1
EDGE_SE2_XY 7 40 1 1 1 0 1
EDGE_SE2 5 7 1 0 0 1 0 0 1 0 1
)";

// Shared ids, a prior on a pose's position, and edges of three and more
// vertices.
inline constexpr const char* kMixedGraphSample = R"(VERTEX2 0 0 0 0
VERTEX_XY 0 1 1
ROBOTLASER1 0 1 host
BR 1 1 0.5 2 1 1
EDGE_PRIOR_XY 2 0 0 1 0 1
EDGE_SE2_XY_CALIB 2 0 1 1 1 1 0 1
EDGE_SE2_LOTSOFXY 0 0 1 || 2 1 1 1 1 1 0 0 0 1 0 0 1 0 1
EDGE3 3 4 1 0 0 0 0 0
FIX 1
)";

//  1500  .  .  2
//     .  .  .  .
//     .  3  0  4
inline constexpr const char* kMtxSample =
    R"(%%MatrixMarket matrix coordinate real general
3 4 5
3 4 4
1 1 1500
3 2 3
1 4 2
3 3 0
)";

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TESTS_TOOLS_SAMPLES_H_
