#include "client/sdk/clock.h"
#include "client/sdk/join_token.h"
#include "client/sdk/names.h"
#include "lattice/policy/identity.h"
#include "lattice/policy/text.h"
#include "lattice/rlwe/envelope.h"
#include "server/authority/handlers.h"
#include "server/authority/rotation.h"

namespace portcullis::handlers {
namespace {

// Only this is stored, so that a copy of the database holds no usable token.
Digest token_digest(ByteView secret) { return Hash("portcullis join token").add(secret).digest(); }

void check_usable(const std::optional<store::StoredToken>& token) {
  const auto refuse = [](const std::string& cause) {
    throw Error(Fault::kDenied, "the join token " + cause + "; ask an admin for a new one");
  };
  if (!token) return refuse("is not known to this server");
  if (token->state != "open") refuse("was already " + token->state);
  if (token->expires_at <= unix_now()) refuse("expired at " + format_time(token->expires_at));
}

// The role that the principal will have. Throws if the name is taken by someone who might be another person.
v1::Role role_after_adding(const std::optional<v1::Principal>& existing, const v1::AddPrincipalRequest& request) {
  const bool named = request.role() != v1::ROLE_UNSPECIFIED;
  if (!v1::Role_IsValid(request.role())) throw Error(Fault::kInvalid, "unknown role");
  if (request.new_person() && (request.same_person() || !existing || !existing->revoked())) {
    throw Error(Fault::kInvalid, "--new-person is for a name that was revoked, and excludes --same-person");
  }
  if (!existing || request.new_person()) return named ? request.role() : v1::ROLE_USER;
  if (existing->revoked()) {
    if (request.same_person()) return named ? request.role() : existing->role();
    throw Error(Fault::kExists, in_quotes(existing->name()) + " was revoked; add it again as --same-person, or as " +
                                    "--new-person, who cannot read what was encrypted before");
  }
  if (existing->enrolled() && !request.same_person()) {
    throw Error(Fault::kExists,
                in_quotes(existing->name()) + " is enrolled already; --same-person enrols another machine for them");
  }
  if (named && request.role() != existing->role()) {
    throw Error(Fault::kExists,
                in_quotes(existing->name()) + " exists already, with the role " + name_of(existing->role()));
  }
  return existing->role();
}

// A name's own key needs no grant, so identity authorities must have a version for the newcomer at once.
void close_history(const Rotator& rotator, const std::string& name) {
  for (const std::string& authority : store::authority_names_after(rotator.database, "", INT32_MAX)) {
    const v1::PublicParameters newest = store::newest_version(rotator.database, authority).parameters;
    const Access access = find_scheme(newest.scheme()).access;
    if (access != Access::kSigning) store::set_standing(rotator.database, name, authority, {newest.version() + 1});
    if (access == Access::kIdentity) rotator.rotate(authority);
  }
}

v1::Principal with_grants(Database& database, v1::Principal principal) {
  for (v1::Grant& grant : store::grants(database, principal.name())) *principal.add_grants() = std::move(grant);
  return principal;
}

}  // namespace

Plan enrol(Context& context, const v1::EnrolRequest& request, v1::EnrolResponse& response) {
  const Digest digest = token_digest(request.secret());
  const std::optional<store::StoredToken> token = store::join_token(context.database, digest);
  // A second use may mean that the token was stolen, so the refusal is recorded under its principal.
  if (token) context.record.set_principal(token->principal);
  check_usable(token);
  const v1::Role role = store::principal(context.database, token->principal)->role();
  const auto certificate = context.server.ca.certify_client(*requested_key(request.certificate_request()), role);
  context.record.set_detail("certificate " + certificate.id);
  response.set_principal(context.record.principal());
  response.set_certificate(certificate.pem);
  return {{context.record}, [digest, certificate, &response](Database& database, Records&) {
            check_usable(store::join_token(database, digest));
            store::use_join_token(database, digest);
            store::add_certificate(database, certificate.id, response.principal(), certificate.expires_at);
          }};
}

Plan add_principal(Context& context, const v1::AddPrincipalRequest& request, v1::AddPrincipalResponse& response) {
  const std::string name = canonical_identity(request.name());
  const v1::Role role = role_after_adding(store::principal(context.database, name), request);
  const EnvelopeSender envelope(request.reply_key());
  v1::JoinToken token;
  token.set_address(context.server.settings.advertised(context.server.port).text());
  token.set_ca_fingerprint(ByteView(context.server.ca.fingerprint()).string());
  token.set_secret(ByteView(random_secret()).string());
  response.set_name(name);
  response.set_reply_capsule(envelope.capsule().string());
  response.set_sealed_token(envelope.seal(0, name, encode_join_token(token)));
  response.set_expires_at(unix_now() + context.server.settings.token_lifetime.count());
  context.record.set_detail(name_of(role) + " " + name + (request.new_person() ? ", a new person" : ""));
  return {{context.record},
          [&, role, digest = token_digest(token.secret()), &seal_key = context.server.seal_key](Database& database,
                                                                                                Records& records) {
            const std::optional<v1::Principal> existing = store::principal(database, response.name());
            if (role_after_adding(existing, request) != role)
              throw Error(Fault::kExists, "the name has just been taken");
            store::add_principal(database, response.name(), role);
            if (request.new_person()) close_history({database, records, seal_key}, response.name());
            store::replace_join_token(database, digest, response.name(), response.expires_at());
          }};
}

Plan list_principals(Context& context, const v1::ListRequest& request, v1::ListPrincipalsResponse& response) {
  fill_page(
      request, response,
      [&](uint32_t count) { return store::principals_after(context.database, request.page_token(), count); },
      [](const v1::Principal& last) { return last.name(); });
  for (v1::Principal& principal : *response.mutable_items()) principal = with_grants(context.database, principal);
  return {};
}

Plan get_caller(Context& context, const v1::GetCallerRequest& /*request*/, v1::Principal& response) {
  response = with_grants(context.database, context.caller);
  return {};
}

Plan identify_caller(Context& context, const v1::IdentifyCallerRequest& request, v1::Principal& response) {
  const std::optional<v1::Principal> holder = store::holder_of_certificate(context.database, request.certificate_id());
  if (!holder) throw Error(Fault::kNotFound, "the client certificate is no longer valid");
  response = with_grants(context.database, *holder);
  return {};
}

}  // namespace portcullis::handlers
