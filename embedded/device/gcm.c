#include "embedded/device/gcm.h"

#include <string.h>

#include "embedded/avr/aes.h"
#include "lattice/rlwe/poly.h"

struct Gcm {
  struct AesSchedule schedule;
  uint8_t counter[AES_BLOCK_BYTES];
  uint8_t hash_key[AES_BLOCK_BYTES];
  uint8_t tag[AES_BLOCK_BYTES];
  uint8_t block[AES_BLOCK_BYTES];
};

static void start(struct Gcm* gcm, const uint8_t* key, uint64_t position) {
  memset(gcm, 0, sizeof *gcm);
  aes_expand_key(&gcm->schedule, key);
  aes_encrypt(gcm->hash_key, gcm->hash_key, &gcm->schedule);
  for (uint8_t i = 0; i < 8; ++i) gcm->counter[11 - i] = ((const uint8_t*)&position)[i];
}

static void apply_key_stream(struct Gcm* gcm, uint16_t first_block, uint8_t* text, uint16_t length) {
  for (uint16_t i = 0; i < length; ++i) {
    if (i % AES_BLOCK_BYTES == 0) {
      gcm->counter[14] = (uint8_t)(first_block >> 8);
      gcm->counter[15] = (uint8_t)first_block++;
      aes_encrypt(gcm->block, gcm->counter, &gcm->schedule);
    }
    text[i] ^= gcm->block[i % AES_BLOCK_BYTES];
  }
}

// tag *= hash_key, by Horner's rule from the last bit, which is the highest power.
static void multiply(struct Gcm* gcm) {
  uint8_t* const product = gcm->block;
  memset(product, 0, AES_BLOCK_BYTES);
  for (uint8_t byte = AES_BLOCK_BYTES; byte-- != 0;) {
    uint8_t bits = gcm->tag[byte];
    for (uint8_t bit = 0; bit < 8; ++bit, bits >>= 1) {
      const uint8_t mask = (uint8_t)-(bits & 1);
      uint8_t carry = (uint8_t)-(product[15] & 1) & 0xe1;
      for (uint8_t i = 0; i < AES_BLOCK_BYTES; ++i) {
        const uint8_t old = product[i];
        product[i] = old >> 1 ^ carry ^ (gcm->hash_key[i] & mask);
        carry = (uint8_t)(old << 7);
      }
    }
  }
  memcpy(gcm->tag, product, AES_BLOCK_BYTES);
}

static void compute_tag(struct Gcm* gcm, const uint8_t* sealed, uint16_t length) {
  for (uint16_t i = 0; i < length; ++i) {
    gcm->tag[i % AES_BLOCK_BYTES] ^= sealed[i];
    if ((i + 1) % AES_BLOCK_BYTES == 0 || i + 1 == length) multiply(gcm);
  }
  // The length in bits.
  gcm->tag[13] ^= (uint8_t)(length >> 13);
  gcm->tag[14] ^= (uint8_t)(length >> 5);
  gcm->tag[15] ^= (uint8_t)(length << 3);
  multiply(gcm);
  apply_key_stream(gcm, 1, gcm->tag, AES_BLOCK_BYTES);
}

void gcm_seal(const uint8_t* key, uint64_t position, uint8_t* text, uint16_t length) {
  struct Gcm gcm;
  start(&gcm, key, position);
  apply_key_stream(&gcm, 2, text, length);
  compute_tag(&gcm, text, length);
  memcpy(text + length, gcm.tag, AES_BLOCK_BYTES);
  rlwe_wipe(&gcm, sizeof gcm);
}

uint8_t gcm_open(const uint8_t* key, uint64_t position, uint8_t* text, uint16_t length) {
  struct Gcm gcm;
  start(&gcm, key, position);
  compute_tag(&gcm, text, length);
  uint8_t difference = 0;
  for (uint8_t i = 0; i < AES_BLOCK_BYTES; ++i) difference |= gcm.tag[i] ^ text[length + i];
  if (difference == 0) apply_key_stream(&gcm, 2, text, length);
  rlwe_wipe(&gcm, sizeof gcm);
  return difference == 0;
}
