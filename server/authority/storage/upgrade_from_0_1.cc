#include "server/authority/storage/upgrade_from_0_1.h"

#include <absl/strings/numbers.h>

#include <map>

#include "server/authority/past_values.h"
#include "server/authority/storage/store.h"

namespace portcullis {
namespace {

class Replay {
 public:
  explicit Replay(Database& database) : database_(database) {}

  void run() {
    constexpr const char* kSql =
        "SELECT sequence, time, action, authority, version, detail FROM audit WHERE sequence > $1 AND denied = 0 AND "
        "action IN ('authority.create', 'authority.rotate', 'grant.add', 'grant.remove', 'principal.add', "
        "'principal.revoke', 'server.backup') ORDER BY sequence LIMIT 1000";
    int64_t last = 0;
    for (Database::Rows rows; !(rows = database_.run(kSql, {last})).empty(); last = rows.back().number(0)) {
      for (const Database::Row& row : rows) apply(row);
    }
  }

 private:
  // A cp-abe authority, as of the record being replayed.
  struct Authority {
    std::optional<Schema> schema;
    std::map<std::string, std::string> attributes;  // by principal
  };

  void apply(const Database::Row& record) {
    const std::string& action = record.bytes(2);
    const std::string& authority = record.bytes(3);
    const std::string& detail = record.bytes(5);
    if (action == "server.backup") return store::set_backed_up_at(database_, record.number(1));
    if (action == "principal.add") return forget_if_new_person(detail);
    if (action.starts_with("authority.")) return begin_version(authority, record.number(4));
    const std::string principal = principal_in(detail);
    if (principal.empty()) return;
    if (action == "principal.revoke") {
      for (const auto& [each, _] : authorities_) end_grant(principal, each);
    } else if (action == "grant.remove") {
      end_grant(principal, authority);
    } else if (store::has_authority(database_, authority)) {
      add_grant(principal, authority, detail.substr(std::min(detail.size(), principal.size() + 2)));
    }
  }

  // A detail is a name, and perhaps ": " and grants. The name may hold ": " too.
  std::string principal_in(const std::string& detail) const {
    for (size_t end = detail.find(": ");; end = detail.find(": ", end + 1)) {
      if (store::principal(database_, detail.substr(0, end))) return detail.substr(0, end);
      if (end == std::string::npos) return "";
    }
  }

  // The detail is a role, a space and the name.
  void forget_if_new_person(const std::string& detail) {
    constexpr std::string_view kNewPerson = ", a new person";
    if (!detail.ends_with(kNewPerson)) return;
    const std::string principal = detail.substr(0, detail.size() - kNewPerson.size()).substr(detail.find(' ') + 1);
    database_.execute("UPDATE standings SET past_values = '' WHERE principal = $1", {principal});
  }

  void begin_version(const std::string& name, int64_t number) {
    const Database::Rows found = database_.run(
        "SELECT attribute_schema FROM versions JOIN authorities ON authority = name "
        "WHERE authority = $1 AND number = $2 AND scheme = 'cp-abe'",
        {name, number});
    if (found.empty()) return;
    Authority& authority = authorities_[name];
    if (authority.schema && authority.schema->text() == found[0].bytes(0)) return;
    for (const auto& [principal, attributes] : authority.attributes)
      remember_values(database_, principal, name, *authority.schema, attributes);
    authority.schema.emplace(found[0].bytes(0));
  }

  void end_grant(const std::string& principal, const std::string& name) {
    const auto authority = authorities_.find(name);
    if (authority == authorities_.end()) return;
    if (const auto ended = authority->second.attributes.extract(principal))
      remember_values(database_, principal, name, *authority->second.schema, ended.mapped());
  }

  // `grant` is as "attributes dept=ops (from version 2)".
  void add_grant(const std::string& principal, const std::string& authority, std::string grant) {
    constexpr std::string_view kLimit = " (from version ";
    constexpr std::string_view kAttributes = "attributes";
    uint32_t first_version = 0;
    if (const size_t at = grant.rfind(kLimit);
        at != std::string::npos && grant.ends_with(')') &&
        absl::SimpleAtoi(grant.substr(0, grant.size() - 1).substr(at + kLimit.size()), &first_version)) {
      grant.resize(at);
      store::Standing standing = store::standing(database_, principal, authority);
      standing.grants_from = std::max(standing.grants_from, first_version);
      store::set_standing(database_, principal, authority, standing);
    }
    if (!grant.starts_with(kAttributes) || !authorities_.contains(authority)) return;
    end_grant(principal, authority);
    authorities_.at(authority).attributes[principal] = grant.substr(kAttributes.size());
  }

  Database& database_;
  std::map<std::string, Authority> authorities_;
};

}  // namespace

void upgrade_from_0_1(Database& database) { Replay(database).run(); }

}  // namespace portcullis
