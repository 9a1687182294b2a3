// The lane operations of the instruction set that this file is being compiled for, in a namespace of their own so that
// the linker cannot swap one build of a function for another. Each set provides:
//
//   kLanes, kHalfLanes   64-bit and 32-bit values in a register
//   kBatchLanes          doubles to work on at once to hide the latency of a long chain
//   reduce_once          as in modular.h
//   add_multiple         adds multiply_lazily of modular.h to a sum. It reads and gets right only the low 52 bits.
//   add_small_multiple   the same for q < 2^20 and x < 2^32
//   reduce_lazily        x * 1 in that way
//   to_limb              clears what those three leave above the 52 bits
//   add_product          adds a product of two values in [0, 2^52) to a WideSum, whose low half may go negative
//   Thresholds           counts in each lane how many of up to 63 descending values are above 0 <= x
#pragma once

#ifdef __AVX512IFMA__
#define PORTCULLIS_LANES avx512
#include "lattice/ring/lanes/avx512.h"
#elifdef __AVX2__
#define PORTCULLIS_LANES avx2
#include "lattice/ring/lanes/avx2.h"
#else
#define PORTCULLIS_LANES portable
#include "lattice/ring/lanes/portable.h"
#endif

namespace portcullis::PORTCULLIS_LANES {

inline Words multiply_lazily(Words x, Factor<Words> factor, Words q) {
  return to_limb(add_multiple(Words{}, x, factor, q));
}

}  // namespace portcullis::PORTCULLIS_LANES
