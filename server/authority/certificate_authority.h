#pragma once

#include "client/sdk/x509.h"
#include "portcullis/v1/authority.pb.h"
#include "server/authority/database.h"
#include "server/authority/seal_key.h"
#include "server/common/tls_identity.h"

namespace portcullis {

// The private CA behind mutual TLS.
class CertificateAuthority {
 public:
  // A certificate says only which row of the database it is. Name and role are looked up on every call.
  struct ClientCertificate {
    std::string id;
    std::string pem;
    int64_t expires_at;
  };

  static void create(Database& database, const SealKey& seal_key);
  CertificateAuthority(Database& database, const SealKey& seal_key);

  std::string certificate_pem() const { return to_pem(*certificate_); }
  Digest fingerprint() const { return fingerprint_of(*certificate_); }

  // A proxy's also lets it serve.
  ClientCertificate certify_client(EVP_PKEY& key, v1::Role role) const;

  // With a fresh key that is never stored. `host` is there for stock gRPC clients, which check it.
  TlsIdentity make_server_identity(const std::string& host) const;

 private:
  Certificate certificate_;
  TlsKey key_;
};

}  // namespace portcullis
