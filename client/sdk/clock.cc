#include "client/sdk/clock.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <charconv>
#include <map>

#include "lattice/base/error.h"
#include "lattice/policy/text.h"

namespace portcullis {

int64_t unix_now() { return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()); }

std::string format_time(int64_t unix_time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(unix_time), absl::UTCTimeZone());
}

std::chrono::seconds parse_duration(std::string_view text) {
  const std::map<std::string, int64_t> units = {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  uint32_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  const auto unit = units.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace(std::string(rest, text.end()))));
  if (error != std::errc() || count == 0 || unit == units.end()) {
    throw Error(Fault::kInvalid, in_quotes(text) + " is not a duration such as 90s, 15m, 12h or 30d");
  }
  return std::chrono::seconds(count * unit->second);
}

}  // namespace portcullis
