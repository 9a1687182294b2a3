// BLISS's random choices. They read only as many random bytes as they need, and so are not constant-time.
#ifndef PORTCULLIS_LATTICE_RLWE_BLISS_SAMPLER_H
#define PORTCULLIS_LATTICE_RLWE_BLISS_SAMPLER_H

#include "lattice/rlwe/rlwe.h"

#ifdef __cplusplus
extern "C" {
#endif

// Start with the seed and the rest zero.
struct BlissRandom {
  uint8_t seed[RLWE_SEED_BYTES];
  uint8_t bytes[240];
  uint8_t left;
  uint8_t bits;  // below a leading one
  uint32_t block;
};

uint8_t bliss_bit(struct BlissRandom* random);

// Of variance sigma^2.
int16_t bliss_gaussian(struct BlissRandom* random);

// Each returns 1 with the chance exp(-x / (2 sigma^2)), or 1 / cosh(x / sigma^2).
uint8_t bliss_chance_exp(struct BlissRandom* random, uint32_t x);
uint8_t bliss_chance_sech(struct BlissRandom* random, uint32_t x);

#ifdef __cplusplus
}
#endif

#endif
