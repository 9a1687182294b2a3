#include "gpu/device_evaluator.h"

#include <algorithm>

#include "gpu/evaluation.h"
#include "gpu/residents.h"

namespace portcullis::gpu {
namespace {

// As many of the first jobs as share a capsule, and fit in a batch.
std::span<const Evaluator::Job> first_batch(std::span<const Evaluator::Job> jobs) {
  const auto most = jobs.first(std::min(jobs.size(), Workspace::kMostPaths));
  const auto has_other_capsule = [&](const auto& job) { return job.bit_slots.data() != jobs[0].bit_slots.data(); };
  return {most.begin(), std::ranges::find_if(most, has_other_capsule)};
}

class DeviceEvaluator final : public Evaluator {
 public:
  DeviceEvaluator(std::unique_ptr<Device> device, size_t cache_bytes)
      : device_(std::move(device)), workspace_(*device_), residents_(workspace_, cache_bytes) {}

  std::string name() const override { return device_->name(); }

  Polys prepare(const SlotKey& key, const Diagram& diagram) override {
    const std::lock_guard lock(mutex_);
    const DeviceKey device_key = residents_.device_key(key);
    const Residents::Held held = residents_.hold(device_key, std::array{&diagram});
    if (held.empty()) return cpu_evaluator().prepare(key, diagram);
    Polys root(key.columns(), kDegree);
    workspace_.start_batch();
    workspace_.download({&root, 1}, as<Word>(held[0]->memory) + device_key.root_offset(diagram));
    key.ring().ntt(root, root);
    return root;
  }

  std::vector<Polys> evaluate(const SlotKey& key, std::span<const Job> jobs) override {
    std::vector<Polys> results;
    while (results.size() < jobs.size()) {
      const std::span<const Job> rest = jobs.subspan(results.size());
      std::vector<Polys> next = evaluate_what_fits(key, first_batch(rest));
      if (next.empty()) next = cpu_evaluator().evaluate(key, rest.first(1));
      std::ranges::move(next, std::back_inserter(results));
    }
    return results;
  }

 private:
  // The results of the first jobs, whose diagrams the device has room for.
  std::vector<Polys> evaluate_what_fits(const SlotKey& key, std::span<const Job> jobs) {
    std::vector<const Diagram*> diagrams;
    for (const Job& job : jobs) diagrams.push_back(job.diagram);
    const std::lock_guard lock(mutex_);
    const DeviceKey device_key = residents_.device_key(key);
    const Residents::Held held = residents_.hold(device_key, diagrams);
    std::vector<const Word*> prepared;
    std::vector<Polys> results;
    for (const auto& each : held) {
      prepared.push_back(as<Word>(each->memory));
      results.emplace_back(key.columns(), kDegree);
    }
    if (!held.empty()) evaluate_batch(workspace_, device_key, jobs.first(held.size()), prepared, results);
    return results;
  }

  std::mutex mutex_;
  std::unique_ptr<Device> device_;
  Workspace workspace_;
  Residents residents_;
};

}  // namespace

std::unique_ptr<Evaluator> make_evaluator(std::unique_ptr<Device> device, size_t cache_bytes) {
  return std::make_unique<DeviceEvaluator>(std::move(device), cache_bytes);
}

}  // namespace portcullis::gpu
