#include "server/authority/heartbeats.h"

namespace portcullis {
namespace {

using namespace std::chrono_literals;

constexpr auto kBeatEvery = 2s;
constexpr auto kAbsentAfter = 9s;

}  // namespace

std::vector<std::string> Heartbeats::Watch::silent_among(const store::Beats& beats) {
  const Clock::time_point now = Clock::now();
  std::erase_if(last_change_, [&](const auto& entry) { return !beats.contains(entry.first); });
  std::vector<std::string> silent;
  for (const auto& [name, count] : beats) {
    auto& last = last_change_.try_emplace(name, count, now).first->second;
    if (last.first != count) last = {count, now};
    if (now - last.second > kAbsentAfter) silent.push_back(name);
  }
  return silent;
}

void Heartbeats::hear_proxy(const std::string& name) {
  const std::lock_guard lock(mutex_);
  heard_.insert(name);
}

void Heartbeats::update(Database& view, Journal& journal, const std::string& own_name) {
  if (Clock::now() - updated_at_ < kBeatEvery) return;
  updated_at_ = Clock::now();

  store::Beats others = store::beats_of_replicas(view);
  others.erase(own_name);
  Absent absent = {proxies_.silent_among(store::beats_of_proxies(view)), replicas_.silent_among(others)};
  const size_t running = 1 + others.size() - absent.replicas.size();
  absent.replica_count =
      expected_replicas_ == 0 ? absent.replicas.size() : expected_replicas_ - std::min(expected_replicas_, running);
  std::vector<std::string> replaced;
  if (absent.replica_count == 0) replaced.swap(absent.replicas);

  std::unique_lock lock(mutex_);
  absent_ = std::move(absent);
  std::set<std::string> heard = std::exchange(heard_, {});
  lock.unlock();

  if (own_name.empty() && heard.empty()) return;
  const auto write = [own_name, heard = std::move(heard), replaced = std::move(replaced)](Database& database,
                                                                                          Records&) {
    if (!own_name.empty()) store::add_beat(database, "replica", own_name);
    for (const std::string& name : heard) store::add_beat(database, "proxy", name);
    for (const std::string& name : replaced) store::forget_replica(database, name);
  };
  journal.submit({{}, write, [](const std::optional<Error>&) {}});
}

Heartbeats::Absent Heartbeats::absent() const {
  const std::lock_guard lock(mutex_);
  return absent_;
}

}  // namespace portcullis
