#include "blockcrs/tools/problems/bal.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "blockcrs/tests/tools/scratch.h"
#include "blockcrs/tools/problems/bal_camera.h"

namespace blockcrs::tools {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

// The model again, with the rotation as the series of the matrix exponential,
// which has no special case. A tiny imaginary step gives exact derivatives.
using Complex = std::complex<double>;
std::array<Complex, 2> Project(const std::array<Complex, 12>& v) {
  std::array<Complex, 3> term = {v[9], v[10], v[11]};
  std::array<Complex, 3> p = {v[3], v[4], v[5]};
  for (int n = 1; n < 60; ++n) {
    for (int k = 0; k < 3; ++k) p[k] += term[k];
    term = {(v[1] * term[2] - v[2] * term[1]) / Complex(n),
            (v[2] * term[0] - v[0] * term[2]) / Complex(n),
            (v[0] * term[1] - v[1] * term[0]) / Complex(n)};
  }
  const Complex x = -p[0] / p[2];
  const Complex y = -p[1] / p[2];
  const Complex r2 = x * x + y * y;
  const Complex scale = v[6] * (1.0 + v[7] * r2 + v[8] * r2 * r2);
  return {scale * x, scale * y};
}

TEST(BalCamera, ProjectsAPointWorkedOutOnPaper) {
  // A quarter turn about z takes (1, 2, 2) to (-2, 1, 2); p is (-1, 0.5).
  const std::array<double, 9> camera = {
      0, 0, std::numbers::pi / 2, 0, 0, -4, 100, 4, 16};
  const std::array<double, 3> point = {1, 2, 2};
  std::array<double, 2> residual{};
  EvaluateBal(camera.data(), point.data(), 7, 8, residual.data());
  EXPECT_THAT(residual,
              ElementsAre(DoubleNear(-3107, 1e-9), DoubleNear(1542, 1e-9)));
}

TEST(BalCamera, DerivativesAreAccurateAtEveryAngle) {
  constexpr double kStep = 1e-100;
  for (const double angle : {0.0, 1e-200, 1e-12, 1e-8, 1e-6, 0.99e-4, 1.01e-4,
                             1e-3, 0.1, 1.0, std::numbers::pi, 4.0}) {
    SCOPED_TRACE(angle);
    const std::array<double, 12> v = {
        angle * 2 / 7, angle * -3 / 7, angle * 6 / 7, 0.3, -0.2, -9,
        800,           -0.1,           0.05,          1.5, -2,   0.7};
    std::array<double, 2> residual{};
    std::array<double, 6> by_point{};
    std::array<double, 18> by_camera{};
    EvaluateBal(v.data(), &v[9], 0, 0, residual.data(), by_point.data(),
                by_camera.data());
    for (int k = 0; k < 12; ++k) {
      std::array<Complex, 12> stepped;
      std::ranges::copy(v, stepped.begin());
      stepped[k] += Complex(0, kStep);
      const std::array<Complex, 2> pixel = Project(stepped);
      for (int row = 0; row < 2; ++row) {
        EXPECT_NEAR(residual[row], pixel[row].real(), 1e-11);
        EXPECT_NEAR(k < 9 ? by_camera[row * 9 + k] : by_point[row * 3 + k - 9],
                    pixel[row].imag() / kStep, 1e-11)
            << "row " << row << ", parameter " << k;
      }
    }
  }
}

auto Contents(const BalProblem& problem) {
  std::vector<std::tuple<int, int, double, double>> observations;
  observations.reserve(problem.observations.size());
  for (const auto& [camera, point, x, y] : problem.observations) {
    observations.emplace_back(camera, point, x, y);
  }
  return std::tuple(problem.cameras, problem.points, observations);
}

TEST(Scene, HasTheCountsAskedForAndDistinctSortedCameras) {
  for (const auto& [cameras, points, count] :
       {std::tuple(49, 2000, 8200), {2, 5, 10}, {5, 40, 200}, {7, 30, 170}}) {
    const BalProblem scene = GenerateScene(cameras, points, count, 1);
    ASSERT_EQ(scene.num_cameras(), cameras);
    ASSERT_EQ(scene.num_points(), points);
    ASSERT_EQ(scene.observations.size(), count);
    std::vector<int> lengths(points);
    std::pair previous(-1, -1);
    for (const BalObservation& seen : scene.observations) {
      ASSERT_LT(seen.camera, cameras);
      ASSERT_LT(previous, std::pair(seen.point, seen.camera));
      previous = {seen.point, seen.camera};
      ++lengths.at(seen.point);
    }
    EXPECT_THAT(lengths, ::testing::Each(::testing::Ge(2)));
  }
}

TEST(Scene, TrackLengthsAreTwoPlusGeometric) {
  // A mean of 3 is 2 plus the failures before a success, at even odds.
  std::vector<int> lengths(8000);
  for (const auto& seen : GenerateScene(100, 8000, 24000, 2).observations) {
    ++lengths[seen.point];
  }
  for (const auto& [length, share] :
       {std::pair(2, 4000), {3, 2000}, {4, 1000}}) {
    EXPECT_NEAR(std::ranges::count(lengths, length), share, 150);
  }
}

TEST(Scene, StartsAFewPixelsFromTheTruth) {
  const BalProblem scene = GenerateScene(20, 500, 2000, 3);
  double sum = 0;
  for (const BalObservation& seen : scene.observations) {
    std::array<double, 2> r{};
    EvaluateBal(scene.camera(seen.camera), scene.point(seen.point), seen.x,
                seen.y, r.data());
    sum += r[0] * r[0] + r[1] * r[1];
  }
  const double rms = std::sqrt(sum / 4000);
  EXPECT_GT(rms, 4 * kScenePixelNoise);
  EXPECT_LT(rms, 20 * kScenePixelNoise);
}

TEST(Scene, DependsOnTheSeedAlone) {
  const auto first = Contents(GenerateScene(5, 9, 25, 1));
  EXPECT_EQ(first, Contents(GenerateScene(5, 9, 25, 1)));
  EXPECT_NE(first, Contents(GenerateScene(5, 9, 25, 2)));
}

TEST(Scene, RefusesImpossibleCounts) {
  EXPECT_THROW(GenerateScene(5, 10, 19, 1), std::invalid_argument);
  EXPECT_THROW(GenerateScene(5, 10, 51, 1), std::invalid_argument);
  EXPECT_THROW(GenerateScene(-5, -10, 0, 1), std::invalid_argument);
}

TEST(Scene, ReadsBackExactlyFromItsFile) {
  const Scratch scratch;
  const BalProblem scene = GenerateScene(10, 3000, 10000, 4);
  WriteBal(scene, scratch.Path("scene.txt"));
  EXPECT_EQ(Contents(ReadBal(scratch.Path("scene.txt"))), Contents(scene));
}

}  // namespace
}  // namespace blockcrs::tools
