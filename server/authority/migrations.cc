#include "server/authority/migrations.h"

#include "client/sdk/clock.h"
#include "lattice/base/error.h"

namespace portcullis {
namespace {

// Migration N is entry N - 1. One that has shipped never changes: append another.
constexpr std::array kMigrations = {R"(
CREATE TABLE certificate_authority (
  certificate TEXT NOT NULL,
  sealed_key BLOB NOT NULL
);
CREATE TABLE principals (
  name TEXT PRIMARY KEY,
  role TEXT NOT NULL,
  revoked INTEGER NOT NULL,
  created_at BIGINT NOT NULL
);
CREATE TABLE certificates (
  id TEXT PRIMARY KEY,
  principal TEXT NOT NULL REFERENCES principals,
  expires_at BIGINT NOT NULL
);
CREATE INDEX certificates_by_principal ON certificates (principal);
CREATE TABLE join_tokens (
  digest BLOB PRIMARY KEY,
  principal TEXT NOT NULL REFERENCES principals,
  expires_at BIGINT NOT NULL,
  state TEXT NOT NULL
);
CREATE INDEX join_tokens_by_principal ON join_tokens (principal);
CREATE TABLE authorities (
  name TEXT PRIMARY KEY,
  scheme TEXT NOT NULL
);
CREATE TABLE versions (
  authority TEXT NOT NULL REFERENCES authorities,
  number BIGINT NOT NULL,
  parameter_set TEXT NOT NULL,
  fingerprint BLOB NOT NULL,
  created_at BIGINT NOT NULL,
  sealed_seed BLOB NOT NULL,
  attribute_schema TEXT NOT NULL,
  public_key BLOB NOT NULL,
  PRIMARY KEY (authority, number)
);
CREATE TABLE grants (
  principal TEXT NOT NULL REFERENCES principals,
  authority TEXT NOT NULL REFERENCES authorities,
  kind TEXT NOT NULL,
  value TEXT NOT NULL,
  first_version BIGINT NOT NULL
);
CREATE INDEX grants_by_principal ON grants (principal, authority);
CREATE TABLE standings (
  principal TEXT NOT NULL REFERENCES principals,
  authority TEXT NOT NULL REFERENCES authorities,
  first_version BIGINT NOT NULL,
  has_had_keys INTEGER NOT NULL,
  PRIMARY KEY (principal, authority)
);
CREATE TABLE audit (
  sequence INTEGER PRIMARY KEY,
  time BIGINT NOT NULL,
  principal TEXT NOT NULL,
  action TEXT NOT NULL,
  authority TEXT NOT NULL,
  version BIGINT NOT NULL,
  detail TEXT NOT NULL,
  denied INTEGER NOT NULL,
  hash TEXT NOT NULL
);
)"};

}  // namespace

void migrate(Database& database) {
  database.run_script("CREATE TABLE IF NOT EXISTS migrations (number INTEGER PRIMARY KEY, applied_at BIGINT NOT NULL)");
  const int64_t applied = database.run("SELECT coalesce(max(number), 0) FROM migrations")[0].number(0);
  if (applied > std::ssize(kMigrations)) {
    throw Error(Fault::kDamaged, "the database has migration " + std::to_string(applied) + ", from a newer Portcullis");
  }
  for (int64_t number = applied + 1; number <= std::ssize(kMigrations); ++number) {
    database.run_script(kMigrations.at(number - 1));
    database.run("INSERT INTO migrations VALUES ($1, $2)", {number, unix_now()});
  }
}

}  // namespace portcullis
