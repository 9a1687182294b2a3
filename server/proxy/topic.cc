#include "server/proxy/topic.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>

#include "client/sdk/clock.h"
#include "client/sdk/messages.h"
#include "lattice/base/error.h"
#include "lattice/base/format.h"
#include "lattice/base/stream.h"

namespace portcullis {
namespace {

using namespace std::chrono_literals;

constexpr size_t kPartBytes = size_t{512} << 10;
constexpr size_t kIdFieldBytes = kCapsuleIdBytes / 3;  // the stream's id, a sequence number and a nonce
constexpr size_t kParsedEntryBytes = 2 * JetStream::kLargestEntry;

bool is_well_formed(const v1::MessageBatch& batch) {
  const auto count = static_cast<size_t>(batch.messages_size());
  const auto is_valid = [&](const auto& message) {
    return message.capsule() < static_cast<size_t>(batch.capsule_ids_size()) &&
           message.sealed().size() <= kLongestMessage + Aead::kTagBytes;
  };
  return count != 0 && count <= kMostBatchMessages && batch.capsule_ids_size() <= batch.messages_size() &&
         batch.ByteSizeLong() <= kLargestBatchBytes && std::ranges::all_of(batch.messages(), is_valid);
}

void require(bool found) {
  if (!found) throw Error(Fault::kNotFound, "the capsule is unknown, too old or another publisher's");
}

std::string stream_id_of(const std::string& capsule_id) { return hex(capsule_id.substr(0, kIdFieldBytes)); }

}  // namespace

Topic::Topic(const TopicResources& resources, const std::string& name)
    : resources_(resources),
      jetstream_(resources.jetstream),
      messages_(messages_stream(name)),
      capsules_(name + "_capsules") {}

// A message may name a capsule for 20 minutes, so with an hour more no capsule expires before its messages.
Topic::Extent Topic::open_capsules(std::chrono::seconds message_age) const {
  return jetstream_.ensure(capsules_, message_age != 0s ? message_age + 1h : 0s);
}

Topic::Extent Topic::open_streams() const {
  const std::optional<Extent> existing = jetstream_.describe(messages_);
  const auto age = resources_.retention.value_or(existing ? existing->max_age : std::chrono::days(7));
  open_capsules(age);
  return jetstream_.ensure(messages_, age);
}

Topic::Extent Topic::refresh() {
  std::unique_lock lock(mutex_);
  const Extent known = extent_;
  lock.unlock();
  std::optional<Extent> found = known.id.empty() ? std::nullopt : jetstream_.describe(messages_);
  if (!found || found->id != known.id) {
    found = open_streams();
  } else if (found->max_age != known.max_age) {
    open_capsules(found->max_age);
  }
  lock.lock();
  if (found->id == extent_.id) found->last = std::max(found->last, extent_.last);
  if (found->id != extent_.id || found->last != extent_.last) extended_.notify_all();
  refreshed_at_ = Clock::now();
  return extent_ = *found;
}

// News can be lost, so one caller a second asks NATS.
Topic::Extent Topic::recent_extent() {
  if (const std::lock_guard lock(mutex_); !extent_.id.empty()) {
    if (Clock::now() - refreshed_at_ < 1s) return extent_;
    refreshed_at_ = Clock::now();
  }
  return refresh();
}

Topic::Extent Topic::wait_for(uint64_t sequence) {
  std::unique_lock lock(mutex_);
  extended_.wait_for(lock, 1s, [&] { return extent_.last >= sequence; });
  lock.unlock();
  return recent_extent();
}

void Topic::extend(const std::string& stream_id, uint64_t last) {
  const std::lock_guard lock(mutex_);
  if (stream_id != extent_.id || last <= extent_.last) return;
  extent_.last = last;
  extended_.notify_all();
}

void Topic::hear(std::string_view news) {
  const size_t space = news.find(' ');
  uint64_t last = 0;
  if (absl::SimpleAtoi(std::string(news.substr(space + 1)), &last)) extend(std::string(news.substr(0, space)), last);
}

std::string Topic::store_capsule(const v1::CapsuleHeader& header, const std::string& publisher, ByteView bytes) {
  const std::string stream_id = open_capsules(refresh().max_age).id;
  v1::StoredCapsule stored;
  *stored.mutable_header() = header;
  stored.set_publisher(publisher);
  stored.set_nonce(random_secret().data(), kIdFieldBytes);
  for (size_t done = 0; done < bytes.size(); done += kPartBytes) {
    stored.add_part_sequences(
        jetstream_.append(capsules_, bytes.subspan(done, std::min(kPartBytes, bytes.size() - done))));
  }
  const uint64_t sequence = jetstream_.append(capsules_, stored.SerializeAsString());
  return boost::algorithm::unhex(stream_id) + ByteView(little_endian(sequence)).string() + stored.nonce();
}

void Topic::store_batch(const v1::MessageBatch& batch, const std::string& publisher) {
  if (!is_well_formed(batch)) {
    throw Error(
        Fault::kInvalid,
        "a batch is limited to 1 to 1,024 messages of 256 KiB and 512 KiB in all, each under one of its capsules");
  }
  for (const std::string& id : batch.capsule_ids()) {
    const std::shared_ptr<const Capsule> named = capsule(id);
    require(named->stored.publisher() == publisher &&
            std::chrono::seconds(unix_now() - named->stored_at) <= kCapsuleAcceptedFor);
  }
  const std::string stream_id = recent_extent().id;
  const uint64_t sequence = jetstream_.append(messages_, batch.SerializeAsString());
  resources_.batches.get(stream_id + std::to_string(sequence), kParsedEntryBytes, [&] { return Batch{batch}; });
  extend(stream_id, sequence);
  jetstream_.announce(messages_, formatted("{} {}", stream_id, sequence));
}

JetStream::Entry Topic::read(const std::string& stream, const std::string& stream_id, uint64_t sequence) const {
  std::optional<JetStream::Entry> entry = sequence != 0 ? jetstream_.read(stream, stream_id, sequence) : std::nullopt;
  require(entry.has_value());
  return std::move(*entry);
}

std::shared_ptr<const Topic::Batch> Topic::batch(const std::string& stream_id, uint64_t sequence) {
  return resources_.batches.get_or_make(stream_id + std::to_string(sequence), kParsedEntryBytes, [&] {
    Batch found;
    require(found.content.ParseFromString(read(messages_, stream_id, sequence).data) && is_well_formed(found.content));
    return found;
  });
}

std::shared_ptr<const Topic::Capsule> Topic::capsule(const std::string& id) {
  require(id.size() == kCapsuleIdBytes);
  return resources_.capsules.get_or_make(formatted("{} header {}", capsules_, id), kParsedEntryBytes, [&] {
    uint64_t sequence = 0;
    std::memcpy(&sequence, &id[kIdFieldBytes], sizeof sequence);
    const JetStream::Entry entry = read(capsules_, stream_id_of(id), sequence);
    Capsule found = {.stored_at = entry.stored_at};
    require(found.stored.ParseFromString(entry.data) && found.stored.nonce() == id.substr(2 * kIdFieldBytes));
    return found;
  });
}

std::shared_ptr<const Bytes> Topic::capsule_bytes(const std::string& id, size_t size) {
  const std::shared_ptr<const Capsule> described = capsule(id);
  return resources_.capsules.get_or_make(formatted("{} bytes {}", capsules_, id), size, [&] {
    Bytes bytes;
    bytes.reserve(size);
    for (const uint64_t sequence : described->stored.part_sequences()) {
      const std::string part = read(capsules_, stream_id_of(id), sequence).data;
      require(!part.empty() && bytes.size() + part.size() <= size);
      bytes.append_range(part);
    }
    require(bytes.size() == size);
    return bytes;
  });
}

}  // namespace portcullis
