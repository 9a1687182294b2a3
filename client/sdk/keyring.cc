#include "client/sdk/keyring.h"

#include "client/sdk/encrypted_file.h"
#include "lattice/policy/identity.h"

namespace portcullis {

namespace fs = std::filesystem;

namespace {

// A hash, so that no text from a file becomes part of a path.
std::string file_name(const std::string& label) { return hex(sha256(label)); }

// A damaged copy is simply fetched again.
std::optional<Key> read_cached(const fs::path& path) {
  try {
    InputFile file(path);
    return Key::read(file);
  } catch (const Error& error) {
    if (error.fault() != Fault::kDamaged) throw;
    return std::nullopt;
  }
}

}  // namespace

const Client& Keyring::client() { return client_ ? *client_ : client_.emplace(profile_); }

fs::path Keyring::folder_of(const char* kind, ByteView fingerprint) const {
  return profile_.folder / kind / hex(fingerprint);
}

Key Keyring::fetch(const std::string& authority, uint32_t version, const v1::IssueKeysRequest::Item& item) {
  return fetch(client().public_parameters(authority, version), item);
}

Key Keyring::fetch(const SharedParameters& parameters, const v1::IssueKeysRequest::Item& item) {
  Key key = value_or_throw(std::move(client().issue_keys(parameters, {item})[0]));
  const fs::path path = folder_of("keys", parameters->key().fingerprint()) / file_name(key.label());
  make_private_folder(path.parent_path());
  OutputFile file(path, Visibility::kOwnerOnly);
  key.write(file);
  file.commit();
  return key;
}

std::optional<Key> Keyring::cached(const v1::EncryptedHeader& header) const {
  const fs::path folder = folder_of("keys", header.fingerprint());
  if (!fs::exists(folder)) return std::nullopt;
  // An identity's key has the capsule's own label, and so is found without reading the others.
  std::vector<fs::path> candidates;
  for (const auto& capsule : header.capsules()) {
    if (fs::path path = folder / file_name(capsule.label()); fs::exists(path)) candidates.push_back(std::move(path));
  }
  candidates.insert(candidates.end(), fs::directory_iterator(folder), fs::directory_iterator());
  for (const fs::path& path : candidates) {
    // Those with a dot are still being written.
    std::optional<Key> key = path.filename().string().starts_with('.') ? std::nullopt : read_cached(path);
    if (!key) continue;
    if (find_capsule(header, key->parameters().encryption(), key->label()) != nullptr) return key;
  }
  return std::nullopt;
}

Receiver Keyring::receiver_for(const Key& key) const {
  const fs::path path = folder_of("receivers", key.parameters().key().fingerprint()) / file_name(key.label());
  std::optional<InputFile> saved;
  if (fs::exists(path)) saved.emplace(path);
  Receiver receiver(key.parameters(), key.secret(), saved ? saved->read(saved->size().value_or(0)) : ByteView());
  if (!receiver.was_restored()) {
    make_private_folder(path.parent_path());
    write_file(path, receiver.save(), Visibility::kOwnerOnly);
  }
  return receiver;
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
    throw Error(Fault::kDenied, "this server has no key for the file: {}",
                describe_mismatch(header.authority(), header.version(), parameters->key(), "the server's"));
  }
  return fetch(parameters,
               parameters->scheme().access == Access::kIdentity ? item_for(header) : v1::IssueKeysRequest::Item());
}

}  // namespace portcullis
