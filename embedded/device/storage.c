// A value lives in a ring of slots, each a revision, the value and a CRC. The valid slot with the highest revision
// counts, so a torn write leaves the value before it, and the ring spreads the wear.
#include "embedded/device/storage.h"

#include <avr/eeprom.h>
#include <string.h>

#include "lattice/rlwe/crc.h"
#include "lattice/rlwe/poly.h"

#define LOCKED 0xa5
#define SLOT_BYTES(value_bytes) (4 + (value_bytes) + 4)
#define LONG_RING (E2END > 2047 ? 32 : 11)

enum Address {
  kLockAt = 0,
  kIdAt = 1,
  kKeySeedAt = kIdAt + PCL_ID_BYTES,
  kServerKeyAt = kKeySeedAt + PCL_KEY_BYTES,
  kRatchetAt = kServerKeyAt + RLWE_PUBLIC_BYTES(PCL_DEGREE),
  kLastCommandAt = kRatchetAt + LONG_RING * SLOT_BYTES(PCL_KEY_BYTES),
  kProvisionAt = kLastCommandAt + 2 * LONG_RING * SLOT_BYTES(PCL_POSITION_BYTES),
  kEnd = kProvisionAt + 2 * SLOT_BYTES(PCL_PROVISION_BYTES),
};
_Static_assert(kEnd <= E2END + 1, "the state must fit the EEPROM");

static const __flash struct Ring {
  uint16_t start;
  uint8_t slots;
  uint8_t value_bytes;
} kRings[] = {{kRatchetAt, LONG_RING, PCL_KEY_BYTES},
              {kLastCommandAt, 2 * LONG_RING, PCL_POSITION_BYTES},
              {kProvisionAt, 2, PCL_PROVISION_BYTES}};

struct Slot {
  uint32_t revision;
  uint8_t value_and_crc[PCL_PROVISION_BYTES + 4];
};

// NOLINTNEXTLINE(performance-no-int-to-ptr): avr-libc's way
static uint8_t* cell(uint16_t address) { return (uint8_t*)address; }

static uint8_t write_bytes(uint16_t address, const void* data, uint16_t length) {
  uint8_t difference = 0;
  for (const uint8_t* byte = data; length-- != 0; ++byte, ++address) {
    eeprom_update_byte(cell(address), *byte);
    difference |= eeprom_read_byte(cell(address)) ^ *byte;
  }
  return difference == 0;
}

uint8_t storage_is_locked(void) { return eeprom_read_byte(cell(kLockAt)) == LOCKED; }

uint8_t storage_write_identity(const uint8_t* key_seed, const uint8_t* server_key) {
  const uint8_t blank = 0xff;
  uint8_t written = 1;
  for (uint16_t address = kRatchetAt; address < kEnd; ++address) written &= write_bytes(address, &blank, 1);
  return written && write_bytes(kKeySeedAt, key_seed, PCL_KEY_BYTES) &&
         write_bytes(kServerKeyAt, server_key, RLWE_PUBLIC_BYTES(PCL_DEGREE));
}

uint8_t storage_write_id(const uint8_t* id) { return write_bytes(kIdAt, id, PCL_ID_BYTES); }

void storage_read_id(uint8_t* id) { eeprom_read_block(id, cell(kIdAt), PCL_ID_BYTES); }

uint8_t storage_lock(void) {
  const uint8_t locked = LOCKED;
  return write_bytes(kLockAt, &locked, 1);
}

void storage_read_key_seed(uint8_t* seed) { eeprom_read_block(seed, cell(kKeySeedAt), PCL_KEY_BYTES); }

void storage_read_server_key(uint8_t* key) {
  eeprom_read_block(key, cell(kServerKeyAt), RLWE_PUBLIC_BYTES(PCL_DEGREE));
}

static uint16_t slot_address(struct Ring ring, uint8_t slot) {
  return ring.start + slot * SLOT_BYTES(ring.value_bytes);
}

// `value` may be null.
uint32_t storage_load(enum StoredValue which, void* value) {
  const struct Ring ring = kRings[which];
  struct Slot slot;
  uint32_t newest = 0;
  for (uint8_t i = 0; i < ring.slots; ++i) {
    eeprom_read_block(&slot, cell(slot_address(ring, i)), SLOT_BYTES(ring.value_bytes));
    if (slot.revision <= newest || slot.revision == UINT32_MAX) continue;
    const uint32_t crc = crc32_of(0, &slot, 4 + ring.value_bytes);
    if (memcmp(&crc, slot.value_and_crc + ring.value_bytes, sizeof crc) != 0) continue;
    newest = slot.revision;
    if (value != NULL) memcpy(value, slot.value_and_crc, ring.value_bytes);
  }
  rlwe_wipe(&slot, sizeof slot);
  return newest;
}

// It is written twice, so that a cell that decays later does not bring back a value that has been used.
uint32_t storage_save(enum StoredValue which, const void* value) {
  const struct Ring ring = kRings[which];
  struct Slot slot;
  slot.revision = storage_load(which, NULL);
  memcpy(slot.value_and_crc, value, ring.value_bytes);
  uint8_t written = 1;
  for (uint8_t copy = 0; copy < 2 && written; ++copy) {
    ++slot.revision;
    const uint32_t crc = crc32_of(0, &slot, 4 + ring.value_bytes);
    memcpy(slot.value_and_crc + ring.value_bytes, &crc, sizeof crc);
    written = write_bytes(slot_address(ring, slot.revision % ring.slots), &slot, SLOT_BYTES(ring.value_bytes));
  }
  const uint32_t revision = written ? slot.revision : 0;
  rlwe_wipe(&slot, sizeof slot);
  return revision;
}
