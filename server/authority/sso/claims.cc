#include "server/authority/sso/claims.h"

#include <nlohmann/json.hpp>

#include "lattice/base/error.h"
#include "lattice/base/format.h"
#include "lattice/policy/canonical.h"
#include "lattice/policy/lexer.h"
#include "lattice/policy/parser.h"
#include "lattice/policy/text.h"

namespace portcullis {
namespace {

using Json = nlohmann::json;

std::string value_of(const Json& claim, const SsoSettings::Source& source) {
  if (source.contains) {
    // Some providers give a list of one as its item.
    const Json list = claim.is_array() ? claim : Json::array({claim});
    return std::ranges::find(list, Json(*source.contains)) != list.end() ? "true" : "false";
  }
  if (claim.is_array() && claim.size() == 1) return value_of(claim[0], source);
  if (claim.is_structured()) throw Error(Fault::kInvalid, "it must have one value");
  return claim.is_string() ? quote_if_needed(claim.get_ref<const std::string&>()) : claim.dump();
}

}  // namespace

std::optional<std::string> attributes_from(const Claims& claims,
                                           const std::map<std::string, SsoSettings::Source>& sources,
                                           const Schema& schema) {
  const Json all = Json::parse(claims.json);
  std::string list;
  for (const auto& [name, source] : sources) {
    const Json claim = all.value(source.claim, Json());
    try {
      // Leaving it out would pass for "no".
      if (!schema.find(name)) throw Error(Fault::kInvalid, "the schema has no such attribute");
      if (all.contains("_claim_names") && all["_claim_names"].contains(source.claim))
        throw Error(Fault::kInvalid, "the token only refers to it");
      if (claim.is_null() || (claim.empty() && !source.contains)) continue;
      const std::string item = formatted("{}={}", name, value_of(claim, source));
      parse_attributes(schema, item, Origin::kStored);
      list += item + ",";
    } catch (const Error& error) {
      throw Error(Fault::kDenied, "the claim {} cannot give the attribute {}: {}", in_quotes(source.claim),
                  in_quotes(name), error.what());
    }
  }
  if (list.empty()) return std::nullopt;
  return canonical_text(schema, parse_attributes(schema, list, Origin::kStored));
}

}  // namespace portcullis
