#include <iostream>
#include <sstream>

#include "client/cli/commands.h"
#include "client/cli/terminal.h"
#include "client/sdk/client.h"
#include "client/sdk/clock.h"
#include "client/sdk/names.h"
#include "lattice/policy/identity.h"
#include "lattice/policy/text.h"

namespace portcullis::commands {
namespace {

const v1::Authority::Version& newest(const v1::Authority& authority) { return *authority.versions().rbegin(); }

void announce(const v1::Authority& authority) {
  say("Authority " + describe_version(authority.name(), newest(authority).number()) + " is ready: scheme " +
      authority.scheme() + ", fingerprint " + newest(authority).fingerprint());
}

void announce_rotations(const v1::AccessChange& change) {
  for (const auto& rotation : change.rotations()) {
    say("Rotated to " + describe_version(rotation.authority(), rotation.version()) + ". Fetch its public files again.");
  }
}

// With no option, the grant is of this kind.
v1::Grant grant_of(const Arguments& arguments, v1::Grant::Kind plain) {
  v1::Grant grant;
  grant.set_authority(arguments.authority);
  grant.set_kind(arguments.publish ? v1::Grant::KIND_PUBLISH : plain);
  for (const auto& [kind, value] : {std::pair(v1::Grant::KIND_IDENTITY, arguments.identity),
                                    std::pair(v1::Grant::KIND_ATTRIBUTES, arguments.attributes),
                                    std::pair(v1::Grant::KIND_POLICY, arguments.policy)}) {
    if (!value) continue;
    grant.set_kind(kind);
    grant.set_value(*value);
  }
  return grant;
}

// Parsed here too, so that a file in another encoding gets an error with its line.
std::string read_schema(const std::string& path) { return Schema(read_file(path)).text(); }

}  // namespace

void create_authority(const Arguments& arguments) {
  v1::CreateAuthorityRequest request;
  request.set_name(arguments.authority);
  request.set_scheme(arguments.scheme);
  if (arguments.schema_file) request.set_schema(read_schema(*arguments.schema_file));
  announce(Client(arguments.profile()).create_authority(request));
}

void rotate_authority(const Arguments& arguments) {
  v1::RotateAuthorityRequest request;
  request.set_name(arguments.authority);
  if (arguments.schema_file) request.set_schema(read_schema(*arguments.schema_file));
  announce(Client(arguments.profile()).rotate_authority(request));
}

void show_authority(const Arguments& arguments) {
  const v1::Authority authority = Client(arguments.profile()).get_authority(arguments.authority);
  if (arguments.json) {
    std::cout << to_json(authority) << '\n';
    return;
  }
  Listing listing(false, {"VERSION", "SCHEME", "SET", "CREATED", "FINGERPRINT"});
  for (const auto& version : authority.versions()) {
    listing.add(version, {std::to_string(version.number()), authority.scheme(), version.parameter_set(),
                          format_time(version.created_at()), version.fingerprint()});
  }
  listing.finish();
  std::istringstream schema(authority.schema().empty() ? "" : "\n" + authority.schema());
  for (std::string line; std::getline(schema, line);) std::cout << printable(line) << '\n';
}

void list_authorities(const Arguments& arguments) {
  Listing listing(arguments.json, {"NAME", "SCHEME", "VERSION", "FINGERPRINT"});
  Client(arguments.profile()).list_authorities([&](const v1::Authority& authority) {
    const auto& version = newest(authority);
    listing.add(authority,
                {authority.name(), authority.scheme(), std::to_string(version.number()), version.fingerprint()});
  });
  listing.finish();
}

void add_user(const Arguments& arguments) {
  v1::AddPrincipalRequest request;
  request.set_name(canonical_identity(arguments.principal));
  if (!arguments.role.empty()) request.set_role(parse_role(arguments.role));
  request.set_same_person(arguments.same_person);
  request.set_new_person(arguments.new_person);
  const Invitation invitation = Client(arguments.profile()).add_principal(request);
  say("Give this token to " + invitation.principal + " for `portcullis login`. It works once, until " +
      format_time(invitation.expires_at) + ".");
  std::cout << invitation.token << '\n';
}

void list_users(const Arguments& arguments) {
  Listing listing(arguments.json, {"NAME", "ROLE", "STATE", "GRANTS"});
  Client(arguments.profile()).list_principals([&](const v1::Principal& principal) {
    std::string grants;
    for (const v1::Grant& grant : principal.grants()) {
      grants += (grants.empty() ? "" : "; ") + grant.authority() + ": " + describe_grant(grant);
    }
    const char* state = principal.enrolled() ? "enrolled" : "invited";
    listing.add(principal,
                {principal.name(), name_of(principal.role()), principal.revoked() ? "revoked" : state, grants});
  });
  listing.finish();
}

void revoke_user(const Arguments& arguments) {
  const std::string name = canonical_identity(arguments.principal);
  const v1::AccessChange change = Client(arguments.profile()).revoke_principal(name);
  say("Revoked " + name + ".");
  announce_rotations(change);
}

void grant(const Arguments& arguments) {
  v1::AddGrantRequest request;
  request.set_principal(canonical_identity(arguments.principal));
  *request.mutable_grant() = grant_of(arguments, v1::Grant::KIND_SIGN);
  request.set_from_now(arguments.from_now);
  const v1::AccessChange change = Client(arguments.profile()).add_grant(request);
  for (const v1::Grant& added : change.grants()) {
    say("Granted to " + request.principal() + " on " + added.authority() + ": " + describe_grant(added));
  }
  announce_rotations(change);
}

void ungrant(const Arguments& arguments) {
  v1::RemoveGrantsRequest request;
  request.set_principal(canonical_identity(arguments.principal));
  *request.mutable_grant() = grant_of(arguments, v1::Grant::KIND_UNSPECIFIED);
  const v1::AccessChange change = Client(arguments.profile()).remove_grants(request);
  for (const v1::Grant& removed : change.grants()) {
    say("Removed from " + request.principal() + " on " + removed.authority() + ": " + describe_grant(removed));
  }
  announce_rotations(change);
}

void list_audit(const Arguments& arguments) {
  Listing listing(arguments.json,
                  {"RECORD", "TIME", "PRINCIPAL", "ACTION", "OUTCOME", "AUTHORITY", "VERSION", "DETAIL"});
  const auto add = [&](const v1::AuditRecord& record) {
    listing.add(record, {std::to_string(record.sequence()), format_time(record.time()), record.principal(),
                         record.action(), record.denied() ? "denied" : "ok", record.authority(),
                         record.version() != 0 ? std::to_string(record.version()) : "", record.detail()});
  };
  Client(arguments.profile()).list_audit_records(add, arguments.after);
  listing.finish();
}

void verify_audit(const Arguments& arguments) {
  const AuditChain chain = Client(arguments.profile()).verify_audit_log();
  std::cout << "The chain of " << chain.length << " records is intact, and ends in " << chain.head << '\n';
}

}  // namespace portcullis::commands
