#pragma once

#include "lattice/evaluate/evaluator.h"

namespace portcullis::gpu {

// Seeded diagrams and capsules that mean nothing, which evaluation does not mind. Each diagram is made of chains with
// jumps between them, and each path has every node of its diagram.
class Workload {
 public:
  struct Shape {
    size_t diagrams;
    size_t nodes;  // of each diagram
    size_t slots;
    size_t capsules = 1;
    size_t chains = 1;  // of each diagram. With one, every node depends on the node before it
  };

  Workload(const Params& params, Shape shape, uint64_t seed = 0);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  ~Workload() = default;

  SlotKey key;
  std::vector<Diagram> diagrams;
  std::vector<Bytes> capsules;
  std::vector<Evaluator::Job> jobs;  // every diagram for every capsule
};

// Both throw kSystem unless the evaluator gives the very bits that the CPU does.
void compare_with_cpu(Evaluator& evaluator, const Workload& workload);

// On small workloads under both parameter sets.
void compare_with_cpu(Evaluator& evaluator);

}  // namespace portcullis::gpu
