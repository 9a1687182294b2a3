#pragma once

#include <memory>
#include <string>
#include <variant>

#include "gpu/kernels.h"

namespace portcullis::gpu {

using Kernel = std::variant<PsiKernel, NodeKernel, SlotKernel, ProductKernel>;

// Freed when it goes, once nothing queued uses it. It must go before its device.
using Memory = std::shared_ptr<void>;

// What the evaluator needs of a GPU. Copies and launches are queued and run in order, and nothing is sure to have
// happened until `wait`. Every call throws kSystem on failure. Several threads may call `copy` at once.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  virtual size_t free_bytes() const = 0;

  virtual Memory allocate(size_t bytes) = 0;

  // Host memory that copies can use while the host goes on.
  virtual Memory allocate_pinned(size_t bytes) = 0;

  // Between pinned memory and the device, either way, or within the device.
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void launch(size_t blocks, const Kernel& kernel) = 0;
  virtual void wait() = 0;
};

template <class T>
T* as(const Memory& memory) {
  return static_cast<T*>(memory.get());
}

}  // namespace portcullis::gpu
