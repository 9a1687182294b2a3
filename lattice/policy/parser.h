// The policy language, which docs/policies.md describes. Both functions read all of the text or throw kInvalid.
#pragma once

#include "lattice/policy/policy.h"

namespace portcullis {

enum class Origin : uint8_t {
  // From a user: an unknown name or value is a mistake.
  kTyped,
  // A label, which may be longer than what was typed, or a grant, which may have been written for another version's
  // schema. An attribute or value that this schema lacks counts as omitted.
  kStored,
};

constexpr size_t kLongestPolicy = size_t{64} << 10;
constexpr size_t kLongestLabel = size_t{512} << 10;

Policy parse_policy(const Schema& schema, std::string_view text, Origin origin);
Attributes parse_attributes(const Schema& schema, std::string_view text, Origin origin);

}  // namespace portcullis
