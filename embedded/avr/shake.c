// SHAKE256, a byte at a time.
#include <string.h>

#include "lattice/rlwe/poly.h"

#define RATE 136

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

// Adds theta's effect, then applies rho and pi. It is in keccak.S.
void keccak_turn_lanes(uint8_t* out, const uint8_t* state, const uint8_t* effect);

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
    keccak_turn_lanes(moved, state, effect);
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
