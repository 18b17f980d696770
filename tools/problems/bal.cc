#include "blockcrs/tools/problems/bal.h"

#include <limits>

#include "blockcrs/tools/io/output_file.h"
#include "blockcrs/tools/io/text_reader.h"

namespace blockcrs::tools {
namespace {

// Parameters come one a line in the published files and one block a line in
// others, so line ends mean nothing here.
std::vector<double> ReadParameters(TextReader& text, int64_t count, int size,
                                   const char* things, const char* what) {
  std::vector<double> parameters;
  text.Reserve(parameters, count * size);
  for (int64_t i = 0; i < count; ++i) {
    for (int k = 0; k < size; ++k) {
      text.NextPromised(i, count, things);
      parameters.push_back(text.FiniteReal(what));
    }
  }
  return parameters;
}

}  // namespace

BalProblem ReadBal(const std::string& path) {
  TextReader text(path);
  return ParseBal(text);
}

BalProblem ParseBal(TextReader& text) {
  constexpr int64_t kMax = std::numeric_limits<int32_t>::max();
  if (!text.NextField()) text.Fail("the file is empty");
  const int64_t cameras = text.Integer("the number of cameras", 0, kMax);
  const int64_t points =
      text.Integer("the number of points", 0, kMax - cameras);
  const int64_t count = text.Integer("the number of observations", 0, kMax);
  text.ExpectLineEnd();

  BalProblem problem;
  text.Reserve(problem.observations, count);
  for (int64_t i = 0; i < count; ++i) {
    text.NextPromised(i, count, "observations");
    problem.observations.push_back(
        {static_cast<int32_t>(
             text.Integer("an observation's camera index", 0, cameras - 1)),
         static_cast<int32_t>(
             text.Integer("an observation's point index", 0, points - 1)),
         text.FiniteReal("an observation's x"),
         text.FiniteReal("an observation's y")});
    text.ExpectLineEnd();
  }
  problem.cameras = ReadParameters(text, cameras, kBalCameraSize, "cameras",
                                   "a camera parameter");
  problem.points = ReadParameters(text, points, kBalPointSize, "points",
                                  "a point coordinate");
  if (text.NextField()) {
    text.Fail("the file holds more numbers than its header promises");
  }
  return problem;
}

void WriteBal(const BalProblem& problem, const std::string& path) {
  OutputFile file(path);
  file.WriteLine(problem.num_cameras(), problem.num_points(),
                 problem.observations.size());
  for (const BalObservation& seen : problem.observations) {
    file.WriteLine(seen.camera, seen.point, seen.x, seen.y);
  }
  for (const double parameter : problem.cameras) file.WriteLine(parameter);
  for (const double coordinate : problem.points) file.WriteLine(coordinate);
  file.Commit();
}

}  // namespace blockcrs::tools
