#pragma once

#include "client/sdk/encrypted_file.h"

namespace portcullis {

// What follows `age -r`. docs/formats.md has its encoding.
struct Recipient {
  std::string fingerprint;  // of the CA for a name, and of the version for a path
  std::string reference;    // an authority's name, or the absolute path of a public file
  Audience audience;

  // Both throw kInvalid.
  std::string encode() const;
  static Recipient decode(std::string_view text);
};

}  // namespace portcullis
