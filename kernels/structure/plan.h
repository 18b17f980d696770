#ifndef BLOCKCRS_KERNELS_STRUCTURE_PLAN_H_
#define BLOCKCRS_KERNELS_STRUCTURE_PLAN_H_

#include <array>
#include <cstdint>
#include <vector>

#include "blockcrs/kernels/layout/submatrix.h"
#include "blockcrs/kernels/structure/repeats.h"

namespace blockcrs::internal {

// Plans and writes the CRS structure of one submatrix, or of two at once.
//
// Nothing is stored for a cell or a row block. Row blocks are taken in chunks;
// one pass counts each chunk's non-zeros, and a second cuts each chunk into
// tiles of bounded size and fills them, working out again what it needs. A
// layout of a few repeats needs neither pass.
class StructurePlan {
 public:
  static constexpr int kMaxMatrices = 2;

  // A GPU goes by repeats where it can, and the CPU is quicker in chunks. Tests
  // take the other way too.
  enum class Way : uint8_t { kBest, kOther };

  // May block. Throws Overflow if a count does not fit the index type. Borrows
  // `matrices`.
  StructurePlan(const Submatrices& matrices, bool wide_index,
                Way way = Way::kBest);

  const CrsSizes& sizes(int which) const { return totals_.sizes[which]; }

  // Takes large enough arrays of that index type for each matrix. Does not
  // block.
  void Write(const std::array<StructureArrays, kMaxMatrices>& arrays) const;

  struct Totals {
    CrsSizes sizes[kMaxMatrices];
    int64_t num_tiles;
    bool is_bound;  // There may be fewer tiles.
  };

 private:
  void PlanChunks();

  const Submatrices& matrices_;
  bool wide_index_;
  std::vector<RepeatedStructure> repeated_;
  Buffer<int64_t> counts_;  // Unless it is repeated.
  Totals totals_ = {};
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STRUCTURE_PLAN_H_
