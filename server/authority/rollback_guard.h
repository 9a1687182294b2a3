#pragma once

#include <mutex>

#include "server/authority/installation.h"
#include "server/authority/storage/store.h"

namespace portcullis {

// Notices that the database has gone back in time, as when a copy of its disk is put back or a failover loses commits.
// A reply carries the newest position in the audit log that this replica knows, with a code that only this
// installation can make, and clients send back their newest. If the database lacks a position that once existed, the
// guard holds everything, as a restore does. It may be used from many threads.
class RollbackGuard {
 public:
  RollbackGuard(const Installation& installation, Database::Opener open);

  // `view` is no older than the call that brought the position. Throws kUnauthenticated after a rollback.
  void check_client(Database& view, std::string_view encoded_position);

  // The same for a position that `newest` gave before the view was taken.
  void check(Database& view, const store::LogPosition& seen);

  // For a writer, which cannot wait for the hold. Throws kUnavailable until `check` has made it.
  void check_before_writing(Database& database, const store::LogPosition& current) const;

  // For any position that is durable.
  void advance(const store::LogPosition& position);

  store::LogPosition newest() const;
  std::string encoded_newest() const { return encode(newest()); }

 private:
  std::string encode(const store::LogPosition& position) const;
  std::optional<store::LogPosition> decode(std::string_view encoded) const;
  void hold(const store::LogPosition& seen);

  const Installation& installation_;
  Database::Opener open_;
  std::mutex holding_;

  mutable std::mutex mutex_;
  store::LogPosition newest_;
};

}  // namespace portcullis
