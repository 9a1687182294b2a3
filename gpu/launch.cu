#include <type_traits>

#include "gpu/launch.h"

namespace portcullis::gpu {
namespace {

struct CudaBlock {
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

template <class Body>
cudaError_t launch_on_cuda(cudaStream_t stream, size_t blocks, const Body& body) {
  static_assert(std::is_trivially_copyable_v<Body> && std::is_standard_layout_v<Body>);
  cudaGetLastError();  // which would otherwise report an earlier failure, such as an allocation's
  run<<<blocks, kThreads, 0, stream>>>(body);
  return cudaGetLastError();
}

template cudaError_t launch_on_cuda(cudaStream_t, size_t, const PsiKernel&);
template cudaError_t launch_on_cuda(cudaStream_t, size_t, const NodeKernel&);
template cudaError_t launch_on_cuda(cudaStream_t, size_t, const SlotKernel&);
template cudaError_t launch_on_cuda(cudaStream_t, size_t, const ProductKernel&);

}  // namespace portcullis::gpu
