#include "blockcrs/tools/problems/g2o.h"

#include <algorithm>
#include <cstdint>
#include <format>
#include <functional>
#include <iterator>
#include <limits>
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "blockcrs/tools/io/large_vector.h"
#include "blockcrs/tools/problems/graph_records.h"

namespace blockcrs::tools {
namespace {

using Role = Record::Role;

class GraphReader {
 public:
  explicit GraphReader(TextReader& text) : text_(text) {}

  Problem Read() && {
    if (!text_.NextField()) text_.Fail("the file is empty");
    const Record* record = nullptr;
    do {
      const std::string_view tag = text_.Word("a tag");
      if (record == nullptr || record->tag != tag) record = FindRecord(tag);
      if (record == nullptr) text_.FailExpected("a known g2o record", tag);
      ReadRecord(*record);
    } while (text_.NextField());
    ResizeLarge(problem_.values, KeepCellsOfFreeVertices(NumberColumnBlocks()));
    problem_.is_pattern = true;
    int placeholder = 0;
    for (double& value : problem_.values) {
      placeholder = placeholder == kMaxPlaceholder ? 1 : placeholder + 1;
      value = placeholder;
    }
    return std::move(problem_);
  }

 private:
  static constexpr int32_t kNone = -1;
  static constexpr int kMaxPlaceholder = 1021;  // A prime: no cell's period.

  struct Vertex {
    uint64_t id;
    const VertexKind* kind;
    int64_t line;         // Its vertex line, or else the first that names it.
    size_t estimate = 0;  // A hash of the numbers on its vertex line.
    bool is_declared = false;
    bool is_sighted = false;  // By a Role::kSighting.
    bool has_only_priors = true;
  };

  // GTSAM numbers landmarks apart from poses, so an id may stand for two
  // vertices. These are indices in vertices_.
  struct Namesakes {
    int32_t landmark = kNone;
    int32_t other = kNone;
  };

  void ReadRecord(const Record& record) {
    switch (record.role) {
      case Role::kFix:
        return ReadFix();
      case Role::kData:
        return text_.SkipRestOfLine();
      case Role::kParameter:
        return ReadNumbers(record);
      case Role::kVertex:
        return ReadVertex(record);
      default:
        return ReadEdge(record);
    }
  }

  // FIX may come before the lines that say what its vertices are.
  void ReadFix() {
    do {
      fixes_.emplace_back(text_.Unsigned("a vertex id"), text_.line());
    } while (!text_.AtLineEnd());
  }

  // Returns the vertex's index in vertices_.
  int32_t ReadId(const VertexKind& kind, Role role) {
    const uint64_t id = text_.Unsigned("a vertex id");
    Namesakes& named = ids_[id];
    int32_t& index = kind.is_landmark ? named.landmark : named.other;
    if (index == kNone) {
      if (vertices_.size() == std::numeric_limits<int32_t>::max()) {
        text_.Fail("there are 2^31 vertices or more");
      }
      index = static_cast<int32_t>(vertices_.size());
      vertices_.push_back({id, &kind, text_.line()});
      if (named.landmark != kNone && named.other != kNone) {
        shared_ids_.push_back(named);
      }
    }
    Vertex& vertex = vertices_[index];
    if (vertex.kind != &kind) FailTwoKinds({id, &kind, text_.line()}, vertex);
    vertex.is_sighted |= role == Role::kSighting;
    vertex.has_only_priors &= role == Role::kPositionPrior;
    return index;
  }

  [[noreturn]] void FailTwoKinds(const Vertex& a, const Vertex& b) const {
    const auto& [earlier, later] = std::minmax(
        a, b, [](const Vertex& x, const Vertex& y) { return x.line < y.line; });
    text_.FailAt(
        later.line,
        std::format("vertex {} is {} here, but {} on line {}", a.id,
                    later.kind->name, earlier.kind->name, earlier.line));
  }

  // The rest of a line with `count` measurements. No number goes into the
  // result, but a damaged line must not pass. A vertex's go to estimate_.
  void ReadNumbers(const Record& record, int64_t count = 1) {
    const auto read = [&](int64_t numbers, const char* what) {
      for (int64_t i = 0; i < numbers; ++i) {
        if (record.role == Role::kVertex) {
          estimate_.push_back(text_.Real(what) + 0.0);  // Turns -0 into 0.
        } else {
          text_.SkipReal(what);
        }
      }
    };
    read(count * record.numbers, "a number");
    if (record.has_information) {
      const int64_t rows = count * record.rows;
      read(rows * (rows + 1) / 2, "an entry of the information matrix");
    }
    if (record.optional > 0 && !text_.AtLineEnd()) {
      read(record.optional, "a number");
    }
    text_.ExpectLineEnd();
  }

  void ReadVertex(const Record& record) {
    Vertex& vertex = vertices_[ReadId(*record.vertices[0], record.role)];
    estimate_.clear();
    ReadNumbers(record);
    const size_t estimate = std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(estimate_.data()),
         estimate_.size() * sizeof(double)});
    if (!vertex.is_declared) {
      vertex.is_declared = true;
      vertex.line = text_.line();
      vertex.estimate = estimate;
    } else if (vertex.estimate != estimate) {
      text_.Fail(std::format(
          "vertex {} was declared on line {}, with another estimate", vertex.id,
          vertex.line));
    }
  }

