// The device's state in EEPROM, safe against a loss of power at any write.
#ifndef PORTCULLIS_EMBEDDED_DEVICE_STORAGE_H
#define PORTCULLIS_EMBEDDED_DEVICE_STORAGE_H

#include "lattice/rlwe/device_protocol.h"

// Written once, at manufacture. Functions that write read back, and return 0 if the EEPROM has failed.
uint8_t storage_is_locked(void);
uint8_t storage_write_identity(const uint8_t* key_seed, const uint8_t* server_key);  // and forgets every value below
uint8_t storage_write_id(const uint8_t* id);
uint8_t storage_lock(void);
void storage_read_id(uint8_t* id);
void storage_read_key_seed(uint8_t* seed);
void storage_read_server_key(uint8_t* key);

// Values that change: PCL_KEY_BYTES, PCL_POSITION_BYTES and PCL_PROVISION_BYTES long.
enum StoredValue { kRatchet, kLastCommand, kProvision };

// Both return the value's revision, which only grows, or 0 if there is none.
uint32_t storage_load(enum StoredValue which, void* value);
uint32_t storage_save(enum StoredValue which, const void* value);

#endif
