#include "client/sdk/keyring.h"

#include "lattice/policy/identity.h"

namespace portcullis {

namespace fs = std::filesystem;

const Client& Keyring::client() { return client_ ? *client_ : client_.emplace(profile_); }

// Named by hashes, so that no text from a file becomes part of a path.
fs::path Keyring::path_of(ByteView fingerprint, const std::string& label) const {
  return profile_.folder / "keys" / hex(fingerprint) / hex(sha256(label));
}

Key Keyring::fetch(const std::string& authority, uint32_t version, const v1::IssueKeysRequest::Item& item) {
  return fetch(client().public_parameters(authority, version), item);
}

Key Keyring::fetch(const SharedParameters& parameters, const v1::IssueKeysRequest::Item& item) {
  Key key = value_or_throw(std::move(client().issue_keys(parameters, {item})[0]));
  const fs::path path = path_of(parameters->key().fingerprint(), key.label());
  make_private_folder(path.parent_path());
  OutputFile file(path, Visibility::kOwnerOnly);
  key.write(file);
  file.commit();
  return key;
}

std::optional<Key> Keyring::cached(const v1::EncryptedHeader& header) const {
  for (const auto& capsule : header.capsules()) {
    const fs::path path = path_of(header.fingerprint(), capsule.label());
    if (!fs::exists(path)) continue;
    try {
      InputFile file(path);
      return Key::read(file);
    } catch (const Error& error) {
      // A damaged copy is simply fetched again.
      if (error.fault() != Fault::kDamaged) throw;
    }
  }
  return std::nullopt;
}

// Asking for each recipient in turn would fill the audit log with refusals.
v1::IssueKeysRequest::Item Keyring::item_for(const v1::EncryptedHeader& header) {
  v1::IssueKeysRequest::Item item;
  for (const auto& capsule : header.capsules()) {
    if (capsule.label() == profile_.principal) return item;
  }
  const v1::Principal caller = client().caller();
  item.set_identity(header.capsules(0).label());
  for (const v1::Grant& grant : caller.grants()) {
    if (grant.authority() != header.authority() || grant.kind() != v1::Grant::KIND_IDENTITY) continue;
    for (const auto& capsule : header.capsules()) {
      if (identity_matches(grant.value(), capsule.label())) item.set_identity(capsule.label());
    }
  }
  return item;
}

Key Keyring::find(const v1::EncryptedHeader& header) {
  if (std::optional<Key> key = cached(header)) return std::move(*key);
  const SharedParameters parameters = client().public_parameters(header.authority(), header.version());
  if (!names_version(header, parameters->key())) {
    throw Error(Fault::kDenied,
                "this server has no key for the file: " +
                    describe_mismatch(header.authority(), header.version(), parameters->key(), "the server's"));
  }
  return fetch(parameters, item_for(header));
}

}  // namespace portcullis
