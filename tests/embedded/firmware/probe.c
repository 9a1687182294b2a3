// Runs one operation of the library for each letter that it reads.
#include "embedded/device/gcm.h"
#include "embedded/portcullis_device.h"
#include "lattice/rlwe/bliss.h"
#include "lattice/rlwe/poly.h"
#include "tests/embedded/firmware/port.h"

#define N PCL_DEGREE

static uint8_t seed[RLWE_SEED_BYTES];
static uint8_t public_key[RLWE_PUBLIC_BYTES(N)];
static uint8_t buffer[PCL_LONGEST_PAYLOAD];

static uint16_t take_sized(void) {
  uint16_t length = 0;
  take(&length, sizeof length);
  take(buffer, length);
  return length;
}

static void give_byte(uint8_t byte) { give(&byte, 1); }

OPERATION arithmetic(uint8_t letter) {
  int16_t poly[N];
  take(poly, sizeof poly);
  take(buffer, sizeof poly);
  if (letter == 'n') TIMED(rlwe_ntt(N, poly));
  if (letter == 'i') TIMED(rlwe_inverse_ntt(N, poly));
  if (letter == 'm') TIMED(rlwe_multiply(N, poly, (const int16_t*)buffer));
  if (letter == 'r') TIMED(rlwe_normalise(N, poly));
  give(poly, sizeof poly);
}

OPERATION kem(uint8_t letter) {
  uint8_t secret_key[RLWE_SECRET_BYTES(N)];
  uint8_t shared_key[RLWE_SEED_BYTES];
  struct RlwePublicKey key;
  if (letter == 'g') {
    TIMED(rlwe_generate(N, public_key, secret_key, seed));
    give(public_key, sizeof public_key);
    give(secret_key, sizeof secret_key);
    return;
  }
  take(public_key, sizeof public_key);
  rlwe_load(&key, N, public_key);
  if (letter == 'e') {
    TIMED(rlwe_encapsulate(buffer, shared_key, &key, seed));
    give(buffer, RLWE_CAPSULE_BYTES(N));
  } else {
    take(secret_key, sizeof secret_key);
    take(buffer, RLWE_CAPSULE_BYTES(N));
    TIMED(rlwe_decapsulate(shared_key, buffer, &key, secret_key));
  }
  give(shared_key, sizeof shared_key);
}

OPERATION bliss(uint8_t letter) {
  uint8_t digest[RLWE_SEED_BYTES];
  uint8_t secret_key[BLISS_SECRET_BYTES];
  take(digest, sizeof digest);
  take(public_key, BLISS_PUBLIC_BYTES);
  if (letter == 's') {
    take(secret_key, sizeof secret_key);
    TIMED(bliss_sign(buffer, digest, public_key, secret_key, seed));
    give(buffer, BLISS_SIGNATURE_BYTES);
  } else {
    take(buffer, BLISS_SIGNATURE_BYTES);
    TIMED(digest[0] = (uint8_t)bliss_verify(buffer, digest, public_key));
    give_byte(digest[0]);
  }
}

OPERATION symmetric(uint8_t letter) {
  const uint16_t length = take_sized();
  if (letter == 'h') {
    TIMED(rlwe_shake256(public_key, 300, buffer, length));
    give(public_key, 300);
  } else {
    TIMED(gcm_seal(seed, 0x8102030405060708, buffer, length));
    give(buffer, length + PCL_TAG_BYTES);
  }
}

OPERATION device(uint8_t letter) {
  uint16_t length = take_sized();
  enum PclStatus status = kPclOk;
  if (letter == 'R') {
    status = pcl_seal_reading(buffer, buffer, length);
    length = status == kPclOk ? length + PCL_READING_OVERHEAD : 0;
  } else {
    status = letter == kPclCommand ? pcl_open_command(buffer, &length) : pcl_provision(letter, buffer, &length);
  }
  give_byte(status);
  give(buffer, length);
}

int main(void) {
  for (;;) {
    const uint8_t letter = take_byte();
    take(seed, sizeof seed);
    if (letter == 'n' || letter == 'i' || letter == 'm' || letter == 'r') arithmetic(letter);
    if (letter == 'g' || letter == 'e' || letter == 'd') kem(letter);
    if (letter == 's' || letter == 'v') bliss(letter);
    if (letter == 'h' || letter == 'a') symmetric(letter);
    if (letter < 'a') device(letter);
    DONE();
  }
}
