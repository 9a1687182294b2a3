#include "lattice/scheme/kem.h"

namespace portcullis {

Encapsulation encapsulate(const PublicParameters& parameters, std::string_view label, const Secret& seed) {
  const Encryption& encryption = parameters.encryption();
  const auto derive = [&](std::string_view purpose) {
    return parameters.key().hash(purpose).add(label).add(seed).secret();
  };
  Encapsulation result = {derive("portcullis shared key"), Bytes(encryption.capsule_size(label))};
  encryption.encrypt(label, seed, derive("portcullis coins"), result.capsule);
  return result;
}

std::optional<Secret> decapsulate(const PublicParameters& parameters, const DecryptionKey& key, std::string_view label,
                                  ByteView capsule) {
  if (capsule.size() != parameters.encryption().capsule_size(label)) return std::nullopt;
  Encapsulation expected = encapsulate(parameters, label, key.decrypt(label, capsule));
  if (equal_in_constant_time(expected.capsule, capsule)) return expected.shared_key;
  // What a forged capsule decrypts to depends on the key.
  explicit_bzero(expected.capsule.data(), expected.capsule.size());
  return std::nullopt;
}

}  // namespace portcullis
