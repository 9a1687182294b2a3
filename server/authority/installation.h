#pragma once

#include "lattice/rlwe/envelope.h"
#include "server/authority/certificate_authority.h"
#include "server/authority/seal/seal_source.h"

namespace portcullis {

// What all replicas of one server share, unsealed. All of these run within a transaction.
class Installation {
 public:
  // Throws kExists unless the database is empty.
  static void check_absent(Database& database);

  // Gives an empty, migrated database a root key, a CA and the key that devices pin.
  static void create(Database& database, const SealSource& source);

  // Throws kNotFound if the database is empty, and kDamaged if the seal key is wrong.
  Installation(Database& database, const SealSource& source);

  const SealKey& seal_key() const { return seal_key_; }
  const CertificateAuthority& ca() const { return ca_; }
  const EnvelopeReceiver& device_key() const { return device_key_; }

  // Authenticates positions in the audit log. Every copy of the database has the same, even one from before a reseal.
  const Secret& position_key() const { return position_key_; }

  // Throws kUnavailable once the database has another root key, under which nothing sealed here would open.
  void check_current(Database& database) const;

  // Encrypts every secret again under a new root key, so that the old seal key opens no later backup.
  void reseal(Database& database, const SealSource& source) const;

 private:
  std::string wrapped_root_;
  SealKey seal_key_;
  CertificateAuthority ca_;
  EnvelopeReceiver device_key_;
  Secret position_key_;
};

}  // namespace portcullis
