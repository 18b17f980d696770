#include "blockcrs/bench/solver/ceres_problems.h"

#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/manifold.h>
#include <ceres/product_manifold.h>
#include <ceres/rotation.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <fstream>
#include <random>
#include <stdexcept>

#include "blockcrs/tools/problems/bal.h"

// Quaternions are (w, x, y, z).
namespace blockcrs::bench {
namespace {

template <typename T>
std::array<T, 4> Inverse(const T* q) {
  return {q[0], -q[1], -q[2], -q[3]};
}

// A lens is a focal length, a principal point and a radial distortion.
struct Pixel {
  template <typename T>
  bool operator()(const T* rotation, const T* translation, const T* point,
                  const T* lens, T* r) const {
    std::array<T, 3> p;
    ceres::UnitQuaternionRotatePoint(rotation, point, p.data());
    const T u = -(p[0] + translation[0]) / (p[2] + translation[2]);
    const T v = -(p[1] + translation[1]) / (p[2] + translation[2]);
    const T scale = lens[0] * (1.0 + lens[3] * (u * u + v * v));
    r[0] = scale * u + lens[1] - seen[0];
    r[1] = scale * v + lens[2] - seen[1];
    return true;
  }

  std::array<double, 2> seen;
};

struct Position {
  template <typename T>
  bool operator()(const T* rotation, const T* translation, T* r) const {
    ceres::UnitQuaternionRotatePoint(Inverse(rotation).data(), translation, r);
    for (int i = 0; i < 3; ++i) r[i] = (r[i] - known[i]) / kDeviation;
    return true;
  }

  static constexpr double kDeviation = 0.02;
  std::array<double, 3> known;
};

// A pose is a position and then a quaternion.
struct Edge {
  template <typename T>
  bool operator()(const T* a, const T* b, T* r) const {
    const std::array<T, 4> back = Inverse(a + 3);
    const std::array<T, 3> offset = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    const std::array<T, 4> seen = {T(measured[3]), T(measured[4]),
                                   T(measured[5]), T(measured[6])};
    std::array<T, 4> turn;
    std::array<T, 4> left;
    std::array<T, 6> error;
    ceres::UnitQuaternionRotatePoint(back.data(), offset.data(), error.data());
    ceres::QuaternionProduct(back.data(), b + 3, turn.data());
    ceres::QuaternionProduct(seen.data(), Inverse(turn.data()).data(),
                             left.data());
    for (int i = 0; i < 3; ++i) {
      error[i] -= measured[i];
      error[3 + i] = 2.0 * left[1 + i];
    }
    for (int i = 0; i < 6; ++i) {
      r[i] = T(0);
      for (int j = i; j < 6; ++j) r[i] += root(i, j) * error[j];
    }
    return true;
  }

