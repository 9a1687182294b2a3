#include "server/authority/access_editor.h"

#include "lattice/policy/identity.h"
#include "lattice/policy/text.h"
#include "server/authority/grants.h"
#include "server/authority/storage/store.h"

namespace portcullis {

v1::Principal existing_principal(Database& database, const std::string& name) {
  std::optional<v1::Principal> principal = store::principal(database, name);
  if (principal) return std::move(*principal);
  throw Error(Fault::kNotFound, "there is no principal {}; `portcullis admin user add` adds one", in_quotes(name));
}

const PublicParameters& AccessEditor::newest(const std::string& authority) {
  SharedParameters& parameters = newest_[authority];
  if (!parameters) parameters = load_parameters(store::newest_version(database_, authority).parameters);
  return *parameters;
}

v1::Grant AccessEditor::add(const std::string& principal, const v1::Grant& wanted, bool from_now) {
  const std::string& authority = wanted.authority();
  if (authority.empty()) {
    v1::Grant grant = with_canonical_pattern(wanted);
    grant.clear_first_version();
    store::remove_grant(database_, principal, grant);
    store::add_grant(database_, principal, grant);
    return *change_.add_grants() = grant;
  }
  const PublicParameters& parameters = newest(authority);
  const uint32_t next_version = parameters.key().context().version + 1;
  v1::Grant grant = checked_grant(parameters, wanted);
  if (from_now && !gives_keys(grant)) throw Error(Fault::kInvalid, "--from-now is for grants that give keys");
  const store::Standing standing = store::standing(database_, principal, authority);
  if (gives_keys(grant)) grant.set_first_version(from_now ? next_version : standing.first_version);
  if (grant.first_version() == next_version) rotating_.insert(authority);
  for (const v1::Grant& earlier : store::grants(database_, principal, authority)) {
    if (!replaces(grant, earlier)) continue;
    store::remove_grant(database_, principal, earlier);
    grant.set_first_version(std::max(grant.first_version(), earlier.first_version()));
    if (standing.has_had_keys && narrows(parameters, grant, earlier)) rotating_.insert(authority);
  }
  store::add_grant(database_, principal, grant);
  return *change_.add_grants() = grant;
}

bool AccessEditor::remove(const std::string& principal, v1::Grant which) {
  which = with_canonical_pattern(which);
  const std::string& authority = which.authority();
  const bool has_had_keys = store::standing(database_, principal, authority).has_had_keys;
  const int before = change_.grants_size();
  for (const v1::Grant& grant : store::grants(database_, principal, authority)) {
    if (which.kind() != v1::Grant::KIND_UNSPECIFIED && !replaces(which, grant)) continue;
    store::remove_grant(database_, principal, grant);
    *change_.add_grants() = grant;
    if (has_had_keys && gives_keys(grant)) rotating_.insert(authority);
  }
  return change_.grants_size() != before;
}

void AccessEditor::revoke(const std::string& principal) {
  const v1::Principal found = existing_principal(database_, principal);
  if (found.revoked()) return;
  store::revoke_principal(database_, principal);
  if (found.role() == v1::ROLE_ADMIN && !store::has_enrolled_admin(database_)) {
    throw Error(Fault::kInvalid, "{} is the last admin; enrol another first", in_quotes(principal));
  }
  for (const v1::Grant& grant : store::grants(database_, principal)) {
    store::remove_grant(database_, principal, grant);
    *change_.add_grants() = grant;
  }
  outdate_keys(principal);
}

void AccessEditor::outdate_keys(const std::string& principal) {
  for (const std::string& authority : store::authorities_with_keys_of(database_, principal))
    rotating_.insert(authority);
}

void AccessEditor::finish() {
  for (const std::string& authority : std::exchange(rotating_, {})) {
    v1::AccessChange::Rotation& rotation = *change_.add_rotations();
    rotation.set_authority(authority);
    rotation.set_version(rotator_.rotate(authority));
  }
  newest_.clear();
}

}  // namespace portcullis
