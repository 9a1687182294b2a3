#include "server/authority/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/substitute.h>
#include <toml++/toml.h>

#include <functional>
#include <map>

#include "client/sdk/clock.h"
#include "client/sdk/io.h"
#include "lattice/base/error.h"
#include "lattice/policy/text.h"

namespace portcullis {
namespace {

std::string text(const toml::node& value) {
  if (!value.is_string()) throw Error(Fault::kInvalid, "expected text in quotes");
  return value.ref<std::string>();
}

size_t number(const toml::node& value, int64_t least, int64_t most) {
  const int64_t found = value.value_exact<int64_t>().value_or(-1);
  if (found < least || found > most) {
    throw Error(Fault::kInvalid, absl::Substitute("expected a whole number from $0 to $1", least, most));
  }
  return found;
}

void assign(Settings& s, std::string_view name, const toml::node& value) {
  const std::map<std::string_view, std::function<void()>> setters = {
      {"name", [&] { s.name = Address::parse(text(value) + ":0").host; }},
      {"listen", [&] { s.listen = Address::parse(text(value)); }},
      {"advertised_port", [&] { s.advertised_port = number(value, 0, 65535); }},
      {"metrics_listen",
       [&] { s.metrics_listen = text(value).empty() ? std::nullopt : std::optional(Address::parse(text(value))); }},
      {"seal_key", [&] { s.seal_key = text(value); }},
      {"log_level", [&] { s.log_level = absl::AsciiStrToLower(text(value)); }},
      {"workers", [&] { s.workers = number(value, 0, 1024); }},
      {"max_in_flight", [&] { s.max_in_flight = number(value, 1, 1 << 20); }},
      {"pool_depth", [&] { s.pool_depth = number(value, 0, 1 << 20); }},
      {"pool_memory_mib", [&] { s.pool_memory_mib = number(value, 0, 1 << 20); }},
      {"token_lifetime", [&] { s.token_lifetime = parse_duration(text(value)); }},
  };
  if (const auto setter = setters.find(name); setter != setters.end()) return setter->second();
  std::string names;
  for (const auto& [known, setter] : setters) names += " " + std::string(known);
  throw Error(Fault::kInvalid, "unknown setting; the settings are:" + names);
}

}  // namespace

Settings Settings::load(const ServerFolder& folder) {
  const std::filesystem::path path = folder.settings();
  if (!exists(path)) {
    throw Error(Fault::kNotFound, path.string() + " does not exist; `portcullis-server init` sets up a new server");
  }
  const auto invalid = [&](const toml::source_region& where, const std::string& cause) {
    return Error(Fault::kInvalid, path.string() + ":" + std::to_string(where.begin.line) + ": " + cause);
  };
  toml::table table;
  try {
    table = toml::parse(read_file(path));
  } catch (const toml::parse_error& error) {
    throw invalid(error.source(), error.what());
  }
  Settings settings;
  for (const auto& [name, value] : table) {
    try {
      assign(settings, name.str(), value);
    } catch (const Error& error) {
      throw invalid(value.source(), in_quotes(name.str()) + ": " + error.what());
    }
  }
  return settings;
}

std::string Settings::to_toml() const {
  return absl::Substitute(R"(# The host that clients connect to. It goes into join tokens and the server's certificate.
name = "$0"

# Where to listen. Port 0 picks a free one.
listen = "$1"

# The port that clients connect to, if a load balancer or NAT changes it. 0 is the port above.
advertised_port = $2

# Prometheus metrics, over plain HTTP at /metrics. Empty turns them off.
metrics_listen = "$3"

# The key that every stored secret is encrypted under, relative to this folder. Keep it out of database backups.
seal_key = "$4"

# debug, info, warning or error.
log_level = "$5"

# How long a join token works.
token_lifetime = "$6s"

)",
                          name, listen.text(), advertised_port, metrics_listen ? metrics_listen->text() : "",
                          seal_key.string(), log_level, token_lifetime.count()) +
         absl::Substitute(R"(# Threads that compute. 0 is one for each processor.
workers = $0

# Keys, signatures and other requests in progress at once. Past it, callers get RESOURCE_EXHAUSTED.
max_in_flight = $1

# Perturbations kept ready for each authority version in use, and the memory for all of them together.
pool_depth = $2
pool_memory_mib = $3
)",
                          workers, max_in_flight, pool_depth, pool_memory_mib);
}

}  // namespace portcullis
