// Giving and taking access. All of it happens inside the change, so that no key can be issued between the decision to
// rotate and the rotation.
#include "client/sdk/names.h"
#include "lattice/policy/identity.h"
#include "lattice/policy/text.h"
#include "server/authority/grants.h"
#include "server/authority/handlers.h"
#include "server/authority/rotation.h"

namespace portcullis::handlers {
namespace {

v1::Principal existing_principal(Database& database, const std::string& name) {
  std::optional<v1::Principal> principal = store::principal(database, name);
  if (principal) return std::move(*principal);
  throw Error(Fault::kNotFound, "there is no principal " + in_quotes(name) + "; `portcullis admin user add` adds one");
}

// One change to one principal's access.
class AccessEditor {
 public:
  AccessEditor(const Rotator& rotator, std::string principal, v1::AccessChange& response)
      : rotator_(rotator), database_(rotator.database), principal_(std::move(principal)), response_(response) {}

  void add(const v1::Grant& wanted, bool from_now) {
    if (existing_principal(database_, principal_).revoked()) {
      throw Error(Fault::kInvalid,
                  in_quotes(principal_) + " is revoked; `portcullis admin user add` brings a name back");
    }
    const SharedParameters newest = load_parameters(store::newest_version(database_, authority()).parameters);
    v1::Grant grant = checked_grant(*newest, wanted);
    if (from_now && !gives_keys(grant)) throw Error(Fault::kInvalid, "--from-now is for grants that give keys");
    const store::Standing standing = store::standing(database_, principal_, authority());
    if (gives_keys(grant)) grant.set_first_version(standing.first_version);
    bool rotating = from_now || grant.first_version() > newest->key().context().version;
    for (const v1::Grant& earlier : store::grants(database_, principal_, authority())) {
      if (!replaces(grant, earlier)) continue;
      store::remove_grant(database_, principal_, earlier);
      grant.set_first_version(std::max(grant.first_version(), earlier.first_version()));
      rotating = rotating || (standing.has_had_keys && narrows(*newest, grant, earlier));
    }
    if (rotating) rotate(authority());
    if (from_now) grant.set_first_version(response_.rotations(0).version());
    store::add_grant(database_, principal_, grant);
    note(grant);
  }

  void remove(v1::Grant which) {
    existing_principal(database_, principal_);
    store::find_version(database_, authority(), 0);
    if (which.kind() == v1::Grant::KIND_IDENTITY) which.set_value(canonical_identity_pattern(which.value()));
    for (const v1::Grant& grant : store::grants(database_, principal_, authority())) {
      if (which.kind() != v1::Grant::KIND_UNSPECIFIED && !replaces(which, grant)) continue;
      store::remove_grant(database_, principal_, grant);
      note(grant);
    }
    if (response_.grants().empty()) {
      throw Error(Fault::kNotFound,
                  in_quotes(principal_) + " has no such grant under authority " + in_quotes(authority()));
    }
    if (std::ranges::any_of(response_.grants(), gives_keys) &&
        store::standing(database_, principal_, authority()).has_had_keys) {
      rotate(authority());
    }
  }

  void revoke() {
    const v1::Principal principal = existing_principal(database_, principal_);
    if (principal.revoked()) return;
    store::revoke_principal(database_, principal_);
    if (principal.role() == v1::ROLE_ADMIN && !store::has_enrolled_admin(database_)) {
      throw Error(Fault::kInvalid, in_quotes(principal_) + " is the last admin; enrol another first");
    }
    for (const v1::Grant& grant : store::grants(database_, principal_)) {
      store::remove_grant(database_, principal_, grant);
      *response_.add_grants() = grant;
    }
    for (const std::string& held : store::authorities_with_keys_of(database_, principal_)) rotate(held);
  }

 private:
  std::string authority() const { return rotator_.records.front().authority(); }

  void note(const v1::Grant& grant) {
    v1::AuditRecord& record = rotator_.records.front();
    record.set_detail(record.detail() + (response_.grants().empty() ? ": " : "; ") + describe_grant(grant));
    *response_.add_grants() = grant;
  }

  void rotate(const std::string& name) {
    v1::AccessChange::Rotation& rotation = *response_.add_rotations();
    rotation.set_authority(name);
    rotation.set_version(rotator_.rotate(name));
  }

  Rotator rotator_;
  Database& database_;
  std::string principal_;
  v1::AccessChange& response_;
};

Plan edit_access(Context& context, const std::string& principal, v1::AccessChange& response,
                 std::function<void(AccessEditor&)> edit) {
  const std::string name = canonical_identity(principal);
  context.record.set_detail(name);
  return {{context.record},
          [name, &response, &seal_key = context.server.seal_key, edit = std::move(edit)](Database& database,
                                                                                         Records& records) {
            AccessEditor editor({database, records, seal_key}, name, response);
            edit(editor);
          }};
}

}  // namespace

Plan add_grant(Context& context, const v1::AddGrantRequest& request, v1::AccessChange& response) {
  select_authority(context, request.grant().authority());
  return edit_access(context, request.principal(), response,
                     [&](AccessEditor& editor) { editor.add(request.grant(), request.from_now()); });
}

Plan remove_grants(Context& context, const v1::RemoveGrantsRequest& request, v1::AccessChange& response) {
  select_authority(context, request.grant().authority());
  return edit_access(context, request.principal(), response,
                     [&](AccessEditor& editor) { editor.remove(request.grant()); });
}

Plan revoke_principal(Context& context, const v1::RevokePrincipalRequest& request, v1::AccessChange& response) {
  return edit_access(context, request.name(), response, &AccessEditor::revoke);
}

}  // namespace portcullis::handlers
