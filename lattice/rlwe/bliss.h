// BLISS-I, by Ducas, Durmus, Lepoint and Lyubashevsky. Nothing in Portcullis uses it by default, and nothing new
// should: it has about 102 bits of security, and the time that signing takes depends on the key, which is enough to
// recover it.
#ifndef PORTCULLIS_LATTICE_RLWE_BLISS_H
#define PORTCULLIS_LATTICE_RLWE_BLISS_H

#include "lattice/rlwe/rlwe.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BLISS_N 512
#define BLISS_KAPPA 23
#define BLISS_VARIANCE 46539
#define BLISS_PUBLIC_BYTES RLWE_POLY_BYTES(BLISS_N)

// f and then g, at two bits a coefficient, each plus 1.
#define BLISS_SECRET_BYTES (BLISS_N / 2)

// The places of c's ones, at 16 bits; z1 + 2^13 at 14 bits; the compressed z2 + 4 at three bits.
#define BLISS_SIGNATURE_BYTES (2 * BLISS_KAPPA + RLWE_POLY_BYTES(BLISS_N) + BLISS_N / 8 * 3)

// On the host only. `seed` is 32 fresh random bytes.
void bliss_generate(uint8_t* public_key, uint8_t* secret_key, const uint8_t* seed);

// `digest` is a 32-byte hash of the message. `seed` is 32 fresh random bytes.
void bliss_sign(uint8_t* signature, const uint8_t* digest, const uint8_t* public_key, const uint8_t* secret_key,
                const uint8_t* seed);

// Returns 1 if it is valid.
int bliss_verify(const uint8_t* signature, const uint8_t* digest, const uint8_t* public_key);

#ifdef __cplusplus
}
#endif

#endif
