// The stored seed moves on before anything that follows from it is used, so no reset can make an output repeat.
#include "embedded/device/random.h"

#include <string.h>

#include "embedded/device/storage.h"
#include "lattice/rlwe/poly.h"

static uint8_t state[PCL_KEY_BYTES];
static uint32_t epoch;  // the stored seed's revision, or 0 before the first use
static uint32_t positions_used;

// Replaces the seed by the next one, and gives 32 bytes more.
static void advance(uint8_t* seed, uint8_t* out) {
  uint8_t both[2 * PCL_KEY_BYTES];
  rlwe_shake256(both, sizeof both, seed, PCL_KEY_BYTES);
  memcpy(seed, both, PCL_KEY_BYTES);
  memcpy(out, both + PCL_KEY_BYTES, PCL_KEY_BYTES);
  rlwe_wipe(both, sizeof both);
}

static enum PclStatus start(void) {
  if (epoch != 0 && positions_used != UINT32_MAX) return kPclOk;
  if (!storage_is_locked()) return kPclUnseeded;
  uint8_t seed[PCL_KEY_BYTES];
  if (storage_load(kRatchet, seed) == 0) return kPclStorageFailed;
  advance(seed, state);
  epoch = storage_save(kRatchet, seed);
  positions_used = 0;
  rlwe_wipe(seed, sizeof seed);
  return epoch != 0 ? kPclOk : kPclStorageFailed;
}

enum PclStatus pcl_random(uint8_t* out) {
  const enum PclStatus status = start();
  if (status == kPclOk) advance(state, out);
  return status;
}

enum PclStatus next_position(uint64_t* position) {
  const enum PclStatus status = start();
  if (status == kPclOk) *position = (uint64_t)epoch << 32 | positions_used++;
  return status;
}
