#include "server/authority/pool.h"

namespace portcullis {

PerturbationPool::PerturbationPool(const Trapdoor& trapdoor, Metrics& metrics, const std::string& authority)
    : trapdoor_(trapdoor),
      depth_(metrics.gauges("pool_depth", "Perturbations ready.").Add({{"authority", authority}})),
      hits_(metrics.counters("pool_hits_total", "Perturbations taken from a pool.").Add({{"authority", authority}})),
      misses_(metrics.counters("pool_misses_total", "Perturbations sampled while a request waited.")
                  .Add({{"authority", authority}})) {}

Perturbation PerturbationPool::sample() const {
  Stream random = Stream::fresh();
  return trapdoor_.perturb(random);
}

Perturbation PerturbationPool::take() {
  if (const std::lock_guard lock(mutex_); !ready_.empty()) {
    Perturbation next = std::move(ready_.back());
    ready_.pop_back();
    depth_.Decrement();
    hits_.Increment();
    return next;
  }
  misses_.Increment();
  return sample();
}

void PerturbationPool::refill() {
  Perturbation made = sample();
  const std::lock_guard lock(mutex_);
  if (ready_.size() >= capacity_) return;
  ready_.push_back(std::move(made));
  depth_.Increment();
}

void PerturbationPool::set_capacity(size_t capacity) {
  const std::lock_guard lock(mutex_);
  capacity_ = capacity;
  for (; ready_.size() > capacity; ready_.pop_back()) depth_.Decrement();
}

double PerturbationPool::fullness() const {
  const std::lock_guard lock(mutex_);
  return ready_.size() < capacity_ ? static_cast<double>(ready_.size()) / static_cast<double>(capacity_) : 1;
}

}  // namespace portcullis
