#include <string.h>

#include "embedded/device/gcm.h"
#include "embedded/device/random.h"
#include "embedded/device/storage.h"
#include "lattice/rlwe/poly.h"

struct Provision {
  uint8_t secret[PCL_KEY_BYTES];
  uint8_t settings_length;
  uint8_t settings[PCL_LONGEST_SETTINGS];
};

static enum PclStatus load(struct Provision* provision) {
  if (!storage_is_locked()) return kPclUnseeded;
  return storage_load(kProvision, provision) != 0 ? kPclOk : kPclUnprovisioned;
}

enum PclStatus pcl_settings(uint8_t* settings, uint8_t* length) {
  struct Provision provision;
  const enum PclStatus status = load(&provision);
  if (status != kPclOk) return status;
  memcpy(settings, provision.settings, PCL_LONGEST_SETTINGS);
  *length = provision.settings_length;
  rlwe_wipe(&provision, sizeof provision);
  return kPclOk;
}

enum PclStatus pcl_seal_reading(uint8_t* sealed, const uint8_t* text, uint16_t length) {
  struct Provision provision;
  uint64_t position = 0;
  enum PclStatus status = length <= PCL_LONGEST_TEXT ? load(&provision) : kPclInvalid;
  if (status == kPclOk) status = next_position(&position);
  if (status == kPclOk) {
    uint8_t* const body = sealed + PCL_ID_BYTES + PCL_POSITION_BYTES;
    memmove(body, text, length);
    storage_read_id(sealed);
    memcpy(sealed + PCL_ID_BYTES, &position, sizeof position);
    gcm_seal(provision.secret, position, body, length);
  }
  rlwe_wipe(&provision, sizeof provision);
  return status;
}

static enum PclStatus spend(const uint8_t* secret, uint8_t* command, uint16_t text_length) {
  uint64_t position = 0;
  uint64_t last = 0;
  memcpy(&position, command, sizeof position);
  if (position < PCL_COMMAND_BIT || !gcm_open(secret, position, command + PCL_POSITION_BYTES, text_length))
    return kPclInvalid;
  storage_load(kLastCommand, &last);
  if (position <= last) return kPclReplayed;
  return storage_save(kLastCommand, &position) != 0 ? kPclOk : kPclStorageFailed;
}

enum PclStatus pcl_open_command(uint8_t* command, uint16_t* length) {
  const uint16_t whole = *length;
  *length = 0;
  if (whole < PCL_COMMAND_OVERHEAD || whole > PCL_COMMAND_OVERHEAD + PCL_LONGEST_TEXT) return kPclInvalid;
  struct Provision provision;
  enum PclStatus status = load(&provision);
  if (status == kPclOk) status = spend(provision.secret, command, whole - PCL_COMMAND_OVERHEAD);
  if (status == kPclOk) *length = whole - PCL_COMMAND_OVERHEAD;
  memmove(command, command + PCL_POSITION_BYTES, *length);
  rlwe_wipe(command + *length, whole - *length);
  rlwe_wipe(&provision, sizeof provision);
  return status;
}
