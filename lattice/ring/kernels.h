// The vector kernels behind ring.h and fourier.h, which document them. Lengths are multiples of 8.
#pragma once

#include <cstddef>

#include "lattice/ring/modular.h"

namespace portcullis {

struct Modulus {
  Word q;
  Factor<Word> one;
  Factor<Word> limb;  // 2^52 mod q
};

struct NttPlan {
  size_t n;
  Word q;
  const Word* twiddles;  // n values, then their n quotients
  Factor<Word> scale;    // 1 / n, for the inverse
};

struct RingKernels {
  void (*ntt)(const NttPlan& plan, Word* out, const Word* in);
  void (*inverse_ntt)(const NttPlan& plan, Word* out, const Word* in);
  // `addend` may be null. `a` and `b` each hold `terms` rows of `length`.
  void (*dot)(const Modulus& modulus, Word* out, const Word* addend, const Word* a, const Word* b, size_t terms,
              size_t length);
  void (*add)(Word q, Word* out, const Word* a, const Word* b, size_t length);
  void (*subtract)(Word q, Word* out, const Word* a, const Word* b, size_t length);
  void (*add_scaled)(Word q, Word* out, const Word* a, const Word* b, Factor<Word> factor, size_t length);
  void (*add_centred)(Word q, Word* out, const Word* x, size_t length);
  DoubleWord (*squared_norm)(Word q, const Word* x, size_t length);
  void (*decompose)(Word q, Word* digits, const Word* x, size_t length, size_t count, int base_bits, int skipped_bits);
  // `twiddles` holds n / 2 real parts, then the imaginary parts.
  void (*fft)(const double* twiddles, double* values, size_t n);
  void (*inverse_fft)(const double* twiddles, double* values, size_t n);
};

}  // namespace portcullis
