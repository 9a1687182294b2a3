// SHAKE256, a byte at a time.
#include <string.h>

#include "lattice/rlwe/poly.h"

#define RATE 136

// For each lane: where it goes, and how far it turns.
static const __flash uint8_t kPlaces[25] = {0,  10, 20, 5, 15, 16, 1,  11, 21, 6, 7,  17, 2,
                                            12, 22, 23, 8, 18, 3,  13, 14, 24, 9, 19, 4};
static const __flash uint8_t kTurns[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                           25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
static const __flash uint8_t kPowersOfTwo[8] = {1, 2, 4, 8, 16, 32, 64, 128};

// Leaves in `effect` what theta adds to each column of lanes.
static __attribute__((noinline)) void theta(uint8_t* effect, const uint8_t* state, uint8_t* parity) {
  for (uint8_t i = 0; i < 40; ++i, ++state) parity[8 + i] = state[0] ^ state[40] ^ state[80] ^ state[120] ^ state[160];
  memcpy(parity, parity + 40, 8);
  memcpy(parity + 48, parity + 8, 8);
  for (uint8_t x = 0; x < 5; ++x) {
    uint8_t below = parity[23];
    for (uint8_t i = 0; i < 8; ++i, ++parity) {
      *effect++ = parity[0] ^ (uint8_t)(parity[16] << 1 | below >> 7);
      below = parity[16];
    }
  }
}

// A product shifts by any number of bits in two cycles.
static __attribute__((noinline)) void turn_lane(uint8_t* out, const uint8_t* lane, const uint8_t* effect,
                                                uint8_t turn) {
  const uint8_t factor = kPowersOfTwo[turn % 8];
  uint8_t turned[8];
  uint8_t carry = 0;
#define STEP(i)                                                                \
  {                                                                            \
    const uint16_t wide = (uint16_t)((uint8_t)(lane[i] ^ effect[i]) * factor); \
    turned[i] = (uint8_t)wide | carry;                                         \
    carry = (uint8_t)(wide >> 8);                                              \
  }
  STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) turned[0] |= carry;
  uint8_t at = turn / 8;
#define PUT(i) out[at++ % 8] = turned[i];
  PUT(0) PUT(1) PUT(2) PUT(3) PUT(4) PUT(5) PUT(6) PUT(7)
}

static __attribute__((noinline)) void chi_row(uint8_t* out, const uint8_t* in) {
  for (uint8_t i = 0; i < 8; ++i, ++out, ++in) {
    const uint8_t a = in[0];
    const uint8_t b = in[8];
    const uint8_t c = in[16];
    const uint8_t d = in[24];
    const uint8_t e = in[32];
    out[0] = a ^ (~b & c);
    out[8] = b ^ (~c & d);
    out[16] = c ^ (~d & e);
    out[24] = d ^ (~e & a);
    out[32] = e ^ (~a & b);
  }
}

static void permute(uint8_t* state) {
  uint8_t moved[200];
  uint8_t effect[40];
  uint8_t constants = 1;  // the LFSR of FIPS 202
  for (uint8_t round = 0; round < 24; ++round) {
    theta(effect, state, moved);
    for (uint8_t lane = 0, column = 0; lane < 25; ++lane, column = column == 32 ? 0 : column + 8) {
      turn_lane(moved + (uint8_t)(8 * kPlaces[lane]), state + (uint8_t)(8 * lane), effect + column, kTurns[lane]);
    }
    for (uint8_t row = 0; row < 200; row += 40) chi_row(state + row, moved + row);
    for (uint8_t bit = 0; bit < 64; bit = 2 * bit + 1) {
      if (constants & 1) state[bit / 8] ^= kPowersOfTwo[bit % 8];
      constants = (uint8_t)(constants << 1 ^ (constants & 0x80 ? 0x71 : 0));
    }
  }
  rlwe_wipe(moved, sizeof moved);
  rlwe_wipe(effect, sizeof effect);
}

void rlwe_shake256(uint8_t* out, size_t out_bytes, const uint8_t* in, size_t in_bytes) {
  uint8_t state[200] = {0};
  uint8_t at = 0;
  while (in_bytes-- != 0) {
    state[at++] ^= *in++;
    if (at < RATE) continue;
    permute(state);
    at = 0;
  }
  state[at] ^= 0x1f;
  state[RATE - 1] ^= 0x80;
  for (at = RATE; out_bytes-- != 0; *out++ = state[at++]) {
    if (at < RATE) continue;
    permute(state);
    at = 0;
  }
  rlwe_wipe(state, sizeof state);
}
