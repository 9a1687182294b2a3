#pragma once

#include "gpu/device_key.h"
#include "gpu/workspace.h"
#include "lattice/evaluate/evaluator.h"

namespace portcullis::gpu {

// Evaluates one batch: up to Workspace::kMostPaths jobs that share a capsule. `prepared` says where each job's diagram
// is on the device, and `results` has a block for each job.
void evaluate_batch(Workspace& workspace, const DeviceKey& key, std::span<const Evaluator::Job> jobs,
                    std::span<const Word* const> prepared, std::span<Polys> results);

}  // namespace portcullis::gpu
