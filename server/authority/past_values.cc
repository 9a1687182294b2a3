#include "server/authority/past_values.h"

#include <ranges>
#include <set>

#include "lattice/policy/canonical.h"
#include "lattice/policy/parser.h"
#include "server/authority/storage/store.h"

namespace portcullis {
namespace {

bool has_flag(const Schema& schema, const std::string& name) {
  const std::optional<size_t> index = schema.find(name);
  return index && schema[*index].kind == Attribute::kBool;
}

Schema with_dropped_flags(const Schema& newest, const std::vector<std::string>& all_schemas) {
  std::set<std::string> dropped;
  for (const std::string& text : all_schemas) {
    for (const Attribute& attribute : Schema(text)) {
      if (attribute.kind == Attribute::kBool && !newest.find(attribute.name)) dropped.insert(attribute.name);
    }
  }
  std::string text = newest.text();
  for (const std::string& name : dropped) text += formatted("\"{}\" = \"bool\"\n", name);
  return Schema(text);
}

bool has_value_that_is_new(std::string_view grant, const Schema& earlier, const Schema& newest) {
  const Attributes values = parse_attributes(newest, grant, Origin::kStored);
  return std::ranges::any_of(std::views::iota(size_t{0}, newest.size()),
                             [&](size_t i) { return values[i].code != 0 && !earlier.find(newest[i].name); });
}

}  // namespace

// A line for each attribute: one letter, and then its name.
PastValues::PastValues(std::string_view stored) {
  for (const auto each : std::views::split(stored, '\n')) {
    if (const std::string_view line(each); !line.empty()) values_.emplace(line.substr(1), static_cast<Past>(line[0]));
  }
}

std::string PastValues::text() const {
  std::string text;
  for (const auto& [name, past] : values_) text += formatted("{}{}\n", std::to_underlying(past), name);
  return text;
}

void PastValues::remember(const Schema& schema, std::string_view attributes) {
  const Attributes values = parse_attributes(schema, attributes, Origin::kStored);
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].kind != Attribute::kBool) continue;
    Past& past = values_.try_emplace(schema[i].name, Past::kNo).first->second;
    if (values[i].code != 0) {
      past = Past::kYes;
    } else if (past == Past::kYes) {
      past = Past::kNoLonger;
    }
  }
}

std::string PastValues::take_stated(std::string_view attributes, const Schema& newest,
                                    const std::vector<std::string>& all_schemas, std::string& stated) {
  const Schema wider = with_dropped_flags(newest, all_schemas);
  const GivenAttributes given = parse_given_attributes(wider, attributes, Origin::kTyped);
  for (size_t i = 0; i < wider.size(); ++i) {
    if (!given[i] || newest.find(wider[i].name)) continue;
    const bool is_yes = given[i]->code != 0;
    values_[wider[i].name] = is_yes ? Past::kYes : Past::kNo;
    stated += formatted("{}{}={}", stated.empty() ? "" : ", ", wider[i].name, is_yes ? "yes" : "no");
  }
  return canonical_text(newest, parse_attributes(newest, attributes, Origin::kStored));
}

std::optional<std::string> PastValues::fill_in(Attributes& attributes, const Schema& earlier, const Schema& newest,
                                               std::string_view grant) const {
  for (size_t i = 0; i < earlier.size(); ++i) {
    const std::string& name = earlier[i].name;
    if (earlier[i].kind != Attribute::kBool || has_flag(newest, name)) continue;
    const auto past = values_.find(name);
    if (past == values_.end()) return name;
    // The yes may have been removed only so that the schema could change, and have come back under its new name.
    if (past->second == Past::kNoLonger && has_value_that_is_new(grant, earlier, newest)) return name;
    attributes[i] = {past->second == Past::kYes ? 1 : 0};
  }
  return std::nullopt;
}

void remember_values(Database& database, const std::string& principal, const std::string& authority,
                     const Schema& schema, std::string_view attributes) {
  store::Standing standing = store::standing(database, principal, authority);
  PastValues past(standing.past_values);
  past.remember(schema, attributes);
  std::string text = past.text();
  if (text == standing.past_values) return;
  standing.past_values = std::move(text);
  store::set_standing(database, principal, authority, standing);
}

}  // namespace portcullis
