// A Ring-LWE key encapsulation mechanism with q = 12289, in portable C with no heap and no division. An int may have
// 16 bits. The ring degree `n` is 512 or 1024.
#ifndef PORTCULLIS_LATTICE_RLWE_RLWE_H
#define PORTCULLIS_LATTICE_RLWE_RLWE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A small device defines this as 512, which halves the stack and the table.
#ifndef RLWE_MAX_N
#define RLWE_MAX_N 1024
#endif

// Where constant tables live.
#ifdef __AVR__
#define RLWE_FLASH __flash
#else
#define RLWE_FLASH
#endif

#define RLWE_SEED_BYTES 32
#define RLWE_POLY_BYTES(n) ((size_t)(n) / 8 * 14)
#define RLWE_PUBLIC_BYTES(n) (RLWE_POLY_BYTES(n) + RLWE_SEED_BYTES)
#define RLWE_SECRET_BYTES(n) RLWE_POLY_BYTES(n)
#define RLWE_CAPSULE_BYTES(n) (RLWE_POLY_BYTES(n) + (size_t)(n) / 8 * 3)

// Each `seed` is 32 fresh random bytes, and each `shared_key` has 32 bytes. Here `secret_key` may be null.
void rlwe_generate(size_t n, uint8_t* public_key, uint8_t* secret_key, const uint8_t* seed);

// A public key as both sides use it. It refers to the key's bytes.
struct RlwePublicKey {
  size_t n;
  const uint8_t* bytes;
  uint8_t fingerprint[RLWE_SEED_BYTES];
};

// Returns 0 if a coefficient is out of range, and the key must then not be used.
int rlwe_load(struct RlwePublicKey* key, size_t n, const uint8_t* bytes);

void rlwe_encapsulate(uint8_t* capsule, uint8_t* shared_key, const struct RlwePublicKey* key, const uint8_t* seed);

// Returns 0, with a shared key of zeros, unless the capsule is exactly what its own seed gives. Constant-time.
int rlwe_decapsulate(uint8_t* shared_key, const uint8_t* capsule, const struct RlwePublicKey* key,
                     const uint8_t* secret_key);

// The platform supplies these three.

// SHAKE256.
void rlwe_shake256(uint8_t* out, size_t out_bytes, const uint8_t* in, size_t in_bytes);

// The AES-256-CTR key stream from the counter block (lane, block), each of them 64 bits and big-endian.
void rlwe_expand(uint8_t* out, size_t bytes, const uint8_t* key, uint8_t lane, uint16_t block);

// Tells a constant-time checker, if the platform has one, that these bytes are public.
void rlwe_declassify(const uint8_t* bytes, size_t count);

#ifdef __cplusplus
}
#endif

#endif
