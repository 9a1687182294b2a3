#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "client/sdk/address.h"

namespace portcullis {

// What a server keeps in its folder.
struct ServerFolder {
  std::filesystem::path root;

  std::filesystem::path settings() const { return root / "server.toml"; }
  std::filesystem::path database() const { return root / "portcullis.db"; }
  std::filesystem::path seal_key() const { return root / "seal.key"; }
  std::filesystem::path admin_profile() const { return root / "admin"; }
};

// server.toml. `to_toml` describes each setting.
struct Settings {
  std::string name = "127.0.0.1";
  Address listen = {"127.0.0.1", 8470};
  uint16_t advertised_port = 0;
  std::optional<Address> metrics_listen = Address{"127.0.0.1", 8471};
  std::filesystem::path seal_key = "seal.key";
  std::string log_level = "info";
  size_t workers = 0;
  size_t max_in_flight = 2048;
  size_t pool_depth = 256;
  size_t pool_memory_mib = 96;
  std::chrono::seconds token_lifetime = std::chrono::hours(1);

  // Throws kInvalid, with the line, for a bad value or an unknown name.
  static Settings load(const ServerFolder& folder);
  std::string to_toml() const;

  // Where clients reach a server that is bound to `port`.
  Address advertised(uint16_t port) const { return {name, advertised_port != 0 ? advertised_port : port}; }
};

}  // namespace portcullis
