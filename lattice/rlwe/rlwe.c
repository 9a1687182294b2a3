#include "lattice/rlwe/rlwe.h"

#include <string.h>

#include "lattice/rlwe/poly.h"

#define SEED_BITS 256
#define POLY_BITS 14
#define PAYLOAD_BITS 3

enum Purpose { kKeySeeds = 1, kCoinsAndKey };
enum Lane { kSecretLane, kErrorLane, kPayloadLane };

// Every derivation starts with the ring degree and its purpose, and the lengths of its inputs follow from those.
static void derive(uint8_t* out, size_t out_bytes, size_t n, enum Purpose purpose, const uint8_t* first,
                   const uint8_t* second) {
  uint8_t in[2 + 2 * RLWE_SEED_BYTES] = {(uint8_t)(n >> 8), (uint8_t)purpose};
  memcpy(in + 2, first, RLWE_SEED_BYTES);
  if (second != NULL) memcpy(in + 2 + RLWE_SEED_BYTES, second, RLWE_SEED_BYTES);
  rlwe_shake256(out, out_bytes, in, second != NULL ? sizeof in : sizeof in - RLWE_SEED_BYTES);
  rlwe_wipe(in, sizeof in);
}

static void sample_in_ntt_form(size_t n, int16_t* poly, const uint8_t* seed, enum Lane lane) {
  memset(poly, 0, n * sizeof *poly);
  rlwe_add_noise(n, poly, seed, (uint8_t)lane);
  rlwe_ntt(n, poly);
}

// Writes a * s + e and leaves s, both in NTT form.
static void write_sample(size_t n, uint8_t* out, int16_t* s, int16_t* work, const uint8_t* a_seed,
                         const uint8_t* noise_seed) {
  int16_t error[RLWE_MAX_N];
  sample_in_ntt_form(n, s, noise_seed, kSecretLane);
  sample_in_ntt_form(n, error, noise_seed, kErrorLane);
  rlwe_sample_uniform(n, work, a_seed);
  rlwe_multiply(n, work, s);
  for (size_t i = 0; i < n; ++i) work[i] = (int16_t)(work[i] + error[i]);
  rlwe_normalise(n, work);
  rlwe_pack(n, out, work, POLY_BITS);
  rlwe_wipe(error, sizeof error);
}

void rlwe_generate(size_t n, uint8_t* public_key, uint8_t* secret_key, const uint8_t* seed) {
  uint8_t seeds[2 * RLWE_SEED_BYTES];
  int16_t polys[2][RLWE_MAX_N];
  derive(seeds, sizeof seeds, n, kKeySeeds, seed, NULL);
  memcpy(public_key + RLWE_POLY_BYTES(n), seeds, RLWE_SEED_BYTES);
  rlwe_declassify(public_key + RLWE_POLY_BYTES(n), RLWE_SEED_BYTES);
  write_sample(n, public_key, polys[0], polys[1], public_key + RLWE_POLY_BYTES(n), seeds + RLWE_SEED_BYTES);
  rlwe_normalise(n, polys[0]);
  rlwe_pack(n, secret_key, polys[0], POLY_BITS);
  rlwe_wipe(seeds, sizeof seeds);
  rlwe_wipe(polys, sizeof polys);
}

