#include "lattice/rlwe/poly.h"

#include <string.h>

#include "lattice/rlwe/twiddles.h"

#define Q_INVERSE 53249U  // mod 2^16
#define TWO_TO_32 10952   // mod q

// Random bytes are drawn this many at a time.
#define DRAW_BYTES (RLWE_MAX_N > 512 ? 1024 : 64)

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
    const int16_t twiddle = kTwiddles[blocks + block];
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
    const int16_t twiddle = kTwiddles[2 * blocks - 1 - block];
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
  for (size_t i = 0; i < n; ++i) poly[i] = reduce(poly[i]);
}

void rlwe_inverse_ntt(size_t n, int16_t* poly) {
  for (size_t blocks = n / 2, gap = 1; blocks > 0; blocks /= 2, gap *= 2) RUN_LAYER(inverse_layer, blocks, poly, gap);
  const int16_t scale = n == 512 ? 128 : 64;  // 2^16 / n
  for (size_t i = 0; i < n; ++i) poly[i] = montgomery(poly[i], scale);
}

void rlwe_multiply(size_t n, int16_t* poly, const int16_t* other) {
  for (size_t i = 0; i < n; ++i) poly[i] = montgomery(montgomery(poly[i], other[i]), TWO_TO_32);
}

void rlwe_normalise(size_t n, int16_t* poly) {
  for (size_t i = 0; i < n; ++i) {
    const int16_t value = reduce(poly[i]);
    poly[i] = (int16_t)(value + (RLWE_Q & value >> 15));
  }
}

void rlwe_sample_uniform(size_t n, int16_t* poly, const uint8_t* seed) {
  uint8_t bytes[DRAW_BYTES];
  size_t filled = 0;
  for (uint16_t block = 0; filled < n; block += DRAW_BYTES / 16) {
    rlwe_expand(bytes, sizeof bytes, seed, 0, block);
    for (size_t i = 0; i < sizeof bytes && filled < n; i += 2) {
      const uint16_t candidate = (uint16_t)(bytes[i] | (unsigned)bytes[i + 1] << 8);
      poly[filled] = (int16_t)candidate;
      filled += candidate < 5U * RLWE_Q;
    }
  }
  // Any 5 q consecutive values are uniform mod q. These are the ones that fit a signed word.
  for (size_t i = 0; i < n; ++i) poly[i] = (int16_t)(uint16_t)((uint16_t)poly[i] - 2U * RLWE_Q - RLWE_Q / 2);
  rlwe_normalise(n, poly);
}

static uint8_t count_ones(uint8_t bits) {
  bits = (uint8_t)(bits - (bits >> 1 & 0x55));
  bits = (uint8_t)((bits & 0x33) + (bits >> 2 & 0x33));
  return (uint8_t)((bits + (bits >> 4)) & 0x0f);
}

void rlwe_add_noise(size_t n, int16_t* poly, const uint8_t* seed, uint8_t lane) {
  uint8_t bytes[DRAW_BYTES];
  for (size_t first = 0; first < n; first += DRAW_BYTES / 2) {
    rlwe_expand(bytes, sizeof bytes, seed, lane, (uint16_t)(first / 8));
    for (size_t i = 0; i < DRAW_BYTES / 2; ++i) {
      poly[first + i] = (int16_t)(poly[first + i] + count_ones(bytes[2 * i]) - count_ones(bytes[2 * i + 1]));
    }
  }
  rlwe_wipe(bytes, sizeof bytes);
}

void rlwe_pack(size_t n, uint8_t* out, const int16_t* poly, uint8_t bits) {
  uint32_t pending = 0;
  uint8_t filled = 0;
  for (size_t i = 0; i < n; ++i) {
    pending |= (uint32_t)poly[i] << filled;
    filled += bits;
    if (filled < 16) continue;
    *out++ = (uint8_t)pending;
    *out++ = (uint8_t)(pending >> 8);
    pending >>= 16;
    filled -= 16;
  }
}

void rlwe_unpack(size_t n, int16_t* poly, const uint8_t* in, uint8_t bits) {
  uint32_t pending = 0;
  uint8_t filled = 0;
  for (size_t i = 0; i < n; ++i) {
    if (filled < bits) {
      pending |= (in[0] | (uint32_t)in[1] << 8) << filled;
      in += 2;
      filled += 16;
    }
    poly[i] = (int16_t)(pending & ((1U << bits) - 1));
    pending >>= bits;
    filled -= bits;
  }
}

void rlwe_wipe(void* memory, size_t bytes) {
  // The compiler cannot tell what a volatile pointer calls, so it keeps the stores.
  static void* (*const volatile kSet)(void*, int, size_t) = memset;
  kSet(memory, 0, bytes);
}
