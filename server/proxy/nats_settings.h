#pragma once

#include <optional>
#include <string>

namespace portcullis {

// A password or token comes from NATS_USER and NATS_PASSWORD, or NATS_TOKEN, in the environment.
struct NatsSettings {
  std::string urls;  // with commas between them
  std::optional<std::string> ca_file;
  std::optional<std::string> certificate_file;
  std::optional<std::string> key_file;
  std::optional<std::string> credentials_file;
};

}  // namespace portcullis
