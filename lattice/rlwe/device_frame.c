#include <string.h>

#include "lattice/rlwe/crc.h"
#include "lattice/rlwe/device_protocol.h"

uint8_t pcl_receive_byte(struct PclFrame* frame, uint8_t byte) {
  const uint16_t received = frame->received;
  const uint8_t escaped = frame->escaped;
  frame->escaped = byte == kPclEscape;
  if (byte == kPclEnd) {
    frame->received = 0;
    if (received < PCL_FRAME_OVERHEAD) return 0;
    frame->length = received - PCL_FRAME_OVERHEAD;
    const uint32_t crc = crc32_of(0, frame, 2 + frame->length);
    return memcmp(&crc, frame->payload + frame->length, sizeof crc) == 0;
  }
  if (byte == kPclEscape || received == PCL_LONGEST_PAYLOAD + PCL_FRAME_OVERHEAD) return 0;
  if (escaped) byte = byte == kPclEscapedEnd ? kPclEnd : kPclEscape;
  ((uint8_t*)frame)[frame->received++] = byte;
  return 0;
}

void pcl_send_frame(struct PclFrame* frame, void (*send_byte)(uint8_t byte, void* context), void* context) {
  const uint32_t crc = crc32_of(0, frame, 2 + frame->length);
  memcpy(frame->payload + frame->length, &crc, sizeof crc);
  frame->received = 0;
  send_byte(kPclEnd, context);
  for (uint16_t i = 0; i < frame->length + PCL_FRAME_OVERHEAD; ++i) {
    uint8_t byte = ((const uint8_t*)frame)[i];
    if (byte == kPclEnd || byte == kPclEscape) {
      send_byte(kPclEscape, context);
      byte = byte == kPclEnd ? kPclEscapedEnd : kPclEscapedEscape;
    }
    send_byte(byte, context);
  }
  send_byte(kPclEnd, context);
}
