#include "lattice/policy/policy.h"

#include <algorithm>

namespace portcullis {
namespace {

size_t first_attribute(const Policy& policy) {
  return policy.test ? policy.test->attribute : first_attribute(policy.parts.front());
}

std::weak_ordering compare(const Policy& a, const Policy& b) {
  if (const auto order = first_attribute(a) <=> first_attribute(b); std::is_neq(order)) return order;
  if (const auto order = std::tie(a.needed, a.test) <=> std::tie(b.needed, b.test); std::is_neq(order)) return order;
  return std::lexicographical_compare_three_way(a.parts.begin(), a.parts.end(), b.parts.begin(), b.parts.end(),
                                                compare);
}

void sort_parts(std::vector<Policy>& parts) {
  const auto before = [](const Policy& a, const Policy& b) { return std::is_lt(compare(a, b)); };
  if (!std::ranges::is_sorted(parts, before)) std::ranges::sort(parts, before);
}

void merge_into(Test& test, Test other, bool both) {
  test.codes = both ? test.codes & other.codes : test.codes | other.codes;
  if (both) {
    std::erase_if(test.texts, [&](const std::string& text) { return !other.texts.contains(text); });
  } else {
    test.texts.merge(other.texts);
  }
}

// An `and` or an `or` of parts that are not constant. Sorting brings each attribute's tests together.
Policy join(const Schema& schema, bool all, std::vector<Policy> parts) {
  std::vector<Policy> flat;
  flat.reserve(parts.size());
  for (Policy& part : parts) {
    if (part.needed == (all ? part.parts.size() : 1) && !part.test) {
      std::ranges::move(part.parts, std::back_inserter(flat));
    } else {
      flat.push_back(std::move(part));
    }
  }
  sort_parts(flat);
  parts.clear();
  for (auto next = flat.begin(); next != flat.end();) {
    Policy part = std::move(*next++);
    if (part.test) {
      for (; next != flat.end() && next->test && next->test->attribute == part.test->attribute; ++next) {
        merge_into(*part.test, std::move(*next->test), all);
      }
      part = policy_of(schema, std::move(*part.test));
    }
    if (part.is(!all)) return part;
    if (parts.empty() || part != parts.back()) parts.push_back(std::move(part));
  }
  if (parts.size() == 1) return std::move(parts[0]);
  return {.needed = all ? parts.size() : 1, .parts = std::move(parts)};
}

void collect_tests(const Policy& policy, std::map<size_t, std::vector<const Test*>>& by_attribute, ptrdiff_t& count) {
  ++count;
  if (policy.test) by_attribute[policy.test->attribute].push_back(&*policy.test);
  for (const Policy& part : policy.parts) collect_tests(part, by_attribute, count);
}

bool implies(const Policy& a, const Policy& b, ptrdiff_t& steps) {
  if (--steps < 0) return false;
  if (a.test && b.test) {
    return a.test->attribute == b.test->attribute && b.test->codes.includes(a.test->codes) &&
           std::ranges::includes(b.test->texts, a.test->texts);
  }
  const auto implies_b = [&](const Policy& part) { return implies(part, b, steps); };
  const auto follows_from_a = [&](const Policy& part) { return implies(a, part, steps); };
  if (a == b) return true;
  if (b.is_conjunction()) return std::ranges::all_of(b.parts, follows_from_a);
  // Of any `needed` parts of a, one implies b; or `needed` parts of b follow from a.
  if (!a.test && a.parts.size() - std::ranges::count_if(a.parts, implies_b) < a.needed) return true;
  return !b.test && static_cast<size_t>(std::ranges::count_if(b.parts, follows_from_a)) >= b.needed;
}

// Whatever tests a value passes, the start of one of their ranges passes too.
std::set<Value> telling_values(const std::vector<const Test*>& tests) {
  std::set<Value> values;
  for (const Test* test : tests) {
    for (const CodeSet::Range range : test->codes.ranges()) values.insert({range.low});
    for (const std::string& text : test->texts) values.insert({1, text});
  }
  return values;
}

}  // namespace

Policy policy_of(const Schema& schema, Test test) {
  if (test.codes.empty() && test.texts.empty()) return Policy::constant(false);
  if (test.codes.covers({0, schema[test.attribute].last_code})) return Policy::constant(true);
  return {.test = std::move(test)};
}

Policy at_least(const Schema& schema, size_t needed, std::vector<Policy> parts) {
  needed -= std::min<size_t>(needed, std::ranges::count_if(parts, [](const Policy& part) { return part.is(true); }));
  std::erase_if(parts, [](const Policy& part) { return part.is_constant(); });
  if (needed == 0 || needed > parts.size()) return Policy::constant(needed == 0);
  if (parts.size() == 1) return std::move(parts[0]);
  if (needed == 1 || needed == parts.size()) return join(schema, needed != 1, std::move(parts));
  sort_parts(parts);
  return {.needed = needed, .parts = std::move(parts)};
}

bool satisfies(const Attributes& attributes, const Policy& policy) {
  if (policy.test) return policy.test->passes(attributes[policy.test->attribute]);
  const auto holds = [&](const Policy& part) { return satisfies(attributes, part); };
  return static_cast<size_t>(std::ranges::count_if(policy.parts, holds)) >= policy.needed;
}

Policy assume(const Schema& schema, const Policy& policy,
              const std::function<std::optional<bool>(const Test&)>& outcome) {
  if (policy.test) {
    const std::optional<bool> known = outcome(*policy.test);
    return known ? Policy::constant(*known) : policy;
  }
  std::vector<Policy> parts;
  parts.reserve(policy.parts.size());
  for (const Policy& part : policy.parts) parts.push_back(assume(schema, part, outcome));
  return at_least(schema, policy.needed, std::move(parts));
}

bool surely_implies(const Policy& a, const Policy& b) {
  ptrdiff_t steps = kSearchSteps;
  return implies(a, b, steps);
}

bool may_be_satisfied(const Schema& schema, const Policy& policy, ptrdiff_t& steps) {
  if (policy.needed == 0) return true;
  if (policy.needed == 1) {
    return std::ranges::any_of(policy.parts, [&](const Policy& part) { return may_be_satisfied(schema, part, steps); });
  }
  std::map<size_t, std::vector<const Test*>> by_attribute;
  ptrdiff_t size = 0;
  collect_tests(policy, by_attribute, size);
  const auto& most_tested =
      *std::ranges::max_element(by_attribute, {}, [](const auto& entry) { return entry.second.size(); });
  // Tests of different attributes can all pass at once.
  if (most_tested.second.size() == 1) return true;
  return std::ranges::any_of(telling_values(most_tested.second), [&](const Value& value) {
    const auto outcome = [&](const Test& test) {
      return test.attribute == most_tested.first ? std::optional(test.passes(value)) : std::nullopt;
    };
    steps -= size;
    return steps < 0 || may_be_satisfied(schema, assume(schema, policy, outcome), steps);
  });
}

}  // namespace portcullis
