#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "blockcrs/tools/problems/bal.h"

namespace blockcrs::tools {
namespace {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t Below(int64_t bound) {
    return std::uniform_int_distribution<int64_t>(0, bound - 1)(engine_);
  }
  double Within(double radius) {
    return std::uniform_real_distribution<double>(-radius, radius)(engine_);
  }
  double Normal(double deviation) { return deviation * normal_(engine_); }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

// Every camera faces the origin from about 8 away. Successive ones are a golden
// angle apart, so those that share a point have a wide baseline.
std::vector<double> PlaceCameras(int32_t count, Random& random) {
  constexpr double kGoldenAngle = 2.399963229728653;
  std::vector<double> cameras;
  for (int32_t i = 0; i < count; ++i) {
    cameras.insert(
        cameras.end(),
        {0.5 * std::cos(kGoldenAngle * i), 0.5 * std::sin(kGoldenAngle * i),
         random.Within(0.3), random.Within(0.5), random.Within(0.5),
         random.Within(1) - 8, 1000 + random.Within(200), random.Within(0.05),
         random.Within(0.01)});
  }
  return cameras;
}

// How many cameras see each point. Polya's urn shares out the observations
// beyond two a point: the counts come out geometric, with an exact total.
std::vector<int32_t> TrackLengths(int32_t num_cameras, int32_t num_points,
                                  int64_t num_observations, Random& random) {
  std::vector<int32_t> lengths(num_points, 2);
  std::vector<int32_t> urn(num_points);
  std::iota(urn.begin(), urn.end(), 0);
  for (int64_t left = num_observations - 2 * int64_t{num_points}; left > 0;) {
    int32_t& ball = urn[random.Below(std::ssize(urn))];
    const int32_t point = ball;
    if (lengths[point] == num_cameras) {
      ball = urn.back();
      urn.pop_back();
    } else {
      ++lengths[point];
      urn.push_back(point);
      --left;
    }
  }
  return lengths;
}

// Fills `track` with distinct cameras, ascending.
void ChooseCameras(int32_t num_cameras, std::vector<int32_t>& track,
                   Random& random) {
  int64_t next = random.Below(num_cameras);
  // How many may still be skipped without coming round to the start.
  int64_t spare = num_cameras - std::ssize(track);
  for (int32_t& camera : track) {
    camera = static_cast<int32_t>(next % num_cameras);
    const int64_t skipped = std::min(random.Below(3), spare);
    spare -= skipped;
    next += 1 + skipped;
  }
  std::ranges::sort(track);
}

void Perturb(BalProblem& scene, Random& random) {
  constexpr std::array<double, kBalCameraSize> kCameraDeviations = {
      0.003, 0.003, 0.003, 0.02, 0.02, 0.02, 5, 0.003, 0.001};
  for (size_t i = 0; i < scene.cameras.size(); ++i) {
    scene.cameras[i] += random.Normal(kCameraDeviations[i % kBalCameraSize]);
  }
  for (double& coordinate : scene.points) coordinate += random.Normal(0.03);
}

}  // namespace

BalProblem GenerateScene(int32_t num_cameras, int32_t num_points,
                         int64_t num_observations, uint64_t seed) {
  if (num_cameras < 0 || num_points < 0 ||
      num_points > std::numeric_limits<int32_t>::max() - num_cameras ||
      num_observations < 2 * int64_t{num_points} ||
      num_observations > int64_t{num_cameras} * num_points) {
    throw std::invalid_argument(
        "a scene needs from 2 observations a point to one for each camera");
  }
  Random random(seed);
  BalProblem scene;
  scene.cameras = PlaceCameras(num_cameras, random);
  scene.points.resize(int64_t{num_points} * kBalPointSize);
  for (double& coordinate : scene.points) coordinate = random.Within(2.5);

  const std::vector<int32_t> lengths =
      TrackLengths(num_cameras, num_points, num_observations, random);
  scene.observations.reserve(num_observations);
  std::vector<int32_t> track;
  for (int32_t point = 0; point < num_points; ++point) {
    track.resize(lengths[point]);
    ChooseCameras(num_cameras, track, random);
    for (const int32_t camera : track) {
      std::array<double, kBalResidualSize> pixel{};
      EvaluateBal(scene.camera(camera), scene.point(point), 0, 0, pixel.data());
      scene.observations.push_back(
          {camera, point, pixel[0] + random.Normal(kScenePixelNoise),
           pixel[1] + random.Normal(kScenePixelNoise)});
    }
  }
  Perturb(scene, random);
  return scene;
}

}  // namespace blockcrs::tools
