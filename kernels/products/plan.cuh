#ifndef BLOCKCRS_KERNELS_PRODUCTS_PLAN_CUH_
#define BLOCKCRS_KERNELS_PRODUCTS_PLAN_CUH_

#include <memory>

#include "blockcrs/kernels/primitives/gather.cuh"
#include "blockcrs/kernels/primitives/partials.cuh"
#include "blockcrs/kernels/products/clusters.cuh"
#include "blockcrs/kernels/products/column_lists.h"
#include "blockcrs/kernels/products/host_tiles.h"
#include "blockcrs/kernels/products/tables.h"

namespace blockcrs::internal {

// Each tile's strips: clusters of the cells in column order.
struct Strips {
  // Teams sum short strips, and a host thread any. For weights each cell is
  // one, in the pattern's order.
  enum class For : uint8_t { kTeams, kHost, kWeights };

  // Blocks.
  Strips(const Layout& layout, const Tiles& tiles, For purpose);

  const Clusters& clusters() const { return clustering.clusters(); }

  static constexpr int kShapeBits = 8;  // Of a key.

  Clustering clustering;
  // By tile and, if they are staged, by falling number of cells and by height.
  Sorted sorted;
};

// Owns a TileTables' arrays.
class StagedTiles {
 public:
  // What only some operations need.
  struct Extras {
    // For products: each strip's entry of kStripPartials, and each tile's split
    // rows.
    IndexSpan strip_partials;
    const SplitRows* split_rows;
    // For weights: where each row block's matrix would start if each had one.
    const int64_t* matrix_start;
  };

  StagedTiles() = default;
  // Blocks.
  StagedTiles(const Diced& diced, const Tiles& tiles, const Strips& strips,
              const Extras& extras);

  const TileTables& tables() const { return tables_; }
  int64_t count() const { return headers_.size(); }
  // The most that any tile takes of shared memory.
  int SharedBytes(int value_bytes, TileUse use) const {
    return shared_bytes_.of[value_bytes / 8][static_cast<int>(use)];
  }

  struct SharedSizes {
    int of[2][kNumTileUses];
  };

 private:
  Buffer<TileHeader> headers_;
  Buffer<char> bytes_;
  TileTables tables_ = {};
  SharedSizes shared_bytes_ = {};
};

// Everything that products of one submatrix need.
struct ProductPlan {
  ProductPlan(const Submatrix& matrix, const TileRules* rules,
              const Scratch& scratch);

  Context context;
  CrsSizes sizes;
  int64_t first_column = 0;  // Of the submatrix, in its layout.
  ColumnLists lists;         // For Aᵀy, unless it is empty.
  StagedTiles staged;
  std::unique_ptr<HostTiles> host;  // Instead of `staged`.
  Partials row_partials;            // Of split row blocks.
  Gather gather;  // Or else the tiles write to column_partials.
  Partials column_partials;
  Buffer<uint32_t> arrived;       // For Finishers, if a GPU has few tiles.
  Buffer<double> split_products;  // Ax, at the rows of split row blocks.
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRODUCTS_PLAN_CUH_
