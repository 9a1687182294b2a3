// Compares a GPU with the CPU at full size, and times it. Times include all transfers.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "gpu/cuda_device.h"
#include "gpu/device_evaluator.h"
#include "gpu/self_test.h"
#include "lattice/base/cache.h"

namespace portcullis::gpu {
namespace {

double milliseconds(const auto& work) {
  const auto started = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started).count();
}

void check_and_time(Evaluator& evaluator, const Params& params, Workload::Shape shape) {
  const Workload workload(params, shape, shape.diagrams + shape.nodes);
  const auto evaluate = [&] { evaluator.evaluate(workload.key, workload.jobs); };
  const double cold = milliseconds(evaluate);
  compare_with_cpu(evaluator, workload);
  std::array<double, 21> times{};
  for (double& time : times) time = milliseconds(evaluate);
  std::ranges::sort(times);
  const double median = times[times.size() / 2];
  std::printf("%-12s %8zu %6zu %9zu %12.2f %12.3f %14.0f\n", std::string(params.name).c_str(), shape.diagrams,
              shape.nodes, shape.capsules, cold, median,
              static_cast<double>(workload.jobs.size() * shape.nodes) / median * 1000);
}

void check_all() {
  Cache::shared().set_bound(kProxyCacheBytes);
  std::unique_ptr<Device> device = open_cuda_device();
  const size_t bound = device->free_bytes() / 2;
  const std::unique_ptr<Evaluator> evaluator = make_evaluator(std::move(device), bound);
  compare_with_cpu(*evaluator);
  std::printf("%s\nset          policies  nodes  capsules    cold (ms)    warm (ms)        nodes/s\n",
              evaluator->name().c_str());
  const auto& [small, large] = kKeyPolicySets;
  check_and_time(*evaluator, small, {.diagrams = 1, .nodes = 16, .slots = 16});
  check_and_time(*evaluator, small, {.diagrams = 256, .nodes = 32, .slots = 128});
  check_and_time(*evaluator, small, {.diagrams = 10, .nodes = 32, .slots = 32, .capsules = 32});
  check_and_time(*evaluator, large, {.diagrams = 1, .nodes = 1024, .slots = 1024});
  // With room for two diagrams at a time.
  compare_with_cpu(*make_evaluator(open_cuda_device(), 10'000'000),
                   Workload(small, {.diagrams = 7, .nodes = 8, .slots = 8}));
  std::printf("Every result equals the CPU's.\n");
}

}  // namespace
}  // namespace portcullis::gpu

int main() {
  try {
    portcullis::gpu::check_all();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "portcullis-gpu-check: %s\n", error.what());
    return 1;
  }
}
