#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <string>

namespace portcullis {

// Bounds how much of something one caller holds, and all callers together. It may be used from many threads.
class Quota {
 public:
  // Gives its amount back when it goes.
  using Share = std::shared_ptr<void>;

  // `what` is as "subscriptions".
  Quota(std::string what, size_t each, size_t all) : what_(std::move(what)), each_(each), all_(all) {}

  // Throws kOverloaded if there is no room.
  [[nodiscard]] Share take(const std::string& caller, size_t amount = 1);
  [[nodiscard]] Share wait_for(const std::string& caller);

 private:
  size_t held_by(const std::string& caller) const;
  Share hand_out(const std::string& caller, size_t amount);

  std::string what_;
  size_t each_;
  size_t all_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::map<std::string, size_t> held_;
  size_t total_ = 0;
};

}  // namespace portcullis
