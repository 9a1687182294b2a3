#pragma once

#include <mutex>
#include <vector>

#include "lattice/trapdoor/trapdoor.h"
#include "server/common/metrics.h"

namespace portcullis {

// Perturbations made ahead of need for one trapdoor. They exist only in locked memory, and each is handed out once.
class PerturbationPool {
 public:
  PerturbationPool(const Trapdoor& trapdoor, Metrics& metrics, const std::string& authority);
  PerturbationPool(const PerturbationPool&) = delete;
  PerturbationPool& operator=(const PerturbationPool&) = delete;
  ~PerturbationPool() { set_capacity(0); }

  // Samples one on the spot if the pool is empty.
  Perturbation take();

  // Adds one, if there is room.
  void refill();

  // Drops any beyond it.
  void set_capacity(size_t capacity);

  // From 0, when it is empty, to 1, when it has no room.
  double fullness() const;

 private:
  Perturbation sample() const;

  const Trapdoor& trapdoor_;
  prometheus::Gauge& depth_;
  prometheus::Counter& hits_;
  prometheus::Counter& misses_;

  mutable std::mutex mutex_;
  size_t capacity_ = 0;
  std::vector<Perturbation> ready_;
};

}  // namespace portcullis
