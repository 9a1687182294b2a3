// Polynomials mod q = 12289, with coefficients as signed 16-bit values.
#ifndef PORTCULLIS_LATTICE_RLWE_POLY_H
#define PORTCULLIS_LATTICE_RLWE_POLY_H

#include "lattice/rlwe/rlwe.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RLWE_Q 12289

// In place. All three take and give values in (-q, q). The product is slot by slot.
void rlwe_ntt(size_t n, int16_t* poly);
void rlwe_inverse_ntt(size_t n, int16_t* poly);
void rlwe_multiply(size_t n, int16_t* poly, const int16_t* other);

// From any 16-bit values to [0, q).
void rlwe_normalise(size_t n, int16_t* poly);

// Uniform values in [0, q) from a public seed.
void rlwe_sample_uniform(size_t n, int16_t* poly, const uint8_t* seed);

// Adds centred binomial noise of variance 4.
void rlwe_add_noise(size_t n, int16_t* poly, const uint8_t* seed, uint8_t lane);

// Values in [0, 2^bits) as a little-endian bit string.
void rlwe_pack(size_t n, uint8_t* out, const int16_t* poly, uint8_t bits);
void rlwe_unpack(size_t n, int16_t* poly, const uint8_t* in, uint8_t bits);

void rlwe_wipe(void* memory, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
