#ifndef BLOCKCRS_BENCH_PEERS_DESCRIPTORS_H_
#define BLOCKCRS_BENCH_PEERS_DESCRIPTORS_H_

#include <cusparse.h>

#include <cstdint>
#include <memory>
#include <type_traits>

#include "blockcrs/bench/harness/trial.h"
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

inline Owned<cusparseMatDescr_t> General() {
  cusparseMatDescr_t general = nullptr;
  BLOCKCRS_CUSPARSE(cusparseCreateMatDescr(&general));
  return {general, cusparseDestroyMatDescr};
}

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_PEERS_DESCRIPTORS_H_
