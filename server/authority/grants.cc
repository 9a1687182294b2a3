#include "server/authority/grants.h"

#include <algorithm>

#include "lattice/base/error.h"
#include "lattice/policy/identity.h"
#include "lattice/policy/text.h"

namespace portcullis {

v1::Grant canonical_grant(const PublicParameters& parameters, v1::Grant grant) {
  const KeyContext& context = parameters.key().context();
  const auto expect = [&](v1::Grant::Kind kind, const std::string& hint) {
    if (grant.kind() == kind) return;
    throw Error(Fault::kInvalid, "authority " + in_quotes(context.authority) + " uses the scheme " + context.scheme +
                                     ", so a grant " + hint);
  };
  grant.set_authority(context.authority);
  switch (parameters.scheme().access) {
    case Access::kSigning:
      expect(v1::Grant::KIND_SIGN, "takes no option");
      if (!grant.value().empty()) throw Error(Fault::kInvalid, "a signing grant has no value");
      break;
    case Access::kIdentity:
      expect(v1::Grant::KIND_IDENTITY, "needs --identity; a principal's own name needs no grant");
      grant.set_value(canonical_identity_pattern(grant.value()));
      break;
  }
  return grant;
}

void Rights::refuse(const std::string& what, const std::string& option) const {
  throw Error(Fault::kDenied, in_quotes(principal_) + " may not " + what + " under authority " +
                                  in_quotes(parameters_.key().context().authority) +
                                  "; an admin can allow it with `portcullis admin grant" + option + "`");
}

void Rights::check_signing() const {
  if (std::ranges::none_of(grants_, [](const v1::Grant& grant) { return grant.kind() == v1::Grant::KIND_SIGN; })) {
    refuse("sign", "");
  }
}

std::string Rights::key_label(const v1::IssueKeysRequest::Item& item) const {
  if (item.identity().empty()) return principal_;
  std::string identity = parameters_.encryption().key_label(item.identity());
  const auto covers = [&](const v1::Grant& grant) {
    return grant.kind() == v1::Grant::KIND_IDENTITY && identity_matches(grant.value(), identity);
  };
  if (identity != principal_ && std::ranges::none_of(grants_, covers)) {
    refuse("have the key for " + in_quotes(identity), " --identity");
  }
  return identity;
}

}  // namespace portcullis
