// Every query of the key authority.
#pragma once

#include <optional>

#include "client/sdk/audit_chain.h"
#include "server/authority/database.h"

namespace portcullis::store {

struct StoredCa {
  std::string certificate;
  std::string sealed_key;
};
void add_ca(Database& db, const StoredCa& ca);
StoredCa ca(Database& db);

// Principals come without their grants.
// Adding one that was revoked brings it back.
void add_principal(Database& db, const std::string& name, v1::Role role);
// Also ends its certificates and join tokens.
void revoke_principal(Database& db, const std::string& name);
bool has_enrolled_admin(Database& db);
std::optional<v1::Principal> principal(Database& db, const std::string& name);
std::vector<v1::Principal> principals_after(Database& db, const std::string& name, int64_t count);

void add_certificate(Database& db, const std::string& id, const std::string& principal, int64_t expires_at);
std::optional<v1::Principal> holder_of_certificate(Database& db, const std::string& id);

struct StoredToken {
  std::string principal;
  int64_t expires_at;
  std::string state;  // open, used or replaced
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

struct StoredVersion {
  v1::PublicParameters parameters;
  std::string sealed_seed;
};
struct VersionId {
  std::string authority;
  uint32_t number;
  std::string fingerprint;
};

// The first version creates the authority. Throws kExists if the number is taken.
void add_version(Database& db, const StoredVersion& version);
// Number 0 is the newest. Throws kNotFound.
VersionId find_version(Database& db, const std::string& authority, uint32_t number);
StoredVersion version(Database& db, const VersionId& id);
StoredVersion newest_version(Database& db, const std::string& authority);
// Throws kNotFound.
v1::Authority authority(Database& db, const std::string& name);
std::vector<std::string> authority_names_after(Database& db, const std::string& name, int64_t count);

AuditChain audit_chain(Database& db);
void append_audit_record(Database& db, AuditChain& chain, v1::AuditRecord& record);
std::vector<v1::AuditRecord> audit_records_after(Database& db, int64_t sequence, int64_t count);

}  // namespace portcullis::store
