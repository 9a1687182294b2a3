// The gRPC plumbing under Client and ProxyClient.
#pragma once

#include <grpcpp/client_context.h>

#include <atomic>
#include <functional>

#include "client/sdk/rpc.h"

namespace portcullis {

// Channels to several servers, any of which can answer. It may be used from many threads.
class Connection {
 public:
  using Channel = std::shared_ptr<grpc::ChannelInterface>;

  Connection(const Profile& profile, Peer peer, std::vector<Address> addresses);

  // Runs a whole call, with the server that last answered and then, while they are unavailable, with each other one.
  // Throws Error if its status is not OK. A deadline of zero is none.
  void attempt(std::chrono::seconds deadline,
               const std::function<grpc::Status(const Channel&, grpc::ClientContext&)>& run) const;

  template <class Stub, class Request, class Response>
  Response call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*), const Request& request,
                std::chrono::seconds deadline = std::chrono::seconds(30)) const {
    Response response;
    attempt(deadline, [&](const Channel& channel, grpc::ClientContext& context) {
      return (Stub(channel).*method)(&context, request, &response);
    });
    return response;
  }

 private:
  Peer peer_;
  std::vector<Address> addresses_;
  std::vector<Channel> channels_;
  mutable std::atomic<size_t> preferred_ = 0;
};

}  // namespace portcullis
