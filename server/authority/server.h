#pragma once

#include <memory>

#include "server/authority/settings.h"

namespace portcullis {

// A running key authority. Destroying it finishes the calls in progress and shuts it down.
class Server {
 public:
  // Also points the folder's admin profile, if it is still there, at the port that was bound.
  Server(const ServerFolder& folder, const Settings& settings);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  const Address& address() const;
  const std::optional<Address>& metrics_address() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace portcullis
