#pragma once

#include "server/authority/certificate_authority.h"
#include "server/authority/settings.h"

namespace portcullis {

// Only this is stored, so that a copy of the database holds no usable token.
Digest token_digest(ByteView secret);

// Makes join tokens, within a write transaction.
class Inviter {
 public:
  Inviter(const CertificateAuthority& ca, const Settings& settings, uint16_t port);

  // The principal's unused ones stay valid, until one of them is used.
  std::string invite(Database& database, const std::string& principal) const;

  int64_t expires_at() const { return expires_at_; }

 private:
  v1::JoinToken blank_;
  int64_t expires_at_;
};

// The role that the principal will have. Throws if the name is taken by someone who might be another person.
v1::Role role_after_adding(const std::optional<v1::Principal>& existing, const v1::AddPrincipalRequest& request);

}  // namespace portcullis
