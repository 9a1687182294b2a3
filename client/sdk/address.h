#pragma once

#include <cstdint>
#include <string>

namespace portcullis {

// HOST:PORT, where the host is a name, an IPv4 address or an IPv6 address in brackets.
struct Address {
  std::string host;
  uint16_t port = 0;

  // Throws kInvalid.
  static Address parse(std::string_view text);

  std::string text() const { return host + ":" + std::to_string(port); }
};

}  // namespace portcullis
