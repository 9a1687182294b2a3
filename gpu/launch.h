#pragma once

#include <cuda_runtime_api.h>

#include "gpu/device.h"

namespace portcullis::gpu {

// All that needs nvcc.
cudaError_t launch_on_cuda(cudaStream_t stream, size_t blocks, const Kernel& kernel);

}  // namespace portcullis::gpu
