#ifndef BLOCKCRS_KERNELS_PRIMITIVES_SHARED_RESULTS_CUH_
#define BLOCKCRS_KERNELS_PRIMITIVES_SHARED_RESULTS_CUH_

#include <cstdint>

#include "blockcrs/context/copy.h"
#include "blockcrs/context/for_each.cuh"

// How the items of a ForEach tell one another, and the host, what they found.
namespace blockcrs::internal {

// One element of an array in the context's memory. Blocks.
template <typename T>
T Read(const Context& context, const T* element) {
  T value;
  Copy(context, Span(element, 1), Span(&value, 1));
  return value;
}

// Not a lambda, whose name nvcc 13.0 garbles in MakeOne.
template <typename T, typename Make>
struct StoreOne {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t) const { *out = make(); }

  T* out;
  Make make;
};

// A T in the context's memory, which starts as make().
template <typename T, typename Make>
Buffer<T> MakeOne(const Context& context, Make make) {
  Buffer<T> one(context, 1);
  ForEach(context, "MakeOne", 1, StoreOne<T, Make>{one.data(), make});
  return one;
}

// Computes make() where the context's memory is. Blocks.
template <typename T, typename Make>
T Fetch(const Context& context, Make make) {
  return Read(context, MakeOne<T>(context, make).data());
}

// These look before they write, so that millions of
// threads with nothing new to say do not queue at one address.
template <typename T>
BLOCKCRS_HOST_DEVICE T Peek(const T* shared) {
#ifdef __CUDA_ARCH__
  return *shared;
#else
  return __atomic_load_n(shared, __ATOMIC_RELAXED);
#endif
}

template <typename T>
BLOCKCRS_HOST_DEVICE void LowerTo(T* shared, T value) {
#ifdef __CUDA_ARCH__
  if (value < *shared) atomicMin(shared, value);
#else
  T seen = Peek(shared);
  while (value < seen &&
         !__atomic_compare_exchange_n(shared, &seen, value, true,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

template <typename T>
BLOCKCRS_HOST_DEVICE void RaiseTo(T* shared, T value) {
#ifdef __CUDA_ARCH__
  if (value > *shared) atomicMax(shared, value);
#else
  T seen = Peek(shared);
  while (value > seen &&
         !__atomic_compare_exchange_n(shared, &seen, value, true,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

BLOCKCRS_HOST_DEVICE inline void Raise(bool* flag) {
  if (Peek(flag)) return;
#ifdef __CUDA_ARCH__
  *flag = true;
#else
  __atomic_store_n(flag, true, __ATOMIC_RELAXED);
#endif
}

// The 64-bit type that atomicMin takes.
using Atomic64 = unsigned long long;  // NOLINT(google-runtime-int)

template <typename Holds>
struct NoteFirst {
  BLOCKCRS_HOST_DEVICE void operator()(int64_t i) const {
    if (holds(i)) LowerTo<Atomic64>(first, i);
  }

  Holds holds;
  Atomic64* first;
};

struct Constant {
  BLOCKCRS_HOST_DEVICE Atomic64 operator()() const { return value; }

  Atomic64 value;
};

// The first i in [0, count) with holds(i), or else `count`. Blocks.
template <typename Holds>
int64_t FindFirst(const Context& context, const char* name, int64_t count,
                  Holds holds, Nanoseconds cost = 4) {
  Buffer<Atomic64> first =
      MakeOne<Atomic64>(context, Constant{static_cast<Atomic64>(count)});
  ForEach(context, name, count, NoteFirst<Holds>{holds, first.data()}, cost);
  return static_cast<int64_t>(Read(context, first.data()));
}

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_SHARED_RESULTS_CUH_