  // Until all vertices are known, a cell holds a vertex's index.
  void ReadEdge(const Record& record) {
    std::vector<int32_t>& cells = problem_.cell_col_blocks;
    for (const VertexKind* kind : record.vertices) {
      if (kind != nullptr) cells.push_back(ReadId(*kind, record.role));
    }
    const int32_t count =
        record.role == Role::kSightings ? ReadMoreLandmarks(record) : 1;
    ReadNumbers(record, count);
    // Quadratic, but so was the information matrix.
    for (auto cell = cells.begin() + problem_.first_cell.back();
         cell != cells.end(); ++cell) {
      if (std::find(cell + 1, cells.end(), *cell) != cells.end()) {
        text_.Fail(std::format("the edge joins vertex {} to itself",
                               vertices_[*cell].id));
      }
    }
    problem_.row_block_sizes.push_back(count * record.rows);
    problem_.first_cell.push_back(std::ssize(cells));
  }

  // Returns how many the edge has, with the first.
  int32_t ReadMoreLandmarks(const Record& record) {
    int64_t named = 1;
    for (; text_.PeekWord() != "||"; ++named) {
      problem_.cell_col_blocks.push_back(
          ReadId(*record.vertices[1], record.role));
    }
    text_.Word("||");
    const int64_t count =
        text_.Integer("the number of landmarks", 1,
                      std::numeric_limits<int32_t>::max() / record.rows);
    if (count != named) {
      text_.Fail(std::format("the edge counts {} landmarks, but names {}",
                             count, named));
    }
    return static_cast<int32_t>(count);
  }

  // Returns the shared ids whose "landmark" is only the position of the pose.
  // Any other must be known to be two vertices, or it is likelier a mistake.
  std::vector<Namesakes> FindPosesWithPositionPriors() const {
    std::vector<Namesakes> found;
    for (const Namesakes& named : shared_ids_) {
      const Vertex& landmark = vertices_[named.landmark];
      const Vertex& other = vertices_[named.other];
      if (landmark.has_only_priors && landmark.kind->pose == other.kind) {
        found.push_back(named);
      } else if (!landmark.is_sighted &&
                 !(landmark.is_declared && other.is_declared)) {
        FailTwoKinds(landmark, other);
      }
    }
    return found;
  }

  // Returns each vertex's column block, or kNone if it is fixed.
  std::vector<int32_t> NumberColumnBlocks() {
    std::vector<int32_t> blocks(vertices_.size());
    const std::vector<Namesakes> positions = FindPosesWithPositionPriors();
    for (const Namesakes& named : positions) blocks[named.landmark] = kNone;
    for (const auto& [id, line] : fixes_) {
      const auto [landmark, other] = ids_[id];
      if (landmark == kNone && other == kNone) {
        text_.FailAt(line, std::format("there is no vertex {} to FIX", id));
      }
      blocks[other != kNone ? other : landmark] = kNone;
    }
    std::vector<int32_t> order(vertices_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [&](int32_t vertex) {
      return std::pair(!vertices_[vertex].kind->is_landmark,
                       vertices_[vertex].id);
    };
    std::ranges::sort(order,
                      [&](int32_t a, int32_t b) { return rank(a) < rank(b); });
    int32_t landmarks = 0;
    for (const int32_t vertex : order) {
      if (blocks[vertex] == kNone) continue;
      const VertexKind& kind = *vertices_[vertex].kind;
      blocks[vertex] = static_cast<int32_t>(problem_.col_block_sizes.size());
      problem_.col_block_sizes.push_back(kind.tangent_size);
      if (kind.is_landmark) ++landmarks;
    }
    problem_.auto_split = landmarks;
    for (const Namesakes& named : positions) {
      blocks[named.landmark] = blocks[named.other];
    }
    return blocks;
  }

  // Returns how many values the cells hold.
  int64_t KeepCellsOfFreeVertices(const std::vector<int32_t>& blocks) {
    std::vector<int32_t>& cells = problem_.cell_col_blocks;
    int64_t cell = 0;
    int64_t kept = 0;
    int64_t num_values = 0;
    for (size_t edge = 0; edge < problem_.row_block_sizes.size(); ++edge) {
      for (; cell < problem_.first_cell[edge + 1]; ++cell) {
        const int32_t block = blocks[cells[cell]];
        if (block == kNone) continue;
        cells[kept++] = block;
        num_values += int64_t{problem_.row_block_sizes[edge]} *
                      problem_.col_block_sizes[block];
      }
      problem_.first_cell[edge + 1] = kept;
    }
    cells.resize(kept);
    return num_values;
  }

  TextReader& text_;
  Problem problem_;
  std::vector<Vertex> vertices_;
  std::unordered_map<uint64_t, Namesakes> ids_;
  std::vector<Namesakes> shared_ids_;  // Those that stand for two.
  std::vector<double> estimate_;       // Of the line being read.
  std::vector<std::pair<uint64_t, int64_t>> fixes_;  // Id and line.
};

}  // namespace

Problem ParseG2o(TextReader& text) { return GraphReader(text).Read(); }

}  // namespace blockcrs::tools
