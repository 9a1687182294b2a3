#pragma once

#include <memory>
#include <string>
#include <variant>

#include "gpu/kernels.h"

namespace portcullis::gpu {

using Kernel = std::variant<PrepareKernel, SlotKernel, ProductKernel>;

// Freed when it goes, once nothing queued uses it.
using Memory = std::shared_ptr<void>;

// What the evaluator needs of a GPU. Work in one queue runs in order, queues overlap, and nothing is sure to have
// happened until `wait`. Every call throws kSystem on failure. It is for one thread at a time.
class Device {
 public:
  static constexpr int kQueues = 3;

  virtual ~Device() = default;

  virtual std::string name() const = 0;
  virtual size_t free_bytes() const = 0;

  virtual Memory allocate(size_t bytes) = 0;

  // Host memory that copies can use while the host goes on.
  virtual Memory allocate_pinned(size_t bytes) = 0;

  // Between the host and the device, either way.
  virtual void copy(int queue, void* to, const void* from, size_t bytes) = 0;
  virtual void launch(int queue, size_t blocks, const Kernel& kernel) = 0;
  virtual void wait(int queue) = 0;
};

template <class T>
T* as(const Memory& memory) {
  return static_cast<T*>(memory.get());
}

}  // namespace portcullis::gpu
