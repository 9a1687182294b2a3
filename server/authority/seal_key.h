#pragma once

#include <filesystem>

#include "lattice/base/bytes.h"
#include "lattice/base/secret_pages.h"

namespace portcullis {

// The key that every stored secret is encrypted under. Its file is 32 bytes in Base64.
class SealKey {
 public:
  static void create(const std::filesystem::path& path);
  explicit SealKey(const std::filesystem::path& path);

  // A secret opens only under the `context` that it was sealed with, so that rows cannot be swapped.
  std::string seal(ByteView context, ByteView secret) const;
  SecretBytes unseal(ByteView context, ByteView sealed) const;

 private:
  Secret key_for(ByteView salt) const;

  SecretPages key_;
};

}  // namespace portcullis
