#pragma once

#include <string>
#include <string_view>

namespace portcullis {

constexpr size_t kLongestIdentity = 1024;

// The one spelling of a name: the width and case mapping of RFC 8265 and then NFC, with outer spaces trimmed.
// Throws kInvalid if it is empty, too long or holds a control or invisible character.
std::string canonical_identity(std::string_view text);

// An exact identity or `*@domain`. Throws kInvalid for any other use of `*`.
std::string canonical_identity_pattern(std::string_view text);

// Both are canonical. `*` stands for one or more characters other than `@`.
bool identity_matches(std::string_view pattern, std::string_view identity);

}  // namespace portcullis
