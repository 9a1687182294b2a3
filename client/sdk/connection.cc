#include "client/sdk/connection.h"

namespace portcullis {

Connection::Connection(const Profile& profile, Peer peer, std::vector<Address> addresses)
    : peer_(peer), addresses_(std::move(addresses)) {
  for (const Address& address : addresses_) channels_.push_back(open_channel(profile, peer, address));
}

void Connection::attempt(std::chrono::seconds deadline,
                         const std::function<grpc::Status(const Channel&, grpc::ClientContext&)>& run) const {
  std::string causes;
  const size_t first = preferred_;
  for (size_t tried = 0; tried < channels_.size(); ++tried) {
    const size_t index = (first + tried) % channels_.size();
    grpc::ClientContext context;
    if (deadline.count() != 0) context.set_deadline(std::chrono::system_clock::now() + deadline);
    const grpc::Status status = run(channels_[index], context);
    const Fault fault = fault_of(status.error_code());
    if (fault != Fault::kUnavailable) {
      preferred_ = index;
      if (status.ok()) return;
      throw Error(fault, status.error_message());
    }
    causes += std::string(causes.empty() ? "" : "; ") + (peer_ == Peer::kProxy ? "the proxy at " : "the server at ") +
              addresses_[index].text() + " is unavailable: " + status.error_message();
  }
  throw Error(Fault::kUnavailable, causes);
}

}  // namespace portcullis
