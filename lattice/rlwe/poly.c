#include "lattice/rlwe/poly.h"

#include <string.h>

// Random bytes are drawn this many at a time.
#define DRAW_BYTES (RLWE_MAX_N > 512 ? 1024 : 128)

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

// Shifts by constants, since an 8-bit processor shifts one place at a time.
static void pack_14_bits(size_t n, uint8_t* out, const int16_t* poly) {
  for (const int16_t* end = poly + n; poly != end; poly += 4, out += 7) {
    const uint16_t a = (uint16_t)poly[0] | (uint16_t)((uint16_t)poly[1] << 14);
    const uint16_t b = (uint16_t)poly[1] >> 2 | (uint16_t)((uint16_t)poly[2] << 12);
    const uint16_t c = (uint16_t)poly[2] >> 4 | (uint16_t)((uint16_t)poly[3] << 10);
    out[6] = (uint8_t)((uint16_t)poly[3] >> 6);
    out[0] = (uint8_t)a, out[1] = (uint8_t)(a >> 8);
    out[2] = (uint8_t)b, out[3] = (uint8_t)(b >> 8);
    out[4] = (uint8_t)c, out[5] = (uint8_t)(c >> 8);
  }
}

static uint16_t word_at(const uint8_t* bytes) { return (uint16_t)(bytes[0] | (unsigned)bytes[1] << 8); }

static void unpack_14_bits(size_t n, int16_t* poly, const uint8_t* in) {
  for (const int16_t* end = poly + n; poly != end; poly += 4, in += 7) {
    poly[0] = (int16_t)(word_at(in) & 0x3fff);
    poly[1] = (int16_t)((word_at(in + 2) << 2 | in[1] >> 6) & 0x3fff);
    poly[2] = (int16_t)((word_at(in + 4) << 4 | in[3] >> 4) & 0x3fff);
    poly[3] = (int16_t)(word_at(in + 5) >> 2);
  }
}

void rlwe_pack(size_t n, uint8_t* out, const int16_t* poly, uint8_t bits) {
  if (bits == 14) {
    pack_14_bits(n, out, poly);
    return;
  }
  uint16_t pending = 0;
  uint8_t filled = 0;
  for (size_t i = 0; i < n; ++i) {
    pending |= (uint16_t)((uint16_t)poly[i] << filled);
    filled += bits;
    if (filled < 8) continue;
    *out++ = (uint8_t)pending;
    pending >>= 8;
    filled -= 8;
  }
}

void rlwe_unpack(size_t n, int16_t* poly, const uint8_t* in, uint8_t bits) {
  if (bits == 14) {
    unpack_14_bits(n, poly, in);
    return;
  }
  const uint8_t mask = (uint8_t)((1U << bits) - 1);
  uint16_t pending = 0;
  uint8_t filled = 0;
  for (size_t i = 0; i < n; ++i) {
    if (filled < bits) {
      pending |= (uint16_t)((unsigned)*in++ << filled);
      filled += 8;
    }
    poly[i] = (int16_t)(pending & mask);
    pending >>= bits;
    filled -= bits;
  }
}

void rlwe_wipe(void* memory, size_t bytes) {
  // The compiler cannot tell what a volatile pointer calls, so it keeps the stores.
  static void* (*const volatile kSet)(void*, int, size_t) = memset;
  kSet(memory, 0, bytes);
}
