#include <string.h>

#include "embedded/device/gcm.h"
#include "embedded/device/storage.h"
#include "embedded/portcullis_device.h"
#include "lattice/rlwe/poly.h"

#define PUBLIC_BYTES RLWE_PUBLIC_BYTES(PCL_DEGREE)
#define CAPSULE_BYTES RLWE_CAPSULE_BYTES(PCL_DEGREE)

// Each step is a function of its own, so that their large buffers are never on the stack together.
#define STEP static __attribute__((noinline)) enum PclStatus

static uint8_t is_ready_to_lock;
static uint8_t has_said_hello;
static uint8_t to_server[PCL_KEY_BYTES];

// The key pair is made again whenever it is needed, which spares 1.8 KB of EEPROM.
static void make_keys(uint8_t* public_key, uint8_t* secret_key) {
  uint8_t seed[PCL_KEY_BYTES];
  storage_read_key_seed(seed);
  rlwe_generate(PCL_DEGREE, public_key, secret_key, seed);
  rlwe_wipe(seed, sizeof seed);
}

STEP seed(uint8_t* payload, uint16_t* length) {
  if (storage_is_locked()) return kPclAlreadySeeded;
  if (*length != PCL_KEY_BYTES + PUBLIC_BYTES) return kPclInvalid;
  uint8_t seeds[2 * PCL_KEY_BYTES];
  rlwe_shake256(seeds, sizeof seeds, payload, PCL_KEY_BYTES);
  is_ready_to_lock =
      storage_write_identity(seeds, payload + PCL_KEY_BYTES) && storage_save(kRatchet, seeds + PCL_KEY_BYTES) != 0;
  rlwe_wipe(seeds, sizeof seeds);
  make_keys(payload, NULL);
  rlwe_shake256(seeds, PCL_ID_BYTES, payload, PUBLIC_BYTES);
  is_ready_to_lock = is_ready_to_lock && storage_write_id(seeds);
  *length = PUBLIC_BYTES;
  return is_ready_to_lock ? kPclOk : kPclStorageFailed;
}

STEP lock(uint16_t* length) {
  *length = 0;
  if (storage_is_locked()) return kPclOk;
  if (!is_ready_to_lock) return kPclUnseeded;
  return storage_lock() ? kPclOk : kPclStorageFailed;
}

STEP hello(uint8_t* payload, uint16_t* length) {
  uint8_t seed[PCL_KEY_BYTES];
  uint8_t bytes[PUBLIC_BYTES];
  struct RlwePublicKey server;
  const enum PclStatus status = pcl_random(seed);
  if (status != kPclOk) return status;
  storage_read_server_key(bytes);
  if (!rlwe_load(&server, PCL_DEGREE, bytes)) return kPclStorageFailed;
  storage_read_id(payload);
  rlwe_encapsulate(payload + PCL_ID_BYTES, to_server, &server, seed);
  rlwe_wipe(seed, sizeof seed);
  has_said_hello = 1;
  *length = PCL_HELLO_BYTES;
  return kPclOk;
}

static __attribute__((noinline)) uint8_t decapsulate(uint8_t* shared_key, const uint8_t* capsule) {
  uint8_t public_key[PUBLIC_BYTES];
  uint8_t secret_key[RLWE_SECRET_BYTES(PCL_DEGREE)];
  struct RlwePublicKey own;
  make_keys(public_key, secret_key);
  rlwe_load(&own, PCL_DEGREE, public_key);
  const int is_valid = rlwe_decapsulate(shared_key, capsule, &own, secret_key);
  rlwe_wipe(secret_key, sizeof secret_key);
  return (uint8_t)is_valid;
}

// A hello is good for one offer, so none can be replayed.
STEP accept_offer(uint8_t* payload, uint16_t* length) {
  if (!has_said_hello) return kPclReplayed;
  if (*length != PCL_OFFER_BYTES) return kPclInvalid;
  has_said_hello = 0;
  uint8_t to_device[PCL_KEY_BYTES];
  uint8_t* const provision = payload + CAPSULE_BYTES;
  const uint8_t is_valid = decapsulate(to_device, payload);
  struct PclHandshake* const handshake = (struct PclHandshake*)payload;  // in place of the capsule
  pcl_derive_handshake(handshake, to_server, to_device);
  enum PclStatus status = kPclInvalid;
  if ((gcm_open(handshake->offer_key, 0, provision, PCL_PROVISION_BYTES) & is_valid) != 0) {
    status = storage_save(kProvision, provision) != 0 ? kPclOk : kPclStorageFailed;
  }
  memmove(payload, handshake->confirmation, PCL_KEY_BYTES);
  rlwe_wipe(provision, PCL_PROVISION_BYTES);
  rlwe_wipe(to_device, sizeof to_device);
  rlwe_wipe(to_server, sizeof to_server);
  *length = PCL_KEY_BYTES;
  return status;
}

static enum PclStatus dispatch(uint8_t kind, uint8_t* payload, uint16_t* length) {
  switch (kind) {
    case kPclSeed:
      return seed(payload, length);
    case kPclLock:
      return lock(length);
    case kPclHello:
      return hello(payload, length);
    case kPclOffer:
      return accept_offer(payload, length);
    default:
      return kPclInvalid;
  }
}

enum PclStatus pcl_provision(uint8_t kind, uint8_t* payload, uint16_t* length) {
  const enum PclStatus status = dispatch(kind, payload, length);
  if (status != kPclOk) *length = 0;
  rlwe_wipe(payload + *length, PCL_LONGEST_PAYLOAD - *length);
  return status;
}
