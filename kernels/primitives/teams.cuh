#ifndef BLOCKCRS_KERNELS_PRIMITIVES_TEAMS_CUH_
#define BLOCKCRS_KERNELS_PRIMITIVES_TEAMS_CUH_

#include "blockcrs/context/host_device.h"

// The threads that work on one thing together. Code over a Team runs as a
// thread block on a GPU, and unchanged on one thread of either back end.
namespace blockcrs::internal {

struct OneThread {
  BLOCKCRS_HOST_DEVICE static int rank() { return 0; }
  BLOCKCRS_HOST_DEVICE static constexpr int size() { return 1; }
  BLOCKCRS_HOST_DEVICE static void Sync() {}
};

struct ThreadBlock {
  __device__ static int rank() { return threadIdx.x; }
  __device__ static int size() { return blockDim.x; }
  __device__ static void Sync() { __syncthreads(); }
};

template <int kThreads>
struct ThreadBlockOf : ThreadBlock {
  __device__ static constexpr int size() { return kThreads; }
};

// One of several teams in a thread block, each with a barrier of its own.
template <int kThreads>
struct PartOfBlock {
  __device__ static int number() { return threadIdx.x / kThreads; }
  __device__ static int rank() { return threadIdx.x % kThreads; }
  __device__ static constexpr int size() { return kThreads; }
  __device__ static void Sync() {
    asm volatile("barrier.sync %0, %1;" ::"r"(number() + 1), "n"(kThreads)
                 : "memory");
  }
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_TEAMS_CUH_
