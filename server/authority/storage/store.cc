// The installation, its secrets and its audit log.
#include "server/authority/storage/store.h"

#include "server/authority/storage/rows.h"

namespace portcullis::store {
namespace {

v1::AuditRecord to_audit_record(const Row& row) {
  v1::AuditRecord record;
  record.set_sequence(row.number(0));
  record.set_time(row.number(1));
  record.set_principal(row.bytes(2));
  record.set_action(row.bytes(3));
  record.set_authority(row.bytes(4));
  record.set_version(row.number(5));
  record.set_detail(row.bytes(6));
  record.set_denied(row.number(7) != 0);
  record.set_hash(row.bytes(8));
  return record;
}

}  // namespace

std::optional<Installation> installation(Database& db) {
  return first(db.run("SELECT ca_certificate, wrapped_root, holds_newcomers FROM installation"),
               [](const Row& row) { return Installation{row.bytes(0), row.bytes(1), row.number(2) != 0}; });
}

void set_installation(Database& db, const Installation& installation) {
  db.execute(
      "INSERT INTO installation (ca_certificate, wrapped_root, changes, holds_newcomers) "
      "SELECT '', $1, 0, 0 WHERE NOT EXISTS (SELECT 1 FROM installation)",
      {Blob{}});
  db.execute("UPDATE installation SET ca_certificate = $1, wrapped_root = $2, holds_newcomers = $3",
             {installation.ca_certificate, Blob{installation.wrapped_root}, installation.holds_newcomers ? 1 : 0});
}

int64_t changes(Database& db) { return db.run("SELECT changes FROM installation").at(0).number(0); }

void count_change(Database& db) { db.execute("UPDATE installation SET changes = changes + 1"); }

AccessState access_state(Database& db) {
  const Row row = db.run("SELECT epoch, access_changes, has_leases FROM installation").at(0);
  return {row.number(0), row.number(1), row.number(2) != 0};
}

void count_access_change(Database& db) { db.execute("UPDATE installation SET access_changes = access_changes + 1"); }

void begin_leases(Database& db) { db.execute("UPDATE installation SET has_leases = 1"); }

void set_epoch(Database& db, int64_t epoch) { db.execute("UPDATE installation SET epoch = $1", {epoch}); }

int64_t backed_up_at(Database& db) { return db.run("SELECT backed_up_at FROM installation").at(0).number(0); }

void set_backed_up_at(Database& db, int64_t time) { db.execute("UPDATE installation SET backed_up_at = $1", {time}); }

void put_secret(Database& db, ByteView name, ByteView sealed) {
  db.execute("INSERT INTO secrets VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET sealed = $2",
             {Blob{name}, Blob{sealed}});
}

std::optional<std::string> secret(Database& db, ByteView name) {
  return first(db.run("SELECT sealed FROM secrets WHERE name = $1", {Blob{name}}), first_text);
}

std::vector<std::pair<std::string, std::string>> secrets_after(Database& db, ByteView name, int64_t count) {
  return all(db.run("SELECT name, sealed FROM secrets WHERE name > $1 ORDER BY name LIMIT $2", {Blob{name}, count}),
             [](const Row& row) { return std::pair(row.bytes(0), row.bytes(1)); });
}

void remove_secrets_under(Database& db, ByteView fingerprint) {
  const std::string last = fingerprint.string() + std::string(sizeof(Digest), '\xff');
  db.execute("DELETE FROM secrets WHERE name BETWEEN $1 AND $2", {Blob{fingerprint}, Blob{last}});
}

LogPosition log_position(Database& db) {
  constexpr const char* kSql =
      "SELECT epoch, coalesce((SELECT max(sequence) FROM audit), 0), "
      "coalesce((SELECT hash FROM audit ORDER BY sequence DESC LIMIT 1), '') FROM installation";
  const Database::Rows rows = db.run(kSql);
  const Row& row = rows.at(0);
  return {row.number(0), {static_cast<uint64_t>(row.number(1)), row.bytes(2)}};
}

bool passes_through(Database& db, const AuditChain& chain) {
  const auto sequence = static_cast<int64_t>(chain.length);
  return sequence == 0 ||
         !db.run("SELECT 1 FROM audit WHERE sequence = $1 AND hash = $2", {sequence, chain.head}).empty();
}

int64_t time_of_newest_record(Database& db) {
  const auto rows = db.run("SELECT time FROM audit ORDER BY sequence DESC LIMIT 1");
  return rows.empty() ? 0 : rows[0].number(0);
}

AuditChain audit_chain(Database& db) {
  const auto rows = db.run("SELECT sequence, hash FROM audit ORDER BY sequence DESC LIMIT 1");
  return rows.empty() ? AuditChain() : AuditChain{static_cast<uint64_t>(rows[0].number(0)), rows[0].bytes(1)};
}

void append_audit_record(Database& db, AuditChain& chain, v1::AuditRecord& record) {
  chain.append(record);
  db.execute("INSERT INTO audit VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
             {static_cast<int64_t>(record.sequence()), record.time(), record.principal(), record.action(),
              record.authority(), record.version(), record.detail(), record.denied() ? 1 : 0, record.hash()});
}

std::vector<v1::AuditRecord> audit_records_after(Database& db, int64_t sequence, int64_t count) {
  return all(db.run("SELECT sequence, time, principal, action, authority, version, detail, denied, hash FROM audit "
                    "WHERE sequence > $1 ORDER BY sequence LIMIT $2",
                    {sequence, count}),
             to_audit_record);
}

}  // namespace portcullis::store
