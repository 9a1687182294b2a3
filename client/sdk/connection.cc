#include "client/sdk/connection.h"

#include <ranges>

#include "client/sdk/clock.h"
#include "client/sdk/io.h"
#include "client/sdk/x509.h"
#include "lattice/base/format.h"
#include "portcullis/v1/authority.grpc.pb.h"

namespace portcullis {
namespace {

// The key stays, so that a profile changes by one atomic write.
std::string renewed_certificate(const Profile& profile) {
  v1::RenewCertificateRequest request;
  request.set_certificate_request(certificate_request(*key_from_pem(profile.key_pem)));
  const Connection authority(profile, Peer::kAuthority, profile.servers, Connection::Renewal::kNever);
  return authority.call(&v1::KeyService::Stub::RenewCertificate, request, std::chrono::seconds(5)).certificate();
}

}  // namespace

Connection::Connection(Profile profile, Peer peer, std::vector<Address> addresses, Renewal renewal)
    : peer_(peer), renewal_(renewal), addresses_(std::move(addresses)), profile_(std::move(profile)) {
  use_certificate();
}

void Connection::use_certificate() const {
  const auto open = [&](const Address& address) { return open_channel(profile_, peer_, address); };
  channels_ = std::make_shared<const std::vector<Channel>>(std::from_range, addresses_ | std::views::transform(open));
  if (profile_.certificate_pem.empty() || renewal_ == Renewal::kNever) return;
  const Validity validity = validity_of(*certificate_from_pem(profile_.certificate_pem));
  renew_at_ = validity.issued_at + (validity.expires_at - validity.issued_at) / 3;
  expires_at_ = validity.expires_at;
}

void Connection::keep_certificate_fresh() const {
  const int64_t now = unix_now();
  const std::lock_guard lock(mutex_);
  if (now < renew_at_) return;
  try {
    // Another process may have renewed it, or signed in again.
    const Profile saved = Profile::load(profile_.folder);
    if (saved.key_pem == profile_.key_pem && saved.certificate_pem != profile_.certificate_pem &&
        validity_of(*certificate_from_pem(saved.certificate_pem)).expires_at > expires_at_) {
      profile_ = saved;
      use_certificate();
    } else if (!profile_.single_sign_on && now < expires_at_) {
      profile_.certificate_pem = renewed_certificate(profile_);
      use_certificate();
      if (saved.key_pem == profile_.key_pem)
        write_file(profile_.certificate_file(), profile_.certificate_pem, Visibility::kOwnerOnly);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the call goes on with the certificate that there is
  }
  renew_at_ = std::max(renew_at_, now + std::clamp<int64_t>((expires_at_ - now) / 8, 0, 60));
  if (now < expires_at_) return;
  throw Error(Fault::kUnauthenticated,
              "the certificate expired at {}, and this machine's clock says {}; run `portcullis login` with a new {}",
              format_time(expires_at_), format_time(now),
              profile_.single_sign_on ? "ID token" : "join token, which `admin user add --same-person` makes");
}

void Connection::attempt(std::chrono::seconds deadline,
                         const std::function<grpc::Status(const Channel&, grpc::ClientContext&)>& run) const {
  keep_certificate_fresh();
  std::unique_lock lock(mutex_);
  const Channels channels = channels_;
  lock.unlock();
  std::string causes;
  const size_t first = preferred_;
  for (size_t tried = 0; tried < channels->size(); ++tried) {
    const size_t index = (first + tried) % channels->size();
    grpc::ClientContext context;
    if (deadline.count() != 0) context.set_deadline(std::chrono::system_clock::now() + deadline);
    const grpc::Status status = run(channels->at(index), context);
    const Fault fault = fault_of(status.error_code());
    if (fault != Fault::kUnavailable) {
      preferred_ = index;
      if (status.ok()) return;
      throw Error(fault, status.error_message());
    }
    causes += formatted("{}the {} at {} is unavailable: {}", causes.empty() ? "" : "; ",
                        peer_ == Peer::kProxy ? "proxy" : "server", addresses_[index].text(), status.error_message());
  }
  throw Error(Fault::kUnavailable, causes);
}

}  // namespace portcullis
