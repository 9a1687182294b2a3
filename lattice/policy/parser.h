// The policy language, which docs/policies.md describes. These functions read all of the text or throw kInvalid.
#pragma once

#include "lattice/policy/policy.h"

namespace portcullis {

enum class Origin : uint8_t {
  // From a user: an unknown name or value is a mistake.
  kTyped,
  // A label, which may be longer than what was typed, or a grant, which may have been written for another version's
  // schema. A value that this schema lacks counts as omitted. A test on an attribute that it lacks passes nothing,
  // negated or not.
  kStored,
};

constexpr size_t kLongestPolicy = size_t{64} << 10;
constexpr size_t kLongestLabel = size_t{512} << 10;

Policy parse_policy(const Schema& schema, std::string_view text, Origin origin);
Attributes parse_attributes(const Schema& schema, std::string_view text, Origin origin);

// The same, where an omitted yes/no attribute differs from one that is given as no.
using GivenAttributes = std::vector<std::optional<Value>>;
GivenAttributes parse_given_attributes(const Schema& schema, std::string_view text, Origin origin);

// What a stored policy allows under an earlier schema. `dept != legal` does not pass a value that may since have been
// renamed to `legal`.
Policy parse_policy_of_later_schema(const Schema& schema, std::string_view text, const Schema& written_for);

}  // namespace portcullis
