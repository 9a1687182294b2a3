// Who gets what. Nothing is allowed that is not granted, but for the key for one's own name.
#pragma once

#include "lattice/scheme/scheme.h"
#include "portcullis/v1/authority.pb.h"

namespace portcullis {

// Throws kInvalid if the grant does not suit the authority.
v1::Grant canonical_grant(const PublicParameters& parameters, v1::Grant grant);

// One caller's rights under one version of an authority. Each check throws kDenied, and says which grant is missing.
class Rights {
 public:
  Rights(const PublicParameters& parameters, std::string principal, std::vector<v1::Grant> grants)
      : parameters_(parameters), principal_(std::move(principal)), grants_(std::move(grants)) {}

  void check_signing() const;

  // The label of the key to issue for this item.
  std::string key_label(const v1::IssueKeysRequest::Item& item) const;

 private:
  [[noreturn]] void refuse(const std::string& what, const std::string& option) const;

  const PublicParameters& parameters_;
  std::string principal_;
  std::vector<v1::Grant> grants_;
};

}  // namespace portcullis
