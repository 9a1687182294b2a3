#pragma once

#include "gpu/device.h"
#include "lattice/evaluate/evaluator.h"

namespace portcullis::gpu {

// Prepared diagrams stay on the device, up to `cache_bytes`; a diagram that is larger than all of it goes to the CPU.
// Working memory takes 800 MB more. Calls take turns.
std::unique_ptr<Evaluator> make_evaluator(std::unique_ptr<Device> device, size_t cache_bytes);

}  // namespace portcullis::gpu
