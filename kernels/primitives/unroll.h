#ifndef BLOCKCRS_KERNELS_PRIMITIVES_UNROLL_H_
#define BLOCKCRS_KERNELS_PRIMITIVES_UNROLL_H_

// For loops of a turn or two, which nvcc would slow down by unrolling.
#ifdef __CUDA_ARCH__
#define BLOCKCRS_KEEP_ROLLED _Pragma("unroll 1")
#else
#define BLOCKCRS_KEEP_ROLLED
#endif

// For loops whose arrays stay in registers only if it unrolls them.
#ifdef __CUDA_ARCH__
#define BLOCKCRS_UNROLL _Pragma("unroll")
#else
#define BLOCKCRS_UNROLL
#endif

// For loops that are mostly short, but whose long ones a whole team waits for.
#ifdef __CUDA_ARCH__
#define BLOCKCRS_PRAGMA(words) _Pragma(#words)
#define BLOCKCRS_UNROLL_BY(turns) BLOCKCRS_PRAGMA(unroll turns)
#else
#define BLOCKCRS_UNROLL_BY(turns)
#endif

#endif  // BLOCKCRS_KERNELS_PRIMITIVES_UNROLL_H_