  std::array<double, 7> measured;
  Eigen::Matrix<double, 6, 6> root;  // Of the information matrix.
};

std::array<double, 7> ReadPose(std::istream& in) {
  std::array<double, 7> pose{};
  for (const int i : {0, 1, 2, 4, 5, 6, 3}) in >> pose[i];
  Eigen::Map<Eigen::Vector4d>(&pose[3]).normalize();
  return pose;
}

}  // namespace

std::unique_ptr<CeresProblem> MakeReconstruction(int32_t num_images,
                                                 int32_t num_points,
                                                 int64_t num_observations,
                                                 uint64_t seed) {
  const tools::BalProblem scene =
      tools::GenerateScene(num_images, num_points, num_observations, seed);
  auto result = std::make_unique<CeresProblem>();
  std::vector<double>& x = result->parameters;
  x = {1000, 3, -2, 0.02, 900, -4, 1, -0.03};
  x.insert(x.end(), scene.points.begin(), scene.points.end());
  const size_t first_image = x.size();
  x.resize(first_image + (size_t{7} * num_images));
  const auto point = [&](int64_t i) { return &x[8 + (3 * i)]; };
  const auto image = [&](int64_t i) { return &x[first_image + (7 * i)]; };
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;

  ceres::Problem& problem = result->problem;
  for (int32_t i = 0; i < num_images; ++i) {
    ceres::AngleAxisToQuaternion(scene.camera(i), image(i));
    std::copy_n(scene.camera(i) + 3, 3, image(i) + 4);
    problem.AddParameterBlock(image(i), 4, new ceres::QuaternionManifold);
    problem.AddParameterBlock(image(i) + 4, 3);
    if (i % 4 != 1) continue;
    Position prior = {};
    std::array<double, 3> truth{};
    prior(image(i), image(i) + 4, truth.data());
    for (int k = 0; k < 3; ++k)
      prior.known[k] = Position::kDeviation * (truth[k] + normal(engine));
    problem.AddResidualBlock(
        new ceres::AutoDiffCostFunction<Position, 3, 4, 3>(new Position(prior)),
        nullptr, image(i), image(i) + 4);
  }
  for (const tools::BalObservation& seen : scene.observations) {
    double* lens = &x[size_t{4} * (seen.camera % 2)];
    std::array<double, 2> pixel{};
    Pixel{}(image(seen.camera), image(seen.camera) + 4, point(seen.point), lens,
            pixel.data());
    const double noise = engine() % 50 == 0 ? 20 : tools::kScenePixelNoise;
    for (double& coordinate : pixel) coordinate += noise * normal(engine);
    problem.AddResidualBlock(
        new ceres::AutoDiffCostFunction<Pixel, 2, 4, 3, 3, 4>(new Pixel{pixel}),
        new ceres::CauchyLoss(2), image(seen.camera), image(seen.camera) + 4,
        point(seen.point), lens);
  }

  problem.SetParameterBlockConstant(image(0));
  problem.SetParameterBlockConstant(image(0) + 4);
  for (int32_t i = 0; i < num_points; ++i) {
    result->e_blocks.push_back(point(i));
    if (i % 100 == 0) problem.SetParameterBlockConstant(point(i));
    for (int k = 0; k < 3 && i % 100 != 0; ++k)
      point(i)[k] += 0.01 * normal(engine);
  }
  for (int32_t i = 1; i < num_images; ++i) {
    for (int k = 4; k < 7; ++k) image(i)[k] += 0.01 * normal(engine);
  }
  x[0] += 5;
  return result;
}

std::unique_ptr<CeresProblem> ReadPoseGraph(const std::string& path) {
  std::ifstream in(path);
  auto result = std::make_unique<CeresProblem>();
  std::vector<double>& x = result->parameters;
  std::string tag;
  for (size_t id = 0; in >> tag && tag == "VERTEX_SE3:QUAT" && in >> id &&
                      7 * id == x.size();) {
    const std::array<double, 7> pose = ReadPose(in);
    x.insert(x.end(), pose.begin(), pose.end());
  }
  for (size_t at = 0; at < x.size(); at += 7) {
    result->problem.AddParameterBlock(
        &x[at], 7,
        new ceres::ProductManifold<ceres::EuclideanManifold<3>,
                                   ceres::QuaternionManifold>);
  }
  for (size_t a = 0, b = 0; tag == "EDGE_SE3:QUAT" && in >> a >> b; in >> tag) {
    const std::array<double, 7> measured = ReadPose(in);
    Eigen::MatrixXd information(6, 6);
    for (int i = 0; i < 6; ++i) {
      for (int j = i; j < 6; ++j) in >> information(j, i);
    }
    result->problem.AddResidualBlock(
        new ceres::AutoDiffCostFunction<Edge, 6, 7, 7>(
            new Edge{measured, information.llt().matrixU()}),
        nullptr, &x.at(7 * a), &x.at(7 * b));
  }
  if (!in.eof() || x.empty())
    throw std::runtime_error(path + " is not a plain graph of 3D poses");
  result->problem.SetParameterBlockConstant(x.data());
  return result;
}

}  // namespace blockcrs::bench
