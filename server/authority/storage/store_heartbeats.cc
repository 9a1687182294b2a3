#include "server/authority/storage/store_heartbeats.h"

#include "server/authority/storage/rows.h"

namespace portcullis::store {
namespace {

Beats to_beats(const Database::Rows& rows) {
  return {std::from_range, all(rows, [](const Row& row) { return std::pair(row.bytes(0), row.number(1)); })};
}

}  // namespace

Beats beats_of_replicas(Database& db) {
  return to_beats(db.run("SELECT name, beats FROM heartbeats WHERE kind = 'replica'"));
}

Beats beats_of_proxies(Database& db) {
  return to_beats(
      db.run("SELECT principals.name, coalesce(beats, 0) FROM principals "
             "LEFT JOIN heartbeats ON kind = 'proxy' AND heartbeats.name = principals.name "
             "WHERE state = 'active' AND role = 'proxy' AND EXISTS (SELECT 1 FROM certificates WHERE principal = "
             "principals.name)"));
}

void add_beat(Database& db, std::string_view kind, const std::string& name) {
  db.execute(
      "INSERT INTO heartbeats VALUES ($1, $2, 1) ON CONFLICT (kind, name) DO UPDATE SET beats = heartbeats.beats + 1",
      {kind, name});
}

void forget_replica(Database& db, const std::string& name) {
  db.execute("DELETE FROM heartbeats WHERE kind = 'replica' AND name = $1", {name});
}

}  // namespace portcullis::store
