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

// Two polynomials are all that a small device has room for.
struct Work {
  int16_t s[RLWE_MAX_N];
  int16_t other[RLWE_MAX_N];
};

// Leaves a * s + e packed at the start of `other`, in NTT form, and overwrites s.
static const uint8_t* make_sample(size_t n, struct Work* work, const uint8_t* a_seed, const uint8_t* noise_seed) {
  rlwe_sample_uniform(n, work->other, a_seed);
  rlwe_multiply(n, work->other, work->s);
  sample_in_ntt_form(n, work->s, noise_seed, kErrorLane);
  for (size_t i = 0; i < n; ++i) work->other[i] = (int16_t)(work->other[i] + work->s[i]);
  rlwe_normalise(n, work->other);
  rlwe_pack(n, (uint8_t*)work->other, work->other, POLY_BITS);
  return (const uint8_t*)work->other;
}

void rlwe_generate(size_t n, uint8_t* public_key, uint8_t* secret_key, const uint8_t* seed) {
  uint8_t seeds[2 * RLWE_SEED_BYTES];
  struct Work work;
  uint8_t* const a_seed = public_key + RLWE_POLY_BYTES(n);
  derive(seeds, sizeof seeds, n, kKeySeeds, seed, NULL);
  memcpy(a_seed, seeds, RLWE_SEED_BYTES);
  rlwe_declassify(a_seed, RLWE_SEED_BYTES);
  sample_in_ntt_form(n, work.s, seeds + RLWE_SEED_BYTES, kSecretLane);
  rlwe_normalise(n, work.s);
  if (secret_key != NULL) rlwe_pack(n, secret_key, work.s, POLY_BITS);
  memcpy(public_key, make_sample(n, &work, a_seed, seeds + RLWE_SEED_BYTES), RLWE_POLY_BYTES(n));
  rlwe_declassify(public_key, RLWE_POLY_BYTES(n));
  rlwe_wipe(seeds, sizeof seeds);
  rlwe_wipe(&work, sizeof work);
}

int rlwe_load(struct RlwePublicKey* key, size_t n, const uint8_t* bytes) {
  int16_t b[RLWE_MAX_N];
  int16_t room = 0;
  key->n = n;
  key->bytes = bytes;
  rlwe_shake256(key->fingerprint, sizeof key->fingerprint, bytes, RLWE_PUBLIC_BYTES(n));
  rlwe_unpack(n, b, bytes, POLY_BITS);
  for (size_t i = 0; i < n; ++i) room = (int16_t)(room | (RLWE_Q - 1 - b[i]));
  return room >= 0;
}

// Leaves b * s + e + the seed's bits packed at the start of `other`.
static const uint8_t* make_payload(const struct RlwePublicKey* key, struct Work* work, const uint8_t* seed,
                                   const uint8_t* coins) {
  const size_t n = key->n;
  int16_t* const payload = work->other;
  rlwe_unpack(n, payload, key->bytes, POLY_BITS);
  rlwe_multiply(n, payload, work->s);
  rlwe_inverse_ntt(n, payload);
  rlwe_add_noise(n, payload, coins, kPayloadLane);
  for (size_t i = 0; i < n; i += 8) {
    uint8_t bits = seed[i / 8 % RLWE_SEED_BYTES];
    for (uint8_t j = 0; j < 8; ++j, bits >>= 1) payload[i + j] = (int16_t)(payload[i + j] + (-(bits & 1) & RLWE_Q / 2));
  }
  rlwe_normalise(n, payload);
  // round(8 x / q), where 43687 is 2^29 / q.
  for (size_t i = 0; i < n; ++i)
    payload[i] = (uint8_t)((uint8_t)((uint32_t)(uint16_t)payload[i] * 43687U >> 24) + 2) >> 2 & 7;
  rlwe_pack(n, (uint8_t*)payload, payload, PAYLOAD_BITS);
  return (const uint8_t*)payload;
}

