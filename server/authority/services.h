#pragma once

#include "server/authority/dispatcher.h"

namespace portcullis {

// Serves the calls of authority.proto from construction until destruction, which waits for those in progress.
class Services {
 public:
  Services(const Settings& settings, const TlsIdentity& identity, Dispatcher& dispatcher, Metrics& metrics);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  ~Services();

  const Address& address() const;
  void set_healthy(bool healthy);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace portcullis
