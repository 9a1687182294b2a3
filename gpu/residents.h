#pragma once

#include <map>

#include "gpu/device.h"
#include "lattice/base/cache.h"
#include "lattice/evaluate/slot_key.h"

namespace portcullis::gpu {

// The prepared diagrams on a device, and public-key evaluation of those that are missing.
class Residents {
 public:
  // PrepareKernel::Task::psi. It stays on the device while anyone holds it.
  struct Prepared {
    Memory psi;
    mutable bool is_ready = false;
  };
  using Held = std::vector<std::shared_ptr<const Prepared>>;

  Residents(Device& device, size_t most_bytes) : device_(device), cache_(most_bytes) {}

  // For as many of the diagrams as fit at once, from the first.
  Held hold(const SlotKey& key, std::span<const Diagram* const> diagrams);

  // In NTT form.
  Polys root_of(const SlotKey& key, const Diagram& diagram, const Prepared& prepared);

  const RingView& view_of(const Ring& ring);

 private:
  struct DeviceRing {
    Memory twiddles;
    RingView view;
  };
  using Missing = std::vector<std::pair<const Diagram*, const Prepared*>>;

  void prepare(const SlotKey& key, const Missing& missing);

  template <class T>
  Memory upload(std::span<const T> values);

  Device& device_;
  Cache cache_;
  std::map<const Ring*, DeviceRing> rings_;
};

}  // namespace portcullis::gpu
