#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <utility>

#include "gpu/device.h"
#include "lattice/base/error.h"

namespace portcullis::gpu {

// Runs the kernels on the host, as unkindly as a GPU may. Blocks, and the threads between two barriers, run in a
// shuffled order. Memory starts as garbage. Queued work is put off until it is waited for.
class HostDevice final : public Device {
 public:
  // A way to go wrong, for showing that the comparison notices.
  enum class Defect : uint8_t { kNone, kLostWait, kLostBlock };

  struct Log {
    size_t prepare_launches = 0;
    size_t product_launches = 0;
    size_t most_busy_queues = 0;
    size_t bytes = 0;                       // allocated now
    size_t launches_until_failure = ~0ULL;  // then one fails
  };

  explicit HostDevice(Log& log, Defect defect = Defect::kNone) : log_(log), defect_(defect) {}

  std::string name() const override { return "the emulated GPU"; }
  size_t free_bytes() const override { return 0; }

  Memory allocate(size_t bytes) override {
    log_.bytes += bytes;
    return {std::memset(::operator new(bytes), 0x5a, bytes), [&log = log_, bytes](void* memory) {
              log.bytes -= bytes;
              explicit_bzero(memory, bytes);
              ::operator delete(memory);
            }};
  }

  Memory allocate_pinned(size_t bytes) override { return allocate(bytes); }

  void copy(int queue, void* to, const void* from, size_t bytes) override {
    queues_.at(queue).emplace_back([=] { std::memcpy(to, from, bytes); });
  }

  void launch(int queue, size_t blocks, const Kernel& kernel) override {
    if (blocks == 0 || log_.launches_until_failure-- == 0) throw Error(Fault::kSystem, "the launch failed");
    log_.prepare_launches += std::holds_alternative<PrepareKernel>(kernel) ? 1 : 0;
    log_.product_launches += std::holds_alternative<ProductKernel>(kernel) ? 1 : 0;
    queues_.at(queue).emplace_back([=, this] {
      for (const int index : shuffled(blocks - (defect_ == Defect::kLostBlock ? 1 : 0))) {
        Block block(index, shuffled(kThreads));
        std::visit([&](const auto& body) { body(block); }, kernel);
      }
    });
    const size_t busy = std::ranges::count_if(queues_, [](const auto& work) { return !work.empty(); });
    log_.most_busy_queues = std::max(log_.most_busy_queues, busy);
  }

  void wait(int queue) override {
    if (defect_ == Defect::kLostWait && queue == 1) return;
    for (const auto& work : std::exchange(queues_.at(queue), {})) work();
  }

 private:
  class Block {
   public:
    template <class T>
    using Private = std::array<T, kThreads>;

    Block(int index, std::vector<int> order)
        : index_(index), order_(std::move(order)), shared_(kSharedWords, 0x5a5a5a5a5a5a) {}

    int index() const { return index_; }
    Word* shared() { return shared_.data(); }

    void step(const auto& f) {
      for (const int thread : order_) f(thread);
      std::ranges::reverse(order_);
    }

   private:
    int index_;
    std::vector<int> order_;
    std::vector<Word> shared_;
  };

  std::vector<int> shuffled(size_t count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    return order;
  }

  Log& log_;
  Defect defect_;
  std::mt19937 random_{1};
  std::array<std::vector<std::function<void()>>, kQueues> queues_;
};

}  // namespace portcullis::gpu
