// What the client and the server share of gRPC.
#pragma once

#include <grpcpp/support/status_code_enum.h>

#include <memory>

#include "client/sdk/profile.h"
#include "lattice/base/error.h"

namespace grpc {
class ChannelInterface;
}

namespace portcullis {

constexpr size_t kMostBatchItems = 1024;
constexpr int kLargestMessageBytes = 32 << 20;

grpc::StatusCode status_of(Fault fault);
Fault fault_of(int status_code);

// Mutual TLS to the profile's server. With no certificate in the profile, the channel can only enrol.
std::shared_ptr<grpc::ChannelInterface> open_channel(const Profile& profile);

// The associated data of a sealed key.
inline std::string sealed_key_context(std::string_view fingerprint, const std::string& label) {
  return std::string(fingerprint) + label;
}

}  // namespace portcullis
