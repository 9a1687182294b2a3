#pragma once

#include "lattice/base/bytes.h"
#include "lattice/policy/schema.h"
#include "server/authority/settings.h"

namespace portcullis {

// What a verified ID token says.
struct Claims {
  std::string principal;  // canonical
  std::string subject;    // a hash of the issuer and its name for the account
  int64_t issued_at;
  int64_t expires_at;
  Digest digest;  // of the signed part, since a signature may have several forms
  std::string json;
};

// In canonical form, or nothing if the token has none of the claims. A value that the schema lacks counts as omitted.
// Throws kDenied for a claim of the wrong kind.
std::optional<std::string> attributes_from(const Claims& claims,
                                           const std::map<std::string, SsoSettings::Source>& sources,
                                           const Schema& schema);

}  // namespace portcullis