static void encrypt(size_t n, uint8_t* capsule, uint8_t* shared_key, const uint8_t* public_key, const uint8_t* seed) {
  uint8_t fingerprint[RLWE_SEED_BYTES];
  uint8_t coins_and_key[2 * RLWE_SEED_BYTES];
  int16_t polys[2][RLWE_MAX_N];
  int16_t* const s = polys[0];
  int16_t* const payload = polys[1];
  rlwe_shake256(fingerprint, sizeof fingerprint, public_key, RLWE_PUBLIC_BYTES(n));
  derive(coins_and_key, sizeof coins_and_key, n, kCoinsAndKey, fingerprint, seed);
  write_sample(n, capsule, s, payload, public_key + RLWE_POLY_BYTES(n), coins_and_key);

  rlwe_unpack(n, payload, public_key, POLY_BITS);
  rlwe_multiply(n, payload, s);
  rlwe_inverse_ntt(n, payload);
  rlwe_add_noise(n, payload, coins_and_key, kPayloadLane);
  for (size_t i = 0; i < n; ++i) {
    payload[i] = (int16_t)(payload[i] + (seed[i % SEED_BITS / 8] >> i % 8 & 1) * (RLWE_Q / 2));
  }
  rlwe_normalise(n, payload);
  // round(8 x / q), where 43687 is 2^29 / q.
  for (size_t i = 0; i < n; ++i) payload[i] = (int16_t)(((uint32_t)payload[i] * 43687 + (1UL << 25)) >> 26 & 7);
  rlwe_pack(n, capsule + RLWE_POLY_BYTES(n), payload, PAYLOAD_BITS);

  memcpy(shared_key, coins_and_key + RLWE_SEED_BYTES, RLWE_SEED_BYTES);
  rlwe_wipe(coins_and_key, sizeof coins_and_key);
  rlwe_wipe(polys, sizeof polys);
}

// A bit is 1 if its copies are on average within q / 4 of q / 2.
static void decrypt(size_t n, uint8_t* seed, const uint8_t* capsule, const uint8_t* secret_key) {
  int16_t polys[2][RLWE_MAX_N];
  int16_t* const mask = polys[0];
  int16_t* const other = polys[1];
  rlwe_unpack(n, mask, capsule, POLY_BITS);
  rlwe_unpack(n, other, secret_key, POLY_BITS);
  rlwe_multiply(n, mask, other);
  rlwe_inverse_ntt(n, mask);
  rlwe_unpack(n, other, capsule + RLWE_POLY_BYTES(n), PAYLOAD_BITS);
  for (size_t i = 0; i < n; ++i) mask[i] = (int16_t)(mask[i] - (((int32_t)other[i] * RLWE_Q + 4) >> 3));
  rlwe_normalise(n, mask);

  memset(seed, 0, RLWE_SEED_BYTES);
  for (size_t bit = 0; bit < SEED_BITS; ++bit) {
    int16_t excess = 0;
    for (size_t i = bit; i < n; i += SEED_BITS) {
      const int16_t offset = (int16_t)(mask[i] - RLWE_Q / 2);
      excess = (int16_t)(excess + ((offset ^ offset >> 15) - (offset >> 15)) - RLWE_Q / 4);
    }
    seed[bit / 8] |= (uint8_t)((uint16_t)excess >> 15 << bit % 8);
  }
  rlwe_wipe(polys, sizeof polys);
}

static int is_canonical(size_t n, const uint8_t* public_key) {
  int16_t b[RLWE_MAX_N];
  int16_t room = 0;
  rlwe_unpack(n, b, public_key, POLY_BITS);
  for (size_t i = 0; i < n; ++i) room = (int16_t)(room | (RLWE_Q - 1 - b[i]));
  return room >= 0;
}

int rlwe_encapsulate(size_t n, uint8_t* capsule, uint8_t* shared_key, const uint8_t* public_key, const uint8_t* seed) {
  if (!is_canonical(n, public_key)) return 0;
  encrypt(n, capsule, shared_key, public_key, seed);
  return 1;
}

int rlwe_decapsulate(size_t n, uint8_t* shared_key, const uint8_t* capsule, const uint8_t* public_key,
                     const uint8_t* secret_key) {
  uint8_t seed[RLWE_SEED_BYTES];
  uint8_t expected[RLWE_CAPSULE_BYTES(RLWE_MAX_N)];
  decrypt(n, seed, capsule, secret_key);
  encrypt(n, expected, shared_key, public_key, seed);
  uint8_t difference = 0;
  for (size_t i = 0; i < RLWE_CAPSULE_BYTES(n); ++i) difference |= expected[i] ^ capsule[i];
  // Volatile, so that the compiler cannot turn the mask back into a branch.
  const volatile uint8_t keep = (uint8_t)((difference - 1U) >> 8);
  for (size_t i = 0; i < RLWE_SEED_BYTES; ++i) shared_key[i] &= keep;
  rlwe_wipe(seed, sizeof seed);
  rlwe_wipe(expected, sizeof expected);
  return keep & 1;
}
