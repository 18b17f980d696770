#ifndef BLOCKCRS_KERNELS_PRODUCTS_CLUSTERS_CUH_
#define BLOCKCRS_KERNELS_PRODUCTS_CLUSTERS_CUH_

#include <cstdint>

#include "blockcrs/kernels/primitives/scan_and_sort.cuh"

namespace blockcrs::internal {

// Cells in some order, cut into clusters of neighbours. Kernels take it by
// value.
struct Clusters {
  BLOCKCRS_HOST_DEVICE int32_t Cell(int32_t i) const {
    return order == nullptr ? i : order[i];
  }
  // These take a cluster's number.
  BLOCKCRS_HOST_DEVICE int32_t Size(int32_t k) const {
    return first[k + 1] - first[k];
  }
  BLOCKCRS_HOST_DEVICE int32_t FirstCell(int32_t k) const {
    return Cell(first[k]);
  }
  BLOCKCRS_HOST_DEVICE int32_t LastCell(int32_t k) const {
    return Cell(first[k + 1] - 1);
  }

  const int32_t* order;  // Null for the pattern's own.
  int32_t* before;       // Clusters that begin before each place in the order.
  int32_t* first;        // Each cluster's first place, and one more.
  int32_t* of_cell;
};

template <typename Begins>
struct FlagClusters {
  BLOCKCRS_HOST_DEVICE void operator()(int32_t i) const {
    flags[i] = i < count && (i == 0 || begins(i));
  }

  Begins begins;
  int32_t count;
  int32_t* flags;
};

// Not a lambda: nvcc's, in a header, crash the CPU once two files use them.
struct ListClusters {
  BLOCKCRS_HOST_DEVICE void operator()(int32_t i) const {
    if (i == count || all.before[i + 1] > all.before[i])
      all.first[all.before[i]] = i;
    if (i < count) all.of_cell[all.Cell(i)] = all.before[i + 1] - 1;
  }

  Clusters all;
  int32_t count;
};

// Owns a Clusters' arrays. Does not block.
class Clustering {
 public:
  // A cluster begins at place 0 of the order, and at each later i with
  // begins(i).
  template <typename Begins>
  Clustering(const Context& context, const int32_t* order, int32_t count,
             Begins begins)
      : before_(context, count + 1),
        first_(context, count + 1),
        of_cell_(context, count),
        clusters_{order, before_.data(), first_.data(), of_cell_.data()} {
    ForEach(context, "FlagClusters", count + 1,
            FlagClusters<Begins>{begins, count, before_.data()}, 10);
    ExclusiveSum(context, before_);
    ForEach(context, "ListClusters", count + 1, ListClusters{clusters_, count});
  }

  const Clusters& clusters() const { return clusters_; }

 private:
  Buffer<int32_t> before_;
  Buffer<int32_t> first_;
  Buffer<int32_t> of_cell_;
  Clusters clusters_;
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRODUCTS_CLUSTERS_CUH_
