// Sampling and packing of polynomials.
#ifndef PORTCULLIS_LATTICE_RLWE_POLY_H
#define PORTCULLIS_LATTICE_RLWE_POLY_H

#include "lattice/rlwe/arithmetic.h"

#ifdef __cplusplus
extern "C" {
#endif

// Uniform values in [0, q) from a public seed.
void rlwe_sample_uniform(size_t n, int16_t* poly, const uint8_t* seed);

// Adds centred binomial noise of variance 4.
void rlwe_add_noise(size_t n, int16_t* poly, const uint8_t* seed, uint8_t lane);

// Values in [0, 2^bits) as a little-endian bit string, where `bits` is 14 or at most 8. `out` may be `poly`.
void rlwe_pack(size_t n, uint8_t* out, const int16_t* poly, uint8_t bits);
void rlwe_unpack(size_t n, int16_t* poly, const uint8_t* in, uint8_t bits);

void rlwe_wipe(void* memory, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
