#include "gpu/device_evaluator.h"

#include <algorithm>

#include "gpu/lane.h"
#include "gpu/residents.h"
#include "lattice/base/parallel.h"

namespace portcullis::gpu {
namespace {

class DeviceEvaluator final : public Evaluator {
 public:
  DeviceEvaluator(std::unique_ptr<Device> device, size_t cache_bytes)
      : device_(std::move(device)), residents_(*device_, cache_bytes) {
    for (int queue = 0; queue < Device::kQueues; ++queue) lanes_.emplace_back(*device_, queue);
  }

  std::string name() const override { return device_->name(); }

  Polys prepare(const SlotKey& key, const Diagram& diagram) override {
    const std::lock_guard lock(mutex_);
    const Diagram* only = &diagram;
    const Residents::Held held = residents_.hold(key, {&only, 1});
    return held.empty() ? cpu_evaluator().prepare(key, diagram) : residents_.root_of(key, diagram, *held[0]);
  }

  std::vector<Polys> evaluate(const SlotKey& key, std::span<const Job> jobs) override {
    std::vector<const Diagram*> diagrams;
    std::vector<Polys> results;
    for (const Job& job : jobs) {
      diagrams.push_back(job.diagram);
      results.emplace_back(key.columns(), kDegree);
    }
    in_parallel(results.size(), 16, [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) std::ranges::fill(results[i].from(0), 0);
    });
    const std::lock_guard lock(mutex_);
    for (size_t done = 0; done < jobs.size();) {
      const Residents::Held held = residents_.hold(key, std::span(diagrams).subspan(done));
      if (held.empty()) results[done] = std::move(cpu_evaluator().evaluate(key, jobs.subspan(done, 1))[0]);
      try {
        evaluate_held(key, jobs.subspan(done), held, std::span(results).subspan(done));
      } catch (...) {
        for (Lane& lane : lanes_) lane.abandon();
        throw;
      }
      done += std::max<size_t>(held.size(), 1);
    }
    return results;
  }

 private:
  void evaluate_held(const SlotKey& key, std::span<const Job> jobs, const Residents::Held& held,
                     std::span<Polys> results) {
    const RingView& ring = residents_.view_of(key.ring());
    size_t filling = 0;
    for (size_t i = 0; i < held.size(); ++i) {
      for (std::span rest = jobs[i].path; !rest.empty();) {
        const auto nodes = rest.first(std::min<size_t>(rest.size(), ProductKernel::kLongestStretch));
        if (lanes_[filling].add(key, jobs[i], nodes, as<Word>(held[i]->psi), results[i])) {
          rest = rest.subspan(nodes.size());
          continue;
        }
        lanes_[filling].start(key, ring);
        filling = (filling + 1) % lanes_.size();
        lanes_[filling].finish(key);
      }
    }
    lanes_[filling].start(key, ring);
    for (size_t later = 1; later <= lanes_.size(); ++later) lanes_[(filling + later) % lanes_.size()].finish(key);
  }

  std::mutex mutex_;
  std::unique_ptr<Device> device_;
  Residents residents_;
  std::vector<Lane> lanes_;
};

}  // namespace

std::unique_ptr<Evaluator> make_evaluator(std::unique_ptr<Device> device, size_t cache_bytes) {
  return std::make_unique<DeviceEvaluator>(std::move(device), cache_bytes);
}

}  // namespace portcullis::gpu
