#include "lattice/rlwe/device_protocol.h"

#include <string.h>

#include "lattice/rlwe/poly.h"

void pcl_derive_handshake(struct PclHandshake* out, const uint8_t* to_server, const uint8_t* to_device) {
  uint8_t in[1 + 2 * PCL_KEY_BYTES] = {'H'};
  memcpy(in + 1, to_server, PCL_KEY_BYTES);
  memcpy(in + 1 + PCL_KEY_BYTES, to_device, PCL_KEY_BYTES);
  rlwe_shake256((uint8_t*)out, sizeof *out, in, sizeof in);
  rlwe_wipe(in, sizeof in);
}