// Copies the part to its place in `capsule`, or else returns how it differs from its place in `expected`.
static uint8_t place(uint8_t* capsule, const uint8_t* expected, size_t offset, const uint8_t* part, size_t bytes) {
  uint8_t difference = 0;
  if (capsule != NULL) memcpy(capsule + offset, part, bytes);
  for (size_t i = 0; expected != NULL && i < bytes; ++i) difference |= expected[offset + i] ^ part[i];
  return difference;
}

static uint8_t encrypt(uint8_t* capsule, const uint8_t* expected, uint8_t* shared_key, const struct RlwePublicKey* key,
                       const uint8_t* seed, struct Work* work) {
  const size_t n = key->n;
  const size_t poly_bytes = RLWE_POLY_BYTES(n);
  uint8_t coins_and_key[2 * RLWE_SEED_BYTES];
  derive(coins_and_key, sizeof coins_and_key, n, kCoinsAndKey, key->fingerprint, seed);
  sample_in_ntt_form(n, work->s, coins_and_key, kSecretLane);
  uint8_t difference = place(capsule, expected, poly_bytes, make_payload(key, work, seed, coins_and_key),
                             RLWE_CAPSULE_BYTES(n) - poly_bytes);
  difference |= place(capsule, expected, 0, make_sample(n, work, key->bytes + poly_bytes, coins_and_key), poly_bytes);
  memcpy(shared_key, coins_and_key + RLWE_SEED_BYTES, RLWE_SEED_BYTES);
  rlwe_wipe(coins_and_key, sizeof coins_and_key);
  rlwe_wipe(work, sizeof *work);
  return difference;
}

// A bit is 1 if its copies are on average within q / 4 of q / 2.
static void decrypt(size_t n, uint8_t* seed, const uint8_t* capsule, const uint8_t* secret_key, struct Work* work) {
  int16_t* const mask = work->s;
  int16_t* const other = work->other;
  rlwe_unpack(n, mask, capsule, POLY_BITS);
  rlwe_unpack(n, other, secret_key, POLY_BITS);
  rlwe_multiply(n, mask, other);
  rlwe_inverse_ntt(n, mask);
  rlwe_unpack(n, other, capsule + RLWE_POLY_BYTES(n), PAYLOAD_BITS);
  // round(x q / 8)
  for (size_t i = 0; i < n; ++i) mask[i] = (int16_t)(mask[i] - other[i] * (RLWE_Q / 8) - (other[i] >> 2));
  rlwe_normalise(n, mask);

  for (size_t bit = 0; bit < SEED_BITS; ++bit) {
    int16_t excess = 0;
    for (size_t i = bit; i < n; i += SEED_BITS) {
      const int16_t offset = (int16_t)(mask[i] - RLWE_Q / 2);
      excess = (int16_t)(excess + ((offset ^ offset >> 15) - (offset >> 15)) - RLWE_Q / 4);
    }
    seed[bit / 8] = (uint8_t)(seed[bit / 8] >> 1 | ((uint16_t)excess >> 8 & 0x80));
  }
}

void rlwe_encapsulate(uint8_t* capsule, uint8_t* shared_key, const struct RlwePublicKey* key, const uint8_t* seed) {
  struct Work work;
  encrypt(capsule, NULL, shared_key, key, seed, &work);
}

int rlwe_decapsulate(uint8_t* shared_key, const uint8_t* capsule, const struct RlwePublicKey* key,
                     const uint8_t* secret_key) {
  uint8_t seed[RLWE_SEED_BYTES] = {0};
  struct Work work;
  decrypt(key->n, seed, capsule, secret_key, &work);
  // Volatile, so that the compiler cannot turn the mask back into a branch.
  const volatile uint8_t keep = (uint8_t)((encrypt(NULL, capsule, shared_key, key, seed, &work) - 1U) >> 8);
  for (size_t i = 0; i < RLWE_SEED_BYTES; ++i) shared_key[i] &= keep;
  rlwe_wipe(seed, sizeof seed);
  return keep & 1;
}
