#pragma once

#include <nats/nats.h>

#include <chrono>
#include <functional>
#include <thread>

#include "lattice/base/bytes.h"
#include "lattice/base/owned.h"
#include "server/proxy/nats_settings.h"

namespace portcullis {

// NATS JetStream as a set of append-only logs. It has no consumers, and so no state but the messages. Each call waits
// out an election and then throws kUnavailable. It may be used from many threads.
class JetStream {
 public:
  static constexpr size_t kLargestEntry = size_t{640} << 10;

  struct Extent {
    std::string id;  // 16 random hexadecimal digits, chosen when the stream is made
    uint64_t first = 1;
    uint64_t last = 0;
    std::chrono::seconds max_age{};  // 0 is for ever
  };

  struct Entry {
    std::string data;
    int64_t stored_at;
  };

  using Handler = std::function<void(const std::string& stream, std::string_view news)>;

  // `on_news` hears, on a thread of its own, what other proxies announce.
  JetStream(const NatsSettings& settings, Handler on_news);

  bool is_connected() const;

  std::optional<Extent> describe(const std::string& stream) const;

  // Makes the stream, with three replicas in a cluster, or gives it this age.
  Extent ensure(const std::string& stream, std::chrono::seconds max_age) const;

  // Returns the sequence number once a quorum has the entry. An entry that is repeated within two minutes is stored
  // once.
  uint64_t append(const std::string& stream, ByteView data) const;

  // Empty if it has expired or was deleted, or the stream no longer has this id. The entry must have been acknowledged.
  std::optional<Entry> read(const std::string& stream, const std::string& id, uint64_t sequence) const;

  // At most once, and perhaps not at all.
  void announce(const std::string& stream, const std::string& news) const;

 private:
  using Info = Owned<jsStreamInfo, jsStreamInfo_Destroy>;

  Info find(const std::string& stream) const;
  Info create(const std::string& stream, std::chrono::seconds max_age) const;
  std::optional<Entry> try_read(const std::string& stream, uint64_t sequence) const;

  Owned<natsConnection, natsConnection_Destroy> connection_;
  Owned<jsCtx, jsCtx_Destroy> context_;
  Owned<natsSubscription, natsSubscription_Destroy> news_;
  std::jthread listener_;
};

}  // namespace portcullis
