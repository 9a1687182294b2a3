#pragma once

#include <string>
#include <string_view>

namespace portcullis {

constexpr size_t kLongestIdentity = 1024;

// The one spelling of a name: the width and case mapping of RFC 8265 and then NFC, with outer spaces trimmed.
// Throws kInvalid if it is empty, too long or holds a control or invisible character.
std::string canonical_identity(std::string_view text);

// For a canonical name that is about to be given to somebody. Throws kInvalid if it looks like a list of addresses, or
// has a mark that does not show, such as U+FE0F. RFC 8264 forbids those, but release 0.1.0 stored them, so
// `canonical_identity` lets them pass.
void check_new_name(std::string_view identity);

// The identity to encrypt to. Nobody could open a file for "ann, bob", so a doubtful name throws kInvalid unless it is
// between double quotes.
bool is_doubtful_recipient(std::string_view text);
std::string recipient_identity(std::string_view text);

// An exact identity or `*@domain`. Throws kInvalid for any other use of `*`.
std::string canonical_identity_pattern(std::string_view text);

// Both are canonical. `*` stands for one or more characters other than `@`.
bool identity_matches(std::string_view pattern, std::string_view identity);

}  // namespace portcullis
