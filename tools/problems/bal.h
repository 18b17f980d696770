// Problems in the form of Bundle Adjustment in the Large: read, written, and
// generated.

#ifndef BLOCKCRS_TOOLS_PROBLEMS_BAL_H_
#define BLOCKCRS_TOOLS_PROBLEMS_BAL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "blockcrs/tools/problems/bal_camera.h"

namespace blockcrs::tools {

class TextReader;

struct BalObservation {
  int32_t camera;
  int32_t point;
  double x, y;
};

// Every observation's camera and point are in range, and the number of cameras
// and points together fits an int32_t.
struct BalProblem {
  std::vector<double> cameras;  // kBalCameraSize each.
  std::vector<double> points;   // kBalPointSize each.
  std::vector<BalObservation> observations;

  int32_t num_cameras() const {
    return static_cast<int32_t>(cameras.size() / kBalCameraSize);
  }
  int32_t num_points() const {
    return static_cast<int32_t>(points.size() / kBalPointSize);
  }
  const double* camera(int64_t i) const { return &cameras[i * kBalCameraSize]; }
  const double* point(int64_t i) const { return &points[i * kBalPointSize]; }
};

// Reads plain, gzip or bzip2 text, from standard input for "-". Observations
// keep their order. Throws FileError.
BalProblem ReadBal(const std::string& path);
// The same, from a file that is open.
BalProblem ParseBal(TextReader& text);

// Writes a file that reads back exactly, or throws FileError and writes none.
void WriteBal(const BalProblem& problem, const std::string& path);

// The standard deviation of a generated pixel's coordinates.
inline constexpr double kScenePixelNoise = 0.5;

// A cloud of points in front of a ring of cameras, with noisy pixels and with
// parameters moved off the truth by a few pixels' worth. Observations are
// sorted by point and then camera. A point has 2 plus a geometric number of
// cameras, from a random start in steps of 1 to 3 around the ring. Throws
// std::invalid_argument unless each point can have 2 to `num_cameras` cameras.
BalProblem GenerateScene(int32_t num_cameras, int32_t num_points,
                         int64_t num_observations, uint64_t seed);

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TOOLS_PROBLEMS_BAL_H_
