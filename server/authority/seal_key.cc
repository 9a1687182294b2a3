#include "server/authority/seal_key.h"

#include <absl/strings/escaping.h>

#include "client/sdk/io.h"
#include "lattice/base/aead.h"
#include "lattice/base/error.h"
#include "lattice/base/hash.h"
#include "lattice/base/stream.h"

namespace portcullis {

void SealKey::create(const std::filesystem::path& path) {
  write_file(path, absl::Base64Escape(ByteView(random_secret()).string()) + "\n", Visibility::kOwnerOnly);
}

SealKey::SealKey(const std::filesystem::path& path) : key_(sizeof(Secret)) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string text = read_file(path);
  std::string bytes;
  const size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  if (!absl::Base64Unescape(absl::string_view(text).substr(start), &bytes) || bytes.size() != sizeof(Secret)) {
    throw Error(Fault::kDamaged, path.string() + " is not a seal key, which is 32 bytes in Base64");
  }
  std::memcpy(key_.data(), bytes.data(), bytes.size());
  wipe(bytes);
  wipe(text);
}

Secret SealKey::key_for(ByteView salt) const {
  return Hash("portcullis seal")
      .add(ByteView(static_cast<const uint8_t*>(key_.data()), sizeof(Secret)))
      .add(salt)
      .secret();
}

std::string SealKey::seal(ByteView context, ByteView secret) const {
  const std::string salt = ByteView(random_secret()).string();
  return salt + Aead(key_for(salt)).seal(0, context, secret);
}

SecretBytes SealKey::unseal(ByteView context, ByteView sealed) const {
  const ByteView salt = sealed.first(std::min(sealed.size(), sizeof(Secret)));
  std::optional<SecretBytes> secret = Aead(key_for(salt)).open(0, context, sealed.subspan(salt.size()));
  if (!secret)
    throw Error(Fault::kDamaged, "a stored secret does not open: the seal key is wrong, or the database was altered");
  return std::move(*secret);
}

}  // namespace portcullis
