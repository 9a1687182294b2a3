#include "server/authority/store.h"

#include <algorithm>

#include "client/sdk/clock.h"
#include "client/sdk/names.h"
#include "client/sdk/public_file.h"
#include "lattice/base/error.h"
#include "lattice/policy/text.h"

namespace portcullis::store {
namespace {

using Blob = Database::Blob;
using Row = Database::Row;

auto all(const std::vector<Row>& rows, auto convert) {
  std::vector<decltype(convert(rows[0]))> items(rows.size());
  std::ranges::transform(rows, items.begin(), convert);
  return items;
}

auto first(const std::vector<Row>& rows, auto convert) {
  return rows.empty() ? std::nullopt : std::optional(convert(rows[0]));
}

v1::Principal to_principal(const Row& row) {
  v1::Principal principal;
  principal.set_name(row.bytes(0));
  principal.set_role(parse_role(row.bytes(1)));
  principal.set_enrolled(row.number(2) != 0);
  principal.set_revoked(row.number(3) != 0);
  return principal;
}

v1::Grant to_grant(const Row& row) {
  v1::Grant::Kind kind = v1::Grant::KIND_UNSPECIFIED;
  v1::Grant::Kind_Parse(row.bytes(1), &kind);
  v1::Grant grant;
  grant.set_authority(row.bytes(0));
  grant.set_kind(kind);
  grant.set_value(row.bytes(2));
  grant.set_first_version(row.number(3));
  return grant;
}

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

std::string scheme_of(Database& db, const std::string& authority) {
  const auto rows = db.run("SELECT scheme FROM authorities WHERE name = $1", {authority});
  if (rows.empty()) throw Error(Fault::kNotFound, "there is no authority " + in_quotes(authority));
  return rows[0].bytes(0);
}

}  // namespace

void add_ca(Database& db, const StoredCa& ca) {
  db.run("INSERT INTO certificate_authority VALUES ($1, $2)", {ca.certificate, Blob{ca.sealed_key}});
}

StoredCa ca(Database& db) {
  const auto rows = db.run("SELECT certificate, sealed_key FROM certificate_authority");
  if (rows.size() != 1) throw Error(Fault::kDamaged, "the database has no certificate authority");
  return {rows[0].bytes(0), rows[0].bytes(1)};
}

void add_principal(Database& db, const std::string& name, v1::Role role) {
  db.run("INSERT INTO principals VALUES ($1, $2, 0, $3) ON CONFLICT (name) DO UPDATE SET role = $2, revoked = 0",
         {name, name_of(role), unix_now()});
}

void revoke_principal(Database& db, const std::string& name) {
  db.run("UPDATE principals SET revoked = 1 WHERE name = $1", {name});
  db.run("UPDATE certificates SET expires_at = 0 WHERE principal = $1", {name});
  db.run("UPDATE join_tokens SET state = 'revoked' WHERE principal = $1 AND state = 'open'", {name});
}

bool has_enrolled_admin(Database& db) {
  return !db.run(
                "SELECT 1 FROM principals JOIN certificates ON principal = name WHERE role = 'admin' AND expires_at > "
                "$1 LIMIT 1",
                {unix_now()})
              .empty();
}

std::optional<v1::Principal> principal(Database& db, const std::string& name) {
  return first(db.run("SELECT name, role, (SELECT count(*) FROM certificates WHERE principal = name), revoked "
                      "FROM principals WHERE name = $1",
                      {name}),
               to_principal);
}

std::vector<v1::Principal> principals_after(Database& db, const std::string& name, int64_t count) {
  return all(db.run("SELECT name, role, (SELECT count(*) FROM certificates WHERE principal = name), revoked "
                    "FROM principals WHERE name > $1 ORDER BY name LIMIT $2",
                    {name, count}),
             to_principal);
}

void add_certificate(Database& db, const std::string& id, const std::string& principal, int64_t expires_at) {
  db.run("INSERT INTO certificates VALUES ($1, $2, $3)", {id, principal, expires_at});
}

// TLS checks the expiry only when a connection opens.
std::optional<v1::Principal> holder_of_certificate(Database& db, const std::string& id) {
  return first(db.run("SELECT name, role, 1, 0 FROM certificates JOIN principals ON principal = name "
                      "WHERE id = $1 AND expires_at > $2",
                      {id, unix_now()}),
               to_principal);
}

void replace_join_token(Database& db, const Digest& digest, const std::string& principal, int64_t expires_at) {
  db.run("UPDATE join_tokens SET state = 'replaced' WHERE principal = $1 AND state = 'open'", {principal});
  db.run("INSERT INTO join_tokens VALUES ($1, $2, $3, 'open')", {Blob{digest}, principal, expires_at});
}

std::optional<StoredToken> join_token(Database& db, const Digest& digest) {
  return first(db.run("SELECT principal, expires_at, state FROM join_tokens WHERE digest = $1", {Blob{digest}}),
               [](const Row& row) { return StoredToken{row.bytes(0), row.number(1), row.bytes(2)}; });
}

void use_join_token(Database& db, const Digest& digest) {
  db.run("UPDATE join_tokens SET state = 'used' WHERE digest = $1", {Blob{digest}});
}

void add_grant(Database& db, const std::string& principal, const v1::Grant& grant) {
  db.run("INSERT INTO grants VALUES ($1, $2, $3, $4, $5)",
         {principal, grant.authority(), v1::Grant::Kind_Name(grant.kind()), grant.value(), grant.first_version()});
}

void remove_grant(Database& db, const std::string& principal, const v1::Grant& grant) {
  db.run("DELETE FROM grants WHERE principal = $1 AND authority = $2 AND kind = $3 AND value = $4",
         {principal, grant.authority(), v1::Grant::Kind_Name(grant.kind()), grant.value()});
}

std::vector<v1::Grant> grants(Database& db, const std::string& principal) {
  return all(db.run("SELECT authority, kind, value, first_version FROM grants WHERE principal = $1 ORDER BY 1, 2, 3",
                    {principal}),
             to_grant);
}

std::vector<v1::Grant> grants(Database& db, const std::string& principal, const std::string& authority) {
  return all(db.run("SELECT authority, kind, value, first_version FROM grants WHERE principal = $1 AND authority = $2",
                    {principal, authority}),
             to_grant);
}

std::vector<std::pair<std::string, v1::Grant>> grants_under(Database& db, const std::string& authority) {
  return all(
      db.run("SELECT authority, kind, value, first_version, principal FROM grants WHERE authority = $1", {authority}),
      [](const Row& row) { return std::pair(row.bytes(4), to_grant(row)); });
}

Standing standing(Database& db, const std::string& principal, const std::string& authority) {
  const auto rows = db.run("SELECT first_version, has_had_keys FROM standings WHERE principal = $1 AND authority = $2",
                           {principal, authority});
  return rows.empty() ? Standing() : Standing{static_cast<uint32_t>(rows[0].number(0)), rows[0].number(1) != 0};
}

void set_standing(Database& db, const std::string& principal, const std::string& authority, Standing standing) {
  db.run(
      "INSERT INTO standings VALUES ($1, $2, $3, $4) "
      "ON CONFLICT (principal, authority) DO UPDATE SET first_version = $3, has_had_keys = $4",
      {principal, authority, standing.first_version, standing.has_had_keys ? 1 : 0});
}

std::vector<std::string> authorities_with_keys_of(Database& db, const std::string& principal) {
  return all(
      db.run("SELECT authority FROM standings WHERE principal = $1 AND has_had_keys = 1 ORDER BY 1", {principal}),
      [](const Row& row) { return row.bytes(0); });
}

void add_version(Database& db, const StoredVersion& version) {
  const v1::PublicParameters& p = version.parameters;
  db.run("INSERT INTO authorities VALUES ($1, $2) ON CONFLICT DO NOTHING", {p.authority(), p.scheme()});
  const auto added =
      db.run("INSERT INTO versions VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING RETURNING number",
             {p.authority(), p.version(), p.parameter_set(), Blob{p.fingerprint()}, unix_now(),
              Blob{version.sealed_seed}, p.schema(), Blob{p.public_key()}});
  if (added.empty()) {
    throw Error(Fault::kExists,
                "authority " +
                    (p.version() == 1 ? in_quotes(p.authority()) : describe_version(p.authority(), p.version())) +
                    " exists already");
  }
}

VersionId find_version(Database& db, const std::string& authority, uint32_t number) {
  const auto rows = db.run(
      "SELECT number, fingerprint FROM versions WHERE authority = $1 AND number BETWEEN $2 AND $3 "
      "ORDER BY number DESC LIMIT 1",
      {authority, number, number != 0 ? number : UINT32_MAX});
  if (rows.empty()) {
    scheme_of(db, authority);
    throw Error(Fault::kNotFound, "there is no authority " + describe_version(authority, number));
  }
  return {authority, static_cast<uint32_t>(rows[0].number(0)), rows[0].bytes(1)};
}

StoredVersion version(Database& db, const VersionId& id) {
  const Row row = db.run(
                        "SELECT parameter_set, attribute_schema, public_key, sealed_seed FROM versions "
                        "WHERE authority = $1 AND number = $2",
                        {id.authority, id.number})
                      .at(0);
  StoredVersion version = {.sealed_seed = row.bytes(3)};
  version.parameters.set_authority(id.authority);
  version.parameters.set_version(id.number);
  version.parameters.set_fingerprint(id.fingerprint);
  version.parameters.set_scheme(scheme_of(db, id.authority));
  version.parameters.set_parameter_set(row.bytes(0));
  version.parameters.set_schema(row.bytes(1));
  version.parameters.set_public_key(row.bytes(2));
  return version;
}

StoredVersion newest_version(Database& db, const std::string& authority) {
  return version(db, find_version(db, authority, 0));
}

v1::Authority authority(Database& db, const std::string& name) {
  v1::Authority authority;
  authority.set_name(name);
  authority.set_scheme(scheme_of(db, name));
  for (const Row& row : db.run(
           "SELECT number, parameter_set, fingerprint, created_at FROM versions WHERE authority = $1 ORDER BY number",
           {name})) {
    v1::Authority::Version& version = *authority.add_versions();
    version.set_number(row.number(0));
    version.set_parameter_set(row.bytes(1));
    version.set_fingerprint(hex(row.bytes(2)));
    version.set_created_at(row.number(3));
  }
  return authority;
}

std::vector<std::string> authority_names_after(Database& db, const std::string& name, int64_t count) {
  return all(db.run("SELECT name FROM authorities WHERE name > $1 ORDER BY name LIMIT $2", {name, count}),
             [](const Row& row) { return row.bytes(0); });
}

AuditChain audit_chain(Database& db) {
  const auto rows = db.run("SELECT sequence, hash FROM audit ORDER BY sequence DESC LIMIT 1");
  return rows.empty() ? AuditChain() : AuditChain{static_cast<uint64_t>(rows[0].number(0)), rows[0].bytes(1)};
}

void append_audit_record(Database& db, AuditChain& chain, v1::AuditRecord& record) {
  chain.append(record);
  db.run("INSERT INTO audit VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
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
