#include "client/cli/json_members.h"

#include <nlohmann/json.hpp>

namespace portcullis {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

// Removes all up to the next of `ends` that is outside strings and brackets, and returns it without outer spaces.
std::string_view take_until(std::string_view& rest, std::string_view ends) {
  size_t at = 0;
  size_t depth = 0;
  for (bool in_string = false; in_string || depth != 0 || !ends.contains(rest.at(at)); ++at) {
    const char next = rest.at(at);
    if (next == '"') in_string = !in_string;
    if (next == '\\') ++at;
    if (!in_string && (next == '{' || next == '[')) ++depth;
    if (!in_string && (next == '}' || next == ']')) --depth;
  }
  std::string_view taken = rest.substr(0, at);
  rest.remove_prefix(at);
  taken.remove_prefix(std::min(taken.size(), taken.find_first_not_of(kSpace)));
  return taken.substr(0, taken.find_last_not_of(kSpace) + 1);
}

}  // namespace

std::vector<JsonMember> members_of(std::string_view json) {
  std::vector<JsonMember> members;
  json.remove_prefix(json.find_first_not_of(kSpace));
  if (!json.starts_with('{')) return members;
  while (!json.starts_with('}')) {
    json.remove_prefix(1);
    const std::string_view name = take_until(json, ":}");
    if (name.empty()) break;
    json.remove_prefix(1);
    members.push_back({nlohmann::json::parse(name).get<std::string>(), take_until(json, ",}")});
  }
  return members;
}

}  // namespace portcullis
