#pragma once

#include <map>

#include "gpu/device.h"
#include "lattice/evaluate/evaluator.h"

namespace portcullis::gpu {

// One queue of a device, with its own buffers. It gathers stretches of paths, from any policies and capsules, and
// evaluates them in one round of copies and launches while the host fills another lane.
class Lane {
 public:
  Lane(Device& device, int queue);

  // The nodes' products will be added to `sum`. Returns false, and takes nothing, if the round is full.
  bool add(const SlotKey& key, const Evaluator::Job& job, std::span<const uint16_t> nodes, const Word* psi, Poly sum);

  void start(const SlotKey& key, const RingView& ring);

  // Waits for the round, adds up its results, and is empty again.
  void finish(const SlotKey& key);

  // Forgets the round, after a failure.
  void abandon() noexcept;

 private:
  using Stretch = ProductKernel::Stretch;

  Device& device_;
  int queue_;
  Memory host_input_;  // the stretches, and then the packed slots
  Memory input_;
  Memory slots_;
  Memory sums_;
  Memory host_sums_;
  std::map<const uint8_t*, uint16_t> slot_numbers_;  // by where a capsule has them
  std::vector<Poly> targets_;                        // of each stretch
};

}  // namespace portcullis::gpu
