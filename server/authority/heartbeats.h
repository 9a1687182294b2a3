#pragma once

#include <chrono>
#include <mutex>
#include <set>

#include "server/authority/storage/journal.h"
#include "server/authority/storage/store_heartbeats.h"

namespace portcullis {

// Finds out which proxies and replicas have stopped. Each replica counts a beat in the database for itself and for the
// proxies that call it, and watches whose counts stand still. No two clocks are compared. It may be used from many
// threads.
class Heartbeats {
 public:
  struct Absent {
    std::vector<std::string> proxies;
    std::vector<std::string> replicas;  // by host and port, as far as they are known
    size_t replica_count = 0;
  };

  // With 0 replicas, every one that has run is expected.
  explicit Heartbeats(size_t expected_replicas) : expected_replicas_(expected_replicas) {}

  void hear_proxy(const std::string& name);

  // Call it often, from one thread. A server that can have no replicas has no name.
  void update(Database& view, Journal& journal, const std::string& own_name);

  Absent absent() const;

 private:
  using Clock = std::chrono::steady_clock;

  class Watch {
   public:
    // Returns the names whose counts have stood still for too long.
    std::vector<std::string> silent_among(const store::Beats& beats);

   private:
    std::map<std::string, std::pair<int64_t, Clock::time_point>> last_change_;
  };

  size_t expected_replicas_;
  Watch proxies_;
  Watch replicas_;
  Clock::time_point updated_at_;

  mutable std::mutex mutex_;
  std::set<std::string> heard_;
  Absent absent_;
};

}  // namespace portcullis
