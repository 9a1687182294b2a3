#ifndef PORTCULLIS_LATTICE_RLWE_CRC_H
#define PORTCULLIS_LATTICE_RLWE_CRC_H

#include <stdint.h>

// zlib's crc32. It is constant-time, since stored secrets pass through it.
static inline uint32_t crc32_of(uint32_t crc, const void* data, uint16_t length) {
  crc = ~crc;
  for (const uint8_t* byte = data; length-- != 0; ++byte) {
    crc ^= *byte;
    for (uint8_t bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
  }
  return ~crc;
}

#endif
