#include "gpu/cuda_device.h"

#include <array>

#include "gpu/launch.h"
#include "lattice/base/error.h"
#include "lattice/base/owned.h"

namespace portcullis::gpu {
namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess) throw Error(Fault::kSystem, std::string("CUDA failed: ") + cudaGetErrorString(error));
}

class CudaDevice final : public Device {
 public:
  CudaDevice() {
    int driver = 0;
    check(cudaDriverGetVersion(&driver));
    if (driver == 0) throw Error(Fault::kSystem, "no NVIDIA driver is installed");
    check(cudaGetDeviceProperties(&properties_, 0));
    for (auto& stream : streams_) {
      cudaStream_t made = nullptr;
      check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
      stream.reset(made);
    }
  }

  std::string name() const override { return properties_.name; }

  size_t free_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    return free;
  }

  Memory allocate(size_t bytes) override {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {memory, cudaFree};
  }

  Memory allocate_pinned(size_t bytes) override {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes));
    return {memory, cudaFreeHost};
  }

  void copy(int queue, void* to, const void* from, size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, streams_.at(queue).get()));
  }

  void launch(int queue, size_t blocks, const Kernel& kernel) override {
    check(launch_on_cuda(streams_.at(queue).get(), blocks, kernel));
  }

  void wait(int queue) override { check(cudaStreamSynchronize(streams_.at(queue).get())); }

 private:
  cudaDeviceProp properties_{};
  std::array<Owned<CUstream_st, cudaStreamDestroy>, kQueues> streams_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device() { return std::make_unique<CudaDevice>(); }

}  // namespace portcullis::gpu
