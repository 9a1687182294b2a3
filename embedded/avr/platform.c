// What lattice/rlwe/rlwe.h asks of a platform, but for SHAKE256. `bytes` is a multiple of 16.
#include "embedded/avr/aes.h"
#include "lattice/rlwe/poly.h"

void rlwe_expand(uint8_t* out, size_t bytes, const uint8_t* key, uint8_t lane, uint16_t block) {
  struct AesSchedule schedule;
  uint8_t counter[AES_BLOCK_BYTES] = {[7] = lane};
  aes_expand_key(&schedule, key);
  for (const uint8_t* end = out + bytes; out != end; out += AES_BLOCK_BYTES, ++block) {
    counter[14] = (uint8_t)(block >> 8);
    counter[15] = (uint8_t)block;
    aes_encrypt(out, counter, &schedule);
  }
  rlwe_wipe(&schedule, sizeof schedule);
}

void rlwe_declassify(const uint8_t* bytes, size_t count) {
  (void)bytes;
  (void)count;
}
