// The lane operations of the instruction set that this file is being compiled for, in a namespace of their own so that
// the linker cannot swap one build of a function for another. Each set provides:
//
//   kLanes, kHalfLanes   64-bit and 32-bit values in a register
//   kBatchLanes          doubles to work on at once to hide the latency of a long chain
//   multiply_lazily, reduce_once   as in modular.h
//   add_product          adds a product of two values in [0, 2^52) to a WideSum, whose low half may go negative
//   count_if_below       adds 1 in each lane where 0 <= x < bound
#pragma once

#if defined(__AVX512IFMA__)
#define PORTCULLIS_LANES avx512
#include "lattice/ring/lanes/avx512.h"
#elif defined(__AVX2__)
#define PORTCULLIS_LANES avx2
#include "lattice/ring/lanes/avx2.h"
#else
#define PORTCULLIS_LANES portable
#include "lattice/ring/lanes/portable.h"
#endif
