#pragma once

#include <condition_variable>

#include "lattice/base/cache.h"
#include "portcullis/v1/proxy.pb.h"
#include "server/proxy/jetstream.h"

namespace portcullis {

// What the topics of one proxy share.
struct TopicResources {
  const JetStream& jetstream;
  // Without it a stream keeps the retention that it has, and a new one gets seven days.
  std::optional<std::chrono::seconds> retention;
  Cache& batches;
  Cache& capsules;
};

// One authority's messages and capsules, in a stream each. It may be used from many threads.
class Topic {
 public:
  using Extent = JetStream::Extent;

  struct Batch {
    v1::MessageBatch content;
    size_t size() const { return content.SpaceUsedLong(); }
  };

  struct Capsule {
    v1::StoredCapsule stored;
    int64_t stored_at;
    size_t size() const { return stored.SpaceUsedLong(); }
  };

  Topic(const TopicResources& resources, const std::string& name);

  static std::string messages_stream(const std::string& name) { return name + "_messages"; }

  // Returns the capsule's id.
  std::string store_capsule(const v1::CapsuleHeader& header, const std::string& publisher, ByteView bytes);

  // Throws kInvalid if the batch is malformed, and kNotFound unless its capsules are recent and this publisher's.
  void store_batch(const v1::MessageBatch& batch, const std::string& publisher);

  // These three throw kNotFound if it has expired, was deleted or is malformed.
  std::shared_ptr<const Batch> batch(const std::string& stream_id, uint64_t sequence);
  std::shared_ptr<const Capsule> capsule(const std::string& id);
  std::shared_ptr<const Bytes> capsule_bytes(const std::string& id, size_t size);

  // As NATS has it now.
  Extent refresh();

  // Returns when there is a batch with this number, or after about a second.
  Extent wait_for(uint64_t sequence);

  // Of a batch that another proxy has stored.
  void hear(std::string_view news);

 private:
  using Clock = std::chrono::steady_clock;

  Extent open_streams() const;
  Extent open_capsules(std::chrono::seconds message_age) const;
  Extent recent_extent();
  void extend(const std::string& stream_id, uint64_t last);
  JetStream::Entry read(const std::string& stream, const std::string& stream_id, uint64_t sequence) const;

  const TopicResources& resources_;
  const JetStream& jetstream_;
  std::string messages_;
  std::string capsules_;
  std::mutex mutex_;
  std::condition_variable extended_;
  Extent extent_;
  Clock::time_point refreshed_at_;
};

}  // namespace portcullis
