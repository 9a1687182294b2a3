// Every query of the key authority.
#pragma once

#include <optional>

#include "client/sdk/audit_chain.h"
#include "server/authority/storage/database.h"

namespace portcullis::store {

struct Installation {
  std::string ca_certificate;
  std::string wrapped_root;
  bool holds_newcomers = false;  // those whom single sign-on adds, since a restore
};
std::optional<Installation> installation(Database& db);
void set_installation(Database& db, const Installation& installation);

// Counts the transactions that did more than extend the audit log.
int64_t changes(Database& db);
void count_change(Database& db);

// Everything that is encrypted under the seal key.
void put_secret(Database& db, ByteView name, ByteView sealed);
std::optional<std::string> secret(Database& db, ByteView name);
std::vector<std::pair<std::string, std::string>> secrets_after(Database& db, ByteView name, int64_t count);
void remove_secrets_under(Database& db, ByteView fingerprint);

// Principals come without their grants.
// Adding one that was revoked brings it back, but one that is held stays so.
void add_principal(Database& db, const std::string& name, v1::Role role);
void revoke_principal(Database& db, const std::string& name);
// Makes it an admin, whatever it was, with no certificate, token or account.
void reinstate_admin(Database& db, const std::string& name);
void set_rate_limit(Database& db, const std::string& name, std::optional<uint32_t> limit);

void hold_principal(Database& db, const std::string& name);
// Also voids every join token.
void hold_all_principals(Database& db);
// An empty name is all. Returns how many were held.
size_t confirm_principals(Database& db, const std::string& name);

// The account that single sign-on has bound a principal to, and when its latest token was issued.
struct Account {
  std::string subject;
  int64_t claims_issued_at = 0;
};
Account account(Database& db, const std::string& principal);
void set_account(Database& db, const std::string& principal, const Account& account);

bool has_enrolled_admin(Database& db);
std::optional<v1::Principal> principal(Database& db, const std::string& name);
std::vector<v1::Principal> principals_after(Database& db, const std::string& name, int64_t count);

// Or renews it. The principal's expired certificates and tokens go.
void add_certificate(Database& db, const std::string& id, const std::string& principal, int64_t expires_at);
std::optional<v1::Principal> holder_of_certificate(Database& db, const std::string& id);

struct StoredToken {
  std::string principal;
  int64_t expires_at;
  std::string state;  // open, used, replaced or voided
};
void replace_join_token(Database& db, const Digest& digest, const std::string& principal, int64_t expires_at);
std::optional<StoredToken> join_token(Database& db, const Digest& digest);
void use_join_token(Database& db, const Digest& digest);

void add_grant(Database& db, const std::string& principal, const v1::Grant& grant);
void remove_grant(Database& db, const std::string& principal, const v1::Grant& grant);
std::vector<v1::Grant> grants(Database& db, const std::string& principal);
std::vector<v1::Grant> grants(Database& db, const std::string& principal, const std::string& authority);

// With their principals.
std::vector<std::pair<std::string, v1::Grant>> grants_under(Database& db, const std::string& authority);

// What holds for a principal under an authority, whatever its grants.
struct Standing {
  uint32_t first_version = 0;
  bool has_had_keys = false;
};
Standing standing(Database& db, const std::string& principal, const std::string& authority);
void set_standing(Database& db, const std::string& principal, const std::string& authority, Standing standing);
std::vector<std::string> authorities_with_keys_of(Database& db, const std::string& principal);

using VersionState = v1::Authority::Version::State;

struct StoredVersion {
  v1::PublicParameters parameters;
  std::string sealed_seed;  // under the fingerprint's name; empty once it is destroyed
};
struct VersionId {
  std::string authority;
  uint32_t number;
  std::string fingerprint;
  VersionState state;
  bool restored;  // so that keys may have been issued of which the database knows nothing
};

// The first version creates the authority. Throws kExists if the number is taken.
void add_version(Database& db, const StoredVersion& version);
// Number 0 is the newest. Throws kNotFound.
VersionId find_version(Database& db, const std::string& authority, uint32_t number);
// Throws kDenied unless it is enabled.
VersionId find_enabled_version(Database& db, const std::string& authority, uint32_t number);
StoredVersion version(Database& db, const VersionId& id);
void set_version_state(Database& db, const VersionId& id, VersionState state, int64_t destroy_at);
std::vector<VersionId> versions_due_for_destruction(Database& db);
std::vector<VersionId> all_versions(Database& db);
void mark_backed_up(Database& db, const VersionId& id);
void mark_all_restored(Database& db);
int64_t count_not_backed_up(Database& db);
StoredVersion newest_version(Database& db, const std::string& authority);
// Throws kNotFound.
v1::Authority authority(Database& db, const std::string& name);
std::vector<std::string> authority_names_after(Database& db, const std::string& name, int64_t count);
bool has_authority(Database& db, const std::string& name);
void schedule_rotation(Database& db, const std::string& authority, int64_t every);
std::vector<std::string> authorities_due_for_rotation(Database& db);

AuditChain audit_chain(Database& db);
void append_audit_record(Database& db, AuditChain& chain, v1::AuditRecord& record);
std::vector<v1::AuditRecord> audit_records_after(Database& db, int64_t sequence, int64_t count);

}  // namespace portcullis::store
