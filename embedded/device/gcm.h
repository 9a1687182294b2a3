// AES-256-GCM in place, with no associated data. The nonce is `position`, as 12 big-endian bytes.
#ifndef PORTCULLIS_EMBEDDED_DEVICE_GCM_H
#define PORTCULLIS_EMBEDDED_DEVICE_GCM_H

#include <stdint.h>

// Writes the tag after the text.
void gcm_seal(const uint8_t* key, uint64_t position, uint8_t* text, uint16_t length);

// `length` leaves out the tag. Returns 0, and decrypts nothing, unless it matches.
uint8_t gcm_open(const uint8_t* key, uint64_t position, uint8_t* text, uint16_t length);

#endif
