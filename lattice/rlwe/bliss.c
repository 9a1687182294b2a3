// The public key is -(2g + 1) / 2f in NTT form. With it, u = 2 (key * y1 mod q) + y2 mod 2q.
#include "lattice/rlwe/bliss.h"

#include <string.h>

#include "lattice/rlwe/bliss_sampler.h"
#include "lattice/rlwe/poly.h"

#define N BLISS_N
#define DROPPED_BITS 10
#define P 24  // 2q / 2^10
#define LARGEST 2100
#define SQUARED_NORM (12872UL * 12872UL)
#define Z1_OFFSET 8192
#define Z1_AT (2 * BLISS_KAPPA)
#define Z2_AT (Z1_AT + RLWE_POLY_BYTES(N))

static int16_t mod_2q(int16_t x) {
  if (x < 0) return (int16_t)(x + 2 * RLWE_Q);
  return (int16_t)(x >= 2 * RLWE_Q ? x - 2 * RLWE_Q : x);
}

static int8_t mod_p(int8_t x) {
  if (x < 0) return (int8_t)(x + P);
  return (int8_t)(x >= P ? x - P : x);
}

static int8_t drop_bits(int16_t x) { return mod_p((int8_t)((x + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS)); }

// Replaces x by key * x, in [0, q).
static void multiply_by_key(int16_t* x, int16_t* room, const uint8_t* public_key) {
  rlwe_unpack(N, room, public_key, 14);
  rlwe_ntt(N, x);
  rlwe_multiply(N, x, room);
  rlwe_inverse_ntt(N, x);
  rlwe_normalise(N, x);
}

// The first distinct places that the hash gives. `room` has N / 8 * 5 + 32 bytes, and starts with the packed roundings.
// Returns 0 if the hash runs out, which has a chance below 2^-128.
static uint8_t challenge(uint16_t* places, uint8_t* room, const uint8_t* digest) {
  uint16_t candidates[68];
  memcpy(room + N / 8 * 5, digest, RLWE_SEED_BYTES);
  rlwe_shake256((uint8_t*)candidates, sizeof candidates, room, N / 8 * 5 + RLWE_SEED_BYTES);
  uint8_t count = 0;
  for (uint8_t i = 0; i < 68 && count < BLISS_KAPPA; ++i) {
    uint8_t earlier = 0;
    places[count] = candidates[i] % N;
    while (places[earlier] != places[count]) ++earlier;
    if (earlier == count) ++count;
  }
  return count == BLISS_KAPPA;
}

// A stretch at a time, to keep the stack small.
static void pack_roundings(uint8_t* out, const int16_t* u) {
  for (uint16_t first = 0; first < N; first += 8, out += 5) {
    int16_t rounded[8];
    for (uint8_t i = 0; i < 8; ++i) rounded[i] = (uint8_t)drop_bits(u[first + i]);
    rlwe_pack(8, out, rounded, 5);
  }
}

// Adds s * c to z, or takes it away, and adds its squared norm and its product with the new z to the sums. s is f, or
// else 2g + 1.
static void add_secret(int16_t* z, const uint8_t* packed, uint8_t is_g, const uint16_t* places, uint8_t subtract,
                       int32_t* sums) {
  int8_t product[N] = {0};
  for (uint16_t i = 0; i < N; ++i) {
    int8_t s = (int8_t)((packed[i / 4] >> (uint8_t)(i % 4 * 2) & 3) - 1);
    if (is_g) s = (int8_t)(2 * s + (i == 0));
    for (uint8_t k = 0; s != 0 && k < BLISS_KAPPA; ++k) {
      const uint16_t at = i + places[k];
      product[at % N] = (int8_t)(product[at % N] + (at < N ? s : -s));
    }
  }
  for (uint16_t i = 0; i < N; ++i) {
    z[i] = (int16_t)(subtract ? z[i] - product[i] : z[i] + product[i]);
    sums[0] += product[i] * product[i];
    sums[1] += (int32_t)z[i] * product[i];
  }
  rlwe_wipe(product, sizeof product);
}

static uint8_t is_short(const int16_t* z1, const int16_t* z2_compressed) {
  uint32_t norm = 0;
  for (uint16_t i = 0; i < N; ++i) {
    const int16_t z2 = (int16_t)(z2_compressed[i] * (1 << DROPPED_BITS));
    if (z1[i] < -LARGEST || z1[i] > LARGEST || z2 < -LARGEST || z2 > LARGEST) return 0;
    norm += (uint32_t)((int32_t)z1[i] * z1[i] + (int32_t)z2 * z2);
    if (norm > SQUARED_NORM) return 0;
  }
  return 1;
}

struct Attempt {
  int16_t z1[N];
  int16_t z2[N];
  int16_t u[N];
  uint16_t places[BLISS_KAPPA];
  struct BlissRandom random;
};

// `room` is the signature's own memory.
static uint8_t attempt(struct Attempt* a, uint8_t* room, const uint8_t* digest, const uint8_t* public_key,
                       const uint8_t* secret_key) {
  for (uint16_t i = 0; i < N; ++i) a->u[i] = a->z1[i] = bliss_gaussian(&a->random);
  multiply_by_key(a->u, a->z2, public_key);
  for (uint16_t i = 0; i < N; ++i) {
    a->z2[i] = bliss_gaussian(&a->random);
    a->u[i] = mod_2q((int16_t)(2 * a->u[i] + a->z2[i]));
  }
  pack_roundings(room, a->u);
  if (!challenge(a->places, room, digest)) return 0;

  int32_t sums[2] = {0, 0};
  const uint8_t subtract = bliss_bit(&a->random);
  add_secret(a->z1, secret_key, 0, a->places, subtract, sums);
  add_secret(a->z2, secret_key + N / 4, 1, a->places, subtract, sums);
  // This is what makes z independent of the key. Key generation keeps the first sum below sigma^2.
  if (!bliss_chance_exp(&a->random, (uint32_t)(BLISS_VARIANCE - sums[0])) ||
      !bliss_chance_sech(&a->random, (uint32_t)(sums[1] < 0 ? -sums[1] : sums[1]))) {
    return 0;
  }
  for (uint16_t i = 0; i < N; ++i) {
    const int8_t difference = (int8_t)(drop_bits(a->u[i]) - drop_bits(mod_2q((int16_t)(a->u[i] - a->z2[i]))));
    a->z2[i] = (int16_t)(mod_p((int8_t)(difference + P / 2)) - P / 2);
  }
  return is_short(a->z1, a->z2);
}

void bliss_sign(uint8_t* signature, const uint8_t* digest, const uint8_t* public_key, const uint8_t* secret_key,
                const uint8_t* seed) {
  struct Attempt a;
  memset(&a.random, 0, sizeof a.random);
  // With the digest and the key in it, a seed that repeats does not give the key away.
  memcpy(signature, seed, RLWE_SEED_BYTES);
  memcpy(signature + RLWE_SEED_BYTES, digest, RLWE_SEED_BYTES);
  memcpy(signature + 2 * RLWE_SEED_BYTES, secret_key, 64);
  rlwe_shake256(a.random.seed, sizeof a.random.seed, signature, 2 * RLWE_SEED_BYTES + 64);
  while (!attempt(&a, signature, digest, public_key, secret_key)) continue;
  for (uint16_t i = 0; i < N; ++i) {
    a.z1[i] += Z1_OFFSET;
    a.z2[i] += 4;
  }
  memcpy(signature, a.places, sizeof a.places);
  rlwe_pack(N, signature + Z1_AT, a.z1, 14);
  rlwe_pack(N, signature + Z2_AT, a.z2, 3);
  rlwe_wipe(&a, sizeof a);
}

int bliss_verify(const uint8_t* signature, const uint8_t* digest, const uint8_t* public_key) {
  int16_t u[N];
  int16_t z2[N];
  int16_t room[N];
  uint16_t places[BLISS_KAPPA];
  rlwe_unpack(N, u, signature + Z1_AT, 14);
  rlwe_unpack(N, z2, signature + Z2_AT, 3);
  for (uint16_t i = 0; i < N; ++i) {
    u[i] -= Z1_OFFSET;
    z2[i] -= 4;
  }
  if (!is_short(u, z2)) return 0;
  multiply_by_key(u, room, public_key);
  for (uint16_t i = 0; i < N; ++i) u[i] *= 2;
  memcpy(places, signature, sizeof places);
  for (uint8_t k = 0; k < BLISS_KAPPA; ++k) u[places[k] % N] = mod_2q((int16_t)(u[places[k] % N] - RLWE_Q));
  for (uint16_t i = 0; i < N; ++i) u[i] = (int16_t)mod_p((int8_t)(drop_bits(u[i]) + z2[i]));
  rlwe_pack(N, (uint8_t*)room, u, 5);
  return challenge(places, (uint8_t*)room, digest) && memcmp(places, signature, sizeof places) == 0;
}
