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

// One of a thread block's two teams. Each has a barrier of its own, and one at
// which it waits for the other's word.
template <int kThreads>
struct HalfOfBlock {
  __device__ static int number() { return threadIdx.x / kThreads; }
  __device__ static int rank() { return threadIdx.x % kThreads; }
  __device__ static constexpr int size() { return kThreads; }
  __device__ static void Sync() {
    asm volatile("barrier.sync %0, %1;" ::"r"(1 + number()), "n"(kThreads)
                 : "memory");
  }
  // A Sync that also waits for the other's next PassTurn, and for all that it
  // wrote before that.
  __device__ static void AwaitTurn() {
    asm volatile("barrier.sync %0, %1;" ::"r"(3 + number()), "n"(2 * kThreads)
                 : "memory");
  }
  __device__ static void PassTurn() {
    asm volatile("barrier.arrive %0, %1;" ::"r"(4 - number()), "n"(2 * kThreads)
                 : "memory");
  }
};

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_TEAMS_CUH_
