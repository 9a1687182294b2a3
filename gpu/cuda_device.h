#pragma once

#include "gpu/device.h"

namespace portcullis::gpu {

// The first GPU that CUDA_VISIBLE_DEVICES shows. Throws kSystem, with the cause, if there is none to use.
std::unique_ptr<Device> open_cuda_device();

}  // namespace portcullis::gpu
