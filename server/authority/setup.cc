#include "server/authority/setup.h"

#include <fcntl.h>
#include <sys/file.h>

#include "client/sdk/io.h"
#include "client/sdk/profile.h"
#include "server/authority/certificate_authority.h"
#include "server/authority/journal.h"
#include "server/authority/migrations.h"
#include "server/authority/store.h"

namespace portcullis {
namespace {

constexpr const char* kFirstAdmin = "admin";

void fill(const ServerFolder& folder, const Settings& settings) {
  SealKey::create(folder.seal_key());
  const SealKey seal_key(folder.seal_key());
  // SQLite gives its other files the mode of this one.
  write_file(folder.database(), {}, Visibility::kOwnerOnly);
  Database database(folder.database());
  Database::Transaction transaction(database, Database::Transaction::kWrite);
  migrate(database);
  CertificateAuthority::create(database, seal_key);
  const CertificateAuthority ca(database, seal_key);

  const TlsKey key = generate_tls_key();
  const CertificateAuthority::ClientCertificate certificate = ca.certify_client(*key, v1::ROLE_ADMIN);
  store::add_principal(database, kFirstAdmin, v1::ROLE_ADMIN);
  store::add_certificate(database, certificate.id, kFirstAdmin, certificate.expires_at);
  AuditChain chain;
  v1::AuditRecord record =
      server_record("server.init", "CA " + hex(ca.fingerprint()) + ", admin certificate " + certificate.id);
  store::append_audit_record(database, chain, record);
  transaction.commit();

  const Address address = settings.advertised(settings.listen.port);
  Profile{folder.admin_profile(), {address}, kFirstAdmin, ca.certificate_pem(), certificate.pem, to_pem(*key)}.save();
  // Last, since this file is what marks the folder as set up.
  write_file(folder.settings(), settings.to_toml(), Visibility::kShared);
}

}  // namespace

void set_up(const ServerFolder& folder, const Settings& settings) {
  make_private_folder(folder.root);
  const Descriptor lock(open(folder.root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(lock.get(), LOCK_EX) != 0) throw_errno("cannot lock " + folder.root.string());
  const std::array paths = {folder.settings(), folder.database(), folder.seal_key(), folder.admin_profile()};
  for (const auto& path : paths) {
    if (exists(symlink_status(path))) {
      throw Error(Fault::kExists, path.string() + " exists already, and setting up a server overwrites nothing");
    }
  }
  try {
    fill(folder, settings);
  } catch (...) {
    std::error_code ignored;
    for (const auto& path : paths) remove_all(path, ignored);
    for (const char* suffix : {"-wal", "-shm"}) remove(std::filesystem::path(folder.database()) += suffix, ignored);
    throw;
  }
}

}  // namespace portcullis
