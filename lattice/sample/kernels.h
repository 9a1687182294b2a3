// The vector kernels behind gaussian.h and noise.h, which document them. Those with no `random` argument find uniform
// bits in their output array and replace them. Lengths are multiples of 64.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lattice/ring/modular.h"

namespace portcullis {

// The width of randomised rounding. It is past the smoothing width of the integers: the mass of a Gaussian this wide
// on any shift of them is the same to within 2^-54.
constexpr double kRoundingWidth = 1.4;

struct Radix {
  Word q;
  double inverse_q;
  size_t digits;
  int first_bits;  // of the lowest digit
  int other_bits;
};

constexpr size_t kTableSize = 64;

struct NoiseTable {
  const int32_t*
      tails;  // entry j is 2^31 times the chance of a magnitude above j; at least one 0 pads it to kTableSize
  size_t entries;
  int radix;
  size_t levels;
};

struct SampleKernels {
  void (*normal)(double* first, double* second, size_t length);
  void (*correlate)(double* values, const double* root, size_t rows, size_t n);
  void (*round)(Word* out, const double* centres, double scale, size_t length);
  void (*digits)(const Radix& radix, Word* out, const Word* target, size_t length);
  void (*table_noise)(const NoiseTable& table, Word* out, const uint8_t* random, size_t length);
  void (*binomial_noise)(Word* out, const uint8_t* random, size_t length);
};

}  // namespace portcullis
