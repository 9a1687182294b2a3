#include <nlohmann/json.hpp>

#include "client/cli/commands.h"
#include "client/cli/lines.h"
#include "client/cli/terminal.h"
#include "client/sdk/messages.h"
#include "client/sdk/publisher.h"
#include "lattice/base/format.h"
#include "lattice/policy/lexer.h"
#include "lattice/policy/text.h"

namespace portcullis::commands {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kExample =
    R"(; without --attrs, a line is JSON such as {"attrs": "dept=ops", "message": "text"})";

// Text as --attrs takes it, or an object of names and values.
std::string attributes_of(const Json& attributes) {
  if (attributes.is_string()) return attributes;
  if (!attributes.is_object()) throw Error(Fault::kInvalid, "\"attrs\" must be text or an object{}", kExample);
  std::string text;
  for (const auto& [name, value] : attributes.items()) {
    if (value.is_null()) continue;
    if (value.is_structured()) throw Error(Fault::kInvalid, "the attribute {} must have one value", in_quotes(name));
    if (!text.empty()) text += ", ";
    text += formatted("{}={}", quote_if_needed(name),
                      value.is_string() ? quote_if_needed(value.get_ref<const std::string&>()) : value.dump());
  }
  return text;
}

Json parse_line(std::string_view line) {
  // Writing a value out again recurses.
  constexpr int kDeepest = 256;
  const auto within_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) throw Error(Fault::kInvalid, "JSON is limited to a depth of 256");
    return true;
  };
  try {
    return Json::parse(line, within_depth);
  } catch (const Json::exception&) {
    throw Error(Fault::kInvalid, "it is not valid JSON{}", kExample);
  }
}

void publish_json(Publisher& publisher, std::string_view line) {
  if (line.find_first_not_of(" \t") == std::string_view::npos) return;
  const Json object = parse_line(line);
  if (!object.contains("attrs") || !object.contains("message")) {
    throw Error(Fault::kInvalid, R"(it needs "attrs" and "message"{})", kExample);
  }
  const Json& message = object["message"];
  publisher.publish(attributes_of(object["attrs"]), message.is_string() ? message.get<std::string>() : message.dump());
}

}  // namespace

void publish(const Arguments& arguments) {
  Publisher publisher(arguments.profile(), parse_addresses(*arguments.proxy), arguments.authority);
  if (arguments.attributes) publisher.parameters().encryption().capsule_labels(*arguments.attributes);
  // In JSON a byte of a message may take six.
  Lines lines("-", 8 * kLongestMessage);
  const auto tally = [&] { return counted(publisher.acknowledged(), "message", "messages"); };
  try {
    try {
      while (const std::optional<std::string_view> line = lines.next()) {
        arguments.attributes ? publisher.publish(*arguments.attributes, *line) : publish_json(publisher, *line);
      }
    } catch (const Error& error) {
      publisher.flush();
      throw Error(error.fault(), "line {}: {}", lines.number(), error.what());
    }
    publisher.flush();
  } catch (const Error& error) {
    throw Error(error.fault(), "{} ({} acknowledged)", error.what(), tally());
  }
  say(formatted("Published {}.", tally()));
}

}  // namespace portcullis::commands
