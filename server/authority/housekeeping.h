#pragma once

#include <map>
#include <set>

#include "server/authority/handlers/handlers.h"
#include "server/authority/installation.h"
#include "server/authority/storage/readers.h"

namespace portcullis {

// What a server does unasked. Every replica does it, and the first to find something due does that.
class Housekeeping {
 public:
  Housekeeping(Resources& resources, const Installation& installation, Readers& readers, Metrics& metrics);

  // Rotates and destroys what is due, and updates the metrics. Returns whether the server is healthy.
  bool run();

 private:
  using Clock = std::chrono::steady_clock;

  // The time that this replica has run since a destruction's wait last changed.
  struct Countdown {
    int64_t wait = 0;
    Clock::duration counted{};
  };

  void look_at(Database& view);
  void report_clock();
  void update_metrics(Database& view);
  bool count_down_destructions(Database& view, Clock::duration elapsed);
  std::vector<std::string> rotated_in_the_future(Database& view);
  void start_due_work(std::vector<std::string> also_rotating);

  Resources& resources_;
  const Installation& installation_;
  Readers& readers_;
  prometheus::Gauge& not_backed_up_;
  prometheus::Gauge& backed_up_at_;
  prometheus::Gauge& held_;
  prometheus::Gauge& proxies_absent_;
  prometheus::Gauge& replicas_absent_;
  prometheus::Gauge& clock_jumped_;
  std::shared_ptr<std::atomic<bool>> working_ = std::make_shared<std::atomic<bool>>(false);
  bool failing_ = false;
  Clock::time_point ran_at_ = Clock::now();
  std::map<std::string, Countdown> countdowns_;  // by fingerprint
  std::set<std::string> rescheduled_;
};

}  // namespace portcullis
