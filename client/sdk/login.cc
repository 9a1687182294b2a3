#include "client/sdk/login.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>

#include "client/sdk/client.h"
#include "client/sdk/join_token.h"
#include "client/sdk/x509.h"
#include "lattice/base/error.h"

namespace portcullis {
namespace {

// A token has room only for the CA's fingerprint, and gRPC wants the certificate before it connects. So this takes the
// certificate from the chain of a handshake that trusts nothing and sends nothing.
std::string fetch_ca(const Address& server, ByteView fingerprint) {
  constexpr int kTimeoutSeconds = 10;
  constexpr int kPollMilliseconds = 5;
  const Owned<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_client_method()));
  check_openssl(context != nullptr);
  const Owned<BIO, BIO_free_all> socket(BIO_new_ssl_connect(context.get()));
  const ByteView protocols = std::string_view("\x02h2");
  SSL* tls = nullptr;
  check_openssl(socket && BIO_get_ssl(socket.get(), &tls) == 1 &&
                SSL_set_alpn_protos(tls, protocols.data(), protocols.size()) == 0 &&
                BIO_set_conn_hostname(socket.get(), server.text().c_str()) == 1);
  if (BIO_do_connect_retry(socket.get(), kTimeoutSeconds, kPollMilliseconds) != 1) {
    const char* reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    throw Error(Fault::kUnavailable,
                "cannot reach the server at " + server.text() + (reason != nullptr ? ": " + std::string(reason) : ""));
  }
  const STACK_OF(X509)* chain = SSL_get_peer_cert_chain(tls);
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    const X509& certificate = *sk_X509_value(chain, i);
    if (std::ranges::equal(fingerprint_of(certificate), fingerprint)) return to_pem(certificate);
  }
  throw Error(Fault::kDenied,
              "the server at " + server.text() + " is not the one that issued this token, which was not sent");
}

std::string fetch_ca_from_any(std::span<const Address> servers, ByteView fingerprint) {
  try {
    return fetch_ca(servers.front(), fingerprint);
  } catch (const Error& error) {
    if (error.fault() != Fault::kUnavailable || servers.size() == 1) throw;
    return fetch_ca_from_any(servers.subspan(1), fingerprint);
  }
}

}  // namespace

Profile login(const std::filesystem::path& folder, std::string_view token) {
  const v1::JoinToken decoded = decode_join_token(token);
  if (Profile::exists(folder)) {
    throw Error(Fault::kExists,
                folder.string() + " is logged in already; name another folder with --profile, or remove it");
  }
  Profile profile = {.folder = folder, .servers = parse_addresses(decoded.address())};
  profile.ca_pem = fetch_ca_from_any(profile.servers, decoded.ca_fingerprint());
  const TlsKey key = generate_tls_key();
  profile.key_pem = to_pem(*key);

  // The token works once, so find out first whether the profile can be written.
  make_private_folder(folder);
  OutputFile(folder / "trial", Visibility::kOwnerOnly).write(profile.ca_pem);

  v1::EnrolRequest request;
  request.set_secret(decoded.secret());
  request.set_certificate_request(certificate_request(*key));
  const v1::EnrolResponse response = Client(profile).enrol(request);
  profile.principal = response.principal();
  profile.certificate_pem = response.certificate();
  profile.save();
  return profile;
}

}  // namespace portcullis
