#include "lattice/rlwe/arithmetic.h"

#define Q_INVERSE 53249U  // mod 2^16

static int16_t high_half(int16_t a, int16_t b) { return (int16_t)((int32_t)a * b >> 16); }

// a * b / 2^16 mod q, in (-q, q) if |b| < q.
static int16_t montgomery(int16_t a, int16_t b) {
  const uint16_t factor = (uint16_t)((uint16_t)b * Q_INVERSE);
  return (int16_t)(high_half(a, b) - high_half((int16_t)(uint16_t)((unsigned)(uint16_t)a * factor), RLWE_Q));
}

// From any value to within 0.51 q of zero.
static int16_t reduce(int16_t a) { return (int16_t)(a - (int32_t)((high_half(a, 5461) + 512) >> 10) * RLWE_Q); }

// Short blocks get loops of a fixed length, which a compiler can vectorise across blocks.
#define RUN_LAYER(layer, blocks, poly, gap) \
  ((gap) == 1   ? layer(blocks, poly, 1)    \
   : (gap) == 2 ? layer(blocks, poly, 2)    \
   : (gap) == 4 ? layer(blocks, poly, 4)    \
                : layer(blocks, poly, gap))

// Values stay below 1.3 q.
static inline void forward_layer(size_t blocks, int16_t* poly, size_t gap) {
  for (size_t block = 0; block < blocks; ++block) {
    const int16_t twiddle = kRlweTwiddles[blocks + block];
    int16_t* restrict x = poly + 2 * gap * block;
    int16_t* restrict y = x + gap;
    for (size_t i = 0; i < gap; ++i) {
      const int16_t kept = reduce(x[i]);
      const int16_t turned = montgomery(y[i], twiddle);
      x[i] = (int16_t)(kept + turned);
      y[i] = (int16_t)(kept - turned);
    }
  }
}

// The inverse of a layer's twiddle is minus the one at the mirrored place.
static inline void inverse_layer(size_t blocks, int16_t* poly, size_t gap) {
  for (size_t block = 0; block < blocks; ++block) {
    const int16_t twiddle = kRlweTwiddles[2 * blocks - 1 - block];
    int16_t* restrict x = poly + 2 * gap * block;
    int16_t* restrict y = x + gap;
    for (size_t i = 0; i < gap; ++i) {
      const int16_t difference = (int16_t)(y[i] - x[i]);
      x[i] = reduce((int16_t)(x[i] + y[i]));
      y[i] = montgomery(difference, twiddle);
    }
  }
}

void rlwe_ntt(size_t n, int16_t* poly) {
  for (size_t blocks = 1, gap = n / 2; gap > 0; blocks *= 2, gap /= 2) RUN_LAYER(forward_layer, blocks, poly, gap);
}

void rlwe_inverse_ntt(size_t n, int16_t* poly) {
  for (size_t blocks = n / 2, gap = 1; blocks > 0; blocks /= 2, gap *= 2) RUN_LAYER(inverse_layer, blocks, poly, gap);
  const int16_t scale = n == 512 ? -4779 : 3755;  // 2^32 / n
  for (size_t i = 0; i < n; ++i) poly[i] = montgomery(poly[i], scale);
}

void rlwe_multiply(size_t n, int16_t* poly, const int16_t* other) {
  for (size_t i = 0; i < n; ++i) poly[i] = montgomery(poly[i], other[i]);
}

void rlwe_normalise(size_t n, int16_t* poly) {
  for (size_t i = 0; i < n; ++i) {
    const int16_t value = reduce(poly[i]);
    poly[i] = (int16_t)(value + (RLWE_Q & value >> 15));
  }
}
