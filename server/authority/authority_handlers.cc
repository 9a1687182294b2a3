#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "lattice/policy/text.h"
#include "lattice/ring/isa.h"
#include "server/authority/handlers.h"

namespace portcullis::handlers {
namespace {

Plan add_version(Context& context, const KeyContext& key_context, v1::Authority& response) {
  const store::StoredVersion version = generate_version(key_context, context.server.seal_key);
  context.record.set_version(key_context.version);
  context.record.set_detail(version.parameters.parameter_set() + " " + hex(version.parameters.fingerprint()));
  return {{context.record}, [version, &response](Database& database) {
            store::add_version(database, version);
            response = store::authority(database, version.parameters.authority());
          }};
}

}  // namespace

std::string select_authority(Context& context, const std::string& name) {
  constexpr size_t kLongestName = 63;
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-'; };
  if (name.empty() || name.size() > kLongestName || !absl::ascii_isalnum(name[0]) ||
      !std::ranges::all_of(name, allowed)) {
    throw Error(Fault::kInvalid, in_quotes(name) + " is not an authority's name, which is 1 to 63 letters, digits, " +
                                     "'.', '_' and '-', starting with a letter or digit");
  }
  context.record.set_authority(absl::AsciiStrToLower(name));
  return context.record.authority();
}

Plan create_authority(Context& context, const v1::CreateAuthorityRequest& request, v1::Authority& response) {
  return add_version(
      context, {absl::AsciiStrToLower(request.scheme()), select_authority(context, request.name()), 1, ""}, response);
}

Plan rotate_authority(Context& context, const v1::RotateAuthorityRequest& request, v1::Authority& response) {
  const store::VersionId newest = store::find_version(context.database, select_authority(context, request.name()), 0);
  const v1::PublicParameters old = store::version(context.database, newest).parameters;
  return add_version(context, {old.scheme(), old.authority(), old.version() + 1, old.schema()}, response);
}

Plan get_authority(Context& context, const v1::GetAuthorityRequest& request, v1::Authority& response) {
  response = store::authority(context.database, select_authority(context, request.name()));
  return {};
}

Plan list_authorities(Context& context, const v1::ListRequest& request, v1::ListAuthoritiesResponse& response) {
  const auto fetch = [&](uint32_t count) {
    std::vector<v1::Authority> authorities;
    for (const std::string& name : store::authority_names_after(context.database, request.page_token(), count)) {
      authorities.push_back(store::authority(context.database, name));
    }
    return authorities;
  };
  fill_page(request, response, fetch, [](const v1::Authority& last) { return last.name(); });
  return {};
}

Plan list_audit_records(Context& context, const v1::ListRequest& request, v1::ListAuditRecordsResponse& response) {
  int64_t after = 0;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &after)) {
    throw Error(Fault::kInvalid, "page_token must be a sequence number");
  }
  fill_page(
      request, response, [&](uint32_t count) { return store::audit_records_after(context.database, after, count); },
      [](const v1::AuditRecord& last) { return std::to_string(last.sequence()); });
  return {};
}

Plan get_status(Context& context, const v1::GetStatusRequest& /*request*/, v1::ServerStatus& response) {
  if (const std::optional<Error> problem = context.server.journal.problem()) response.set_problem(problem->what());
  response.set_server_version(PORTCULLIS_VERSION);
  response.set_instruction_set(std::string(name_of(active_isa())));
  return {};
}

}  // namespace portcullis::handlers
