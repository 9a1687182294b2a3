// All that nvcc compiles: this file, launch.cu and what they include. That stays C++20, since nvcc 13.0 knows no later
// standard. Its host compiler may also be an older GCC with another C++ library, so only plain types cross here.
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/kernels.h"

namespace portcullis::gpu {

// Defined for each kernel of kernels.h.
template <class Body>
cudaError_t launch_on_cuda(cudaStream_t stream, size_t blocks, const Body& body);

}  // namespace portcullis::gpu
