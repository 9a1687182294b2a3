// Portcullis on an 8-bit AVR. It uses no heap and no interrupts, and the first 3.5 KB of EEPROM (2 KB on an ATxmega).
// Provisioning takes 4.7 KB of stack, and the other calls under 1 KB. None of them is re-entrant.
//
// lattice/rlwe/device_protocol.h has the framing for a serial line, and rlwe.h the key encapsulation itself, for which
// `pcl_random` gives seeds.
#ifndef PORTCULLIS_EMBEDDED_PORTCULLIS_DEVICE_H
#define PORTCULLIS_EMBEDDED_PORTCULLIS_DEVICE_H

#include "lattice/rlwe/device_protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each call that returns a status refuses with kPclUnseeded until the device has been seeded.

// 32 bytes that no other call gives, before or after a reset. The first call after a reset writes to EEPROM.
enum PclStatus pcl_random(uint8_t* out);

// Answers kPclSeed, kPclLock, kPclHello or kPclOffer, in place. `payload` has room for PCL_LONGEST_PAYLOAD.
enum PclStatus pcl_provision(uint8_t kind, uint8_t* payload, uint16_t* length);

// What the server sent at provisioning. `settings` has room for PCL_LONGEST_SETTINGS.
enum PclStatus pcl_settings(uint8_t* settings, uint8_t* length);

// Writes `length` + PCL_READING_OVERHEAD bytes. `length` is at most PCL_LONGEST_TEXT.
enum PclStatus pcl_seal_reading(uint8_t* sealed, const uint8_t* text, uint16_t length);

// Replaces a command by its text, once EEPROM records that it and all earlier ones are spent.
enum PclStatus pcl_open_command(uint8_t* command, uint16_t* length);

#ifdef __cplusplus
}
#endif

#endif
