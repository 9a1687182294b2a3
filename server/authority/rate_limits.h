#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

namespace portcullis {

// Lets each principal run up to a second ahead of its rate. It may be used from many threads.
class RateLimits {
 public:
  // Throws kOverloaded while the principal is further ahead. A batch is never split, and is paid for afterwards.
  void charge(const std::string& principal, uint32_t per_second, size_t items);

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  std::unordered_map<std::string, Clock::time_point> paid_off_at_;
  Clock::time_point swept_at_;
};

}  // namespace portcullis
