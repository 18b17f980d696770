#ifndef BLOCKCRS_BENCH_PEERS_DESCRIPTORS_H_
#define BLOCKCRS_BENCH_PEERS_DESCRIPTORS_H_

#include <cusparse.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "blockcrs/bench/harness/trial.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/handles.h"

// Matrices as cuSPARSE takes them.
namespace blockcrs::bench {

template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

inline Owned<cusparseSpMatDescr_t> Describe(const CrsRef<double>& m) {
  cusparseSpMatDescr_t matrix = nullptr;
  BLOCKCRS_CUSPARSE(cusparseCreateCsr(
      &matrix, m.num_rows, m.num_cols, m.num_nonzeros,
      const_cast<int32_t*>(m.row_offsets), const_cast<int32_t*>(m.columns),
      const_cast<double*>(m.values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
      CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  return {matrix, cusparseDestroySpMat};
}

inline bool AllEqual(const std::vector<int32_t>& sizes) {
  return !sizes.empty() &&
         std::all_of(sizes.begin(), sizes.end(),
                     [&](int32_t s) { return s == sizes[0]; });
}

// The scene's structure. Throws NoResult unless it is BSR of square blocks.
struct SquareBsr {
  explicit SquareBsr(const Trial& trial) {
    const Shape& shape = trial.scene().shape();
    if (!AllEqual(shape.row_block_sizes) || !AllEqual(shape.col_block_sizes) ||
        shape.row_block_sizes[0] != shape.col_block_sizes[0] ||
        !CellsAscend(shape))
      throw NoResult("");
    side = shape.row_block_sizes[0];
    first_cell = ToBuffer(trial.context(), shape.first_cell);
    col_blocks = ToBuffer(trial.context(), shape.cell_col_blocks);
    cusparseMatDescr_t made = nullptr;
    BLOCKCRS_CUSPARSE(cusparseCreateMatDescr(&made));
    general.reset(made, cusparseDestroyMatDescr);
  }

  int side;
  Buffer<int32_t> first_cell;
  Buffer<int32_t> col_blocks;
  Owned<cusparseMatDescr_t> general;
};

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_PEERS_DESCRIPTORS_H_
