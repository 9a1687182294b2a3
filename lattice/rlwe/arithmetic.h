// Polynomials mod q, with coefficients as signed 16-bit values. embedded/avr/arithmetic.S is the same in assembly.
#ifndef PORTCULLIS_LATTICE_RLWE_ARITHMETIC_H
#define PORTCULLIS_LATTICE_RLWE_ARITHMETIC_H

// Only the comparison with Liu et al.'s smaller set has another, with twiddles of its own.
#ifndef RLWE_Q
#define RLWE_Q 12289
#endif

#ifndef __ASSEMBLER__

#include "lattice/rlwe/rlwe.h"

#ifdef __cplusplus
extern "C" {
#endif

// Entry i is psi^bit_reverse(i) * 2^16 mod q, centred.
extern const RLWE_FLASH int16_t kRlweTwiddles[RLWE_MAX_N];

// In place, from values in (-q, q) to values within 16,000 of zero.
void rlwe_ntt(size_t n, int16_t* poly);

// Slot by slot, and divided by 2^16. From values within 16,000 of zero to (-q, q).
void rlwe_multiply(size_t n, int16_t* poly, const int16_t* other);

// Also multiplies by 2^16, which makes up for one product. From and to (-q, q).
void rlwe_inverse_ntt(size_t n, int16_t* poly);

// From any 16-bit values to [0, q).
void rlwe_normalise(size_t n, int16_t* poly);

#ifdef __cplusplus
}
#endif

#endif
#endif
