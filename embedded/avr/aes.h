#ifndef PORTCULLIS_EMBEDDED_AVR_AES_H
#define PORTCULLIS_EMBEDDED_AVR_AES_H

#include <stdint.h>

#define AES_BLOCK_BYTES 16

struct AesSchedule {
  uint8_t bytes[15 * AES_BLOCK_BYTES];
};

// For a key of 32 bytes.
void aes_expand_key(struct AesSchedule* schedule, const uint8_t* key);

// `out` may be `in`.
void aes_encrypt(uint8_t* out, const uint8_t* in, const struct AesSchedule* schedule);

#endif
