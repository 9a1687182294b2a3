#include <iostream>

#include "client/cli/commands.h"
#include "client/cli/terminal.h"
#include "client/sdk/client.h"
#include "client/sdk/clock.h"
#include "client/sdk/names.h"
#include "lattice/policy/identity.h"

namespace portcullis::commands {
namespace {

const v1::Authority::Version& newest(const v1::Authority& authority) { return *authority.versions().rbegin(); }

void announce(const v1::Authority& authority) {
  say("Authority " + describe_version(authority.name(), newest(authority).number()) + " is ready: scheme " +
      authority.scheme() + ", fingerprint " + newest(authority).fingerprint());
}

}  // namespace

void create_authority(const Arguments& arguments) {
  v1::CreateAuthorityRequest request;
  request.set_name(arguments.authority);
  request.set_scheme(arguments.scheme);
  announce(Client(arguments.profile()).create_authority(request));
}

void rotate_authority(const Arguments& arguments) {
  v1::RotateAuthorityRequest request;
  request.set_name(arguments.authority);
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
  const Invitation invitation = Client(arguments.profile()).add_principal(request);
  say("Give this token to " + invitation.principal + " for `portcullis login`. It works once, until " +
      format_time(invitation.expires_at) + ".");
  std::cout << invitation.token << '\n';
}

void list_users(const Arguments& arguments) {
  Listing listing(arguments.json, {"NAME", "ROLE", "ENROLLED", "GRANTS"});
  Client(arguments.profile()).list_principals([&](const v1::Principal& principal) {
    std::string grants;
    for (const v1::Grant& grant : principal.grants()) {
      grants += (grants.empty() ? "" : "; ") + grant.authority() + ": " + describe_grant(grant);
    }
    listing.add(principal, {principal.name(), name_of(principal.role()), principal.enrolled() ? "yes" : "no", grants});
  });
  listing.finish();
}

void grant(const Arguments& arguments) {
  v1::AddGrantRequest request;
  request.set_principal(canonical_identity(arguments.principal));
  v1::Grant& wanted = *request.mutable_grant();
  wanted.set_authority(arguments.authority);
  wanted.set_kind(arguments.identity ? v1::Grant::KIND_IDENTITY : v1::Grant::KIND_SIGN);
  wanted.set_value(arguments.identity.value_or(""));
  const v1::Grant granted = Client(arguments.profile()).add_grant(request);
  say("Granted to " + request.principal() + " on " + granted.authority() + ": " + describe_grant(granted));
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
