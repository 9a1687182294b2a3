// What a device, a relay and the server agree on. docs/devices.md describes it.
#ifndef PORTCULLIS_LATTICE_RLWE_DEVICE_PROTOCOL_H
#define PORTCULLIS_LATTICE_RLWE_DEVICE_PROTOCOL_H

#include "lattice/rlwe/rlwe.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PCL_DEGREE 512
#define PCL_KEY_BYTES 32
#define PCL_ID_BYTES 16  // the start of a device's fingerprint
#define PCL_POSITION_BYTES 8
#define PCL_TAG_BYTES 16
#define PCL_LONGEST_SETTINGS 64
#define PCL_LONGEST_TEXT 256  // of a reading or a command
#define PCL_READING_OVERHEAD (PCL_ID_BYTES + PCL_POSITION_BYTES + PCL_TAG_BYTES)
#define PCL_COMMAND_OVERHEAD (PCL_POSITION_BYTES + PCL_TAG_BYTES)

// Set in the position of a command, and clear in that of a reading.
#define PCL_COMMAND_BIT ((uint64_t)1 << 63)

// The device's secret, the length of its settings, and the settings padded with zeros.
#define PCL_PROVISION_BYTES (PCL_KEY_BYTES + 1 + PCL_LONGEST_SETTINGS)
#define PCL_HELLO_BYTES (PCL_ID_BYTES + RLWE_CAPSULE_BYTES(PCL_DEGREE))
#define PCL_OFFER_BYTES (RLWE_CAPSULE_BYTES(PCL_DEGREE) + PCL_PROVISION_BYTES + PCL_TAG_BYTES)

// On the line, a frame is a kind, a number, a payload and a CRC-32, between the END bytes of SLIP (RFC 1055). An answer
// has the request's number, and a PclStatus for its kind.
#define PCL_LONGEST_PAYLOAD PCL_OFFER_BYTES
#define PCL_FRAME_OVERHEAD 6
// NOLINTBEGIN(performance-enum-size): C has no narrower ones
enum PclSlip { kPclEnd = 0xc0, kPclEscape = 0xdb, kPclEscapedEnd = 0xdc, kPclEscapedEscape = 0xdd };

enum PclStatus {
  kPclOk,
  kPclUnseeded,
  kPclAlreadySeeded,
  kPclUnprovisioned,
  kPclInvalid,
  kPclReplayed,
  kPclStorageFailed
};

enum PclKind {
  kPclSeed = 16,  // a seed and the server's public key, answered by the device's
  kPclLock,       // ends seeding for good
  kPclHello,      // answered by the device's id and a capsule for the server
  kPclOffer,      // answered by the confirmation
  kPclCommand,
  kPclReading,  // from the device, unasked
};
// NOLINTEND(performance-enum-size)

// Framing for a serial line. Start with a frame of zeros.
struct PclFrame {
  uint8_t kind;
  uint8_t number;
  uint8_t payload[PCL_LONGEST_PAYLOAD + 4];
  uint16_t length;  // of the payload, once the frame is whole
  uint16_t received;
  uint8_t escaped;
};

// Returns 1 when this byte ends a frame that has the right CRC.
uint8_t pcl_receive_byte(struct PclFrame* frame, uint8_t byte);
void pcl_send_frame(struct PclFrame* frame, void (*send_byte)(uint8_t byte, void* context), void* context);

// Knowing `to_server` proves the server, and knowing `to_device` proves the device.
struct PclHandshake {
  uint8_t offer_key[PCL_KEY_BYTES];
  uint8_t confirmation[PCL_KEY_BYTES];
};
void pcl_derive_handshake(struct PclHandshake* out, const uint8_t* to_server, const uint8_t* to_device);

#ifdef __cplusplus
}
#endif

#endif
