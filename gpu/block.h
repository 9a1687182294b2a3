// How kernels are written so that the same bodies run under CUDA and on the host.
//
// A kernel is a function of a `Block`, and a series of steps. `block.step(f)` runs f(thread) on every thread and ends
// in a barrier. Code between steps is the same for all threads, and touches no memory that a step writes. What one step
// leaves for the next is in `block.shared()`.
#pragma once

#include "lattice/ring/kernels.h"

#ifdef __CUDACC__
#define PORTCULLIS_DEVICE __device__ __forceinline__
#define PORTCULLIS_UNROLL _Pragma("unroll")
#else
#define PORTCULLIS_DEVICE inline
#define PORTCULLIS_UNROLL
#endif

namespace portcullis::gpu {

constexpr int kDegree = 2048;  // of both kp-abe sets
constexpr size_t kRowBytes = kDegree * sizeof(Word);
constexpr int kThreads = 256;
constexpr int kPerThread = kDegree / kThreads;

// A word of padding after each row of banks keeps the short strides of a transform out of each other's way.
constexpr int padded(int index) { return index + (index >> 4); }
constexpr int kSharedWords = padded(kDegree);

}  // namespace portcullis::gpu
