#include "gpu/launch.h"

namespace portcullis::gpu {
namespace {

struct CudaBlock {
  template <class T>
  struct Private {
    __device__ T& operator[](int /*thread*/) { return value; }
    T value;
  };

  __device__ int index() const { return static_cast<int>(blockIdx.x); }
  __device__ Word* shared() const { return words; }

  template <class Function>
  __device__ __forceinline__ void step(Function f) const {
    f(static_cast<int>(threadIdx.x));
    __syncthreads();
  }

  Word* words;
};

template <class Body>
__global__ __launch_bounds__(kThreads) void run(const __grid_constant__ Body body) {
  __shared__ Word words[kSharedWords];
  CudaBlock block = {words};
  body(block);
}

}  // namespace

cudaError_t launch_on_cuda(cudaStream_t stream, size_t blocks, const Kernel& kernel) {
  cudaGetLastError();  // which would otherwise report an earlier failure, such as an allocation's
  std::visit([&](const auto& body) { run<<<blocks, kThreads, 0, stream>>>(body); }, kernel);
  return cudaGetLastError();
}

}  // namespace portcullis::gpu
