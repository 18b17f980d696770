#ifndef BLOCKCRS_BENCH_SOLVER_CERES_PROBLEMS_H_
#define BLOCKCRS_BENCH_SOLVER_CERES_PROBLEMS_H_

#include <ceres/problem.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

// Problems as Ceres's users write them, with automatic derivatives.
namespace blockcrs::bench {

struct CeresProblem {
  std::vector<double> parameters;
  std::vector<double*> e_blocks;
  ceres::Problem problem;
};

// A reconstruction in COLMAP's style, from a generated scene. An image is a
// unit quaternion and a translation, and shares one of two lenses. Observations
// have a Cauchy loss, and one in 50 is an outlier. Every fourth image has a
// prior on its position. The first image and every 100th point are constant.
std::unique_ptr<CeresProblem> MakeReconstruction(int32_t num_images,
                                                 int32_t num_points,
                                                 int64_t num_observations,
                                                 uint64_t seed);

// A g2o file of VERTEX_SE3:QUAT and EDGE_SE3:QUAT records, with vertices
// numbered from 0. The first is constant.
std::unique_ptr<CeresProblem> ReadPoseGraph(const std::string& path);

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_SOLVER_CERES_PROBLEMS_H_
