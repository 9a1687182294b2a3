// Random schemas, policies and attributes as text, with a judge that shares no code with the product.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace portcullis {

class RandomPolicies {
 public:
  // An index into each attribute's values, or -1 if it is omitted.
  using Choice = std::vector<int>;

  struct Formula {
    std::string text;
    // Whether it holds, or whether its negation does. With an omitted attribute, neither may.
    std::function<bool(const Choice&, bool negated)> holds;
  };

  RandomPolicies(uint64_t seed, bool with_strings) : random_(seed) {
    for (int i = 0, count = 2 + below(4); i < count; ++i) {
      const auto kind = static_cast<Kind>(below(with_strings ? 5 : 3));
      columns_.push_back({"x" + std::to_string(i), kind, kind == kBool ? 2 : 1 + below(kind == kString ? 3 : 6)});
    }
  }

  std::string schema() const {
    std::string text = "[attributes]\n";
    for (const Column& c : columns_) {
      text += c.name + " = ";
      if (c.kind == kBool || c.kind == kString) text += c.kind == kBool ? "'bool'" : "'string'";
      if (c.kind == kList) text += list(c, (1U << c.values) - 1);
      if (c.kind == kNumber || c.kind == kDate)
        text += "{min = " + value(c, 0) + ", max = " + value(c, c.values - 1) + "}";
      text += "\n";
    }
    return text;
  }

  std::vector<Choice> every_choice() const {
    std::vector<Choice> all = {{}};
    for (const Column& c : columns_) {
      for (const Choice& start : std::exchange(all, {})) {
        for (int v = c.kind == kBool ? 0 : -1; v < c.values; ++v) all.emplace_back(start).push_back(v);
      }
    }
    return all;
  }

  std::string attributes(const Choice& choice) const {
    std::string text;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (choice[i] >= 0) text += columns_[i].name + "=" + value(columns_[i], choice[i]) + ", ";
    }
    return text;
  }

  Formula formula(int depth = 3, bool under_not = false) {
    if (depth == 0 || below(5) == 0) return test(under_not);
    if (below(4) == 0) {
      const Formula inner = formula(depth - 1, !under_not);
      return {(below(2) == 0 ? "NOT " : "!") + inner.text,
              [inner](const Choice& c, bool negated) { return inner.holds(c, !negated); }};
    }
    std::vector<Formula> parts(2 + below(3));
    for (Formula& part : parts) part = formula(depth - 1, under_not);
    const int count = static_cast<int>(parts.size());
    const int form = below(3);
    const int needed = std::array{1, count, 1 + below(count)}.at(form);
    std::string text = (form == 2 ? std::to_string(needed) + " of (" : "(") + parts[0].text;
    for (int i = 1; i < count; ++i) text += std::array{" || ", " And ", ", "}.at(form) + parts[i].text;
    return {text + ")", [=](const Choice& c, bool negated) {
              const auto agreeing =
                  std::ranges::count_if(parts, [&](const Formula& part) { return part.holds(c, negated); });
              return negated ? count - agreeing < needed : agreeing >= needed;
            }};
  }

  int below(int bound) { return static_cast<int>(random_() % bound); }

 private:
  enum Kind : uint8_t { kBool, kList, kNumber, kDate, kString };
  struct Column {
    std::string name;
    Kind kind;
    int values;
  };

  static std::string value(const Column& c, int index) {
    if (c.kind == kBool) return index == 0 ? "no" : "yes";
    if (c.kind == kNumber) return std::to_string(index - 2);
    if (c.kind == kDate)
      return index < 3 ? "2028-02-2" + std::to_string(7 + index) : "2028-03-0" + std::to_string(index - 2);
    return "\"v " + std::to_string(index) + "\"";
  }

  static std::string list(const Column& c, unsigned members) {
    std::string text;
    for (int v = 0; v < c.values; ++v) text += (members >> v & 1) != 0 ? value(c, v) + ", " : "";
    return "[" + text + "]";
  }

  Formula test(bool under_not) {
    const int index = below(static_cast<int>(columns_.size()));
    const Column& c = columns_[index];
    const int v = below(c.values);
    const unsigned some = 1 + below((1 << c.values) - 1);
    const unsigned lower = (1U << v) - 1;
    const std::array<std::pair<std::string, unsigned>, 8> forms = {{{" == " + value(c, v), 1U << v},
                                                                    {" in " + list(c, some), some},
                                                                    {" != " + value(c, v), ~(1U << v)},
                                                                    {" not in " + list(c, some), ~some},
                                                                    {" < " + value(c, v), lower},
                                                                    {">=" + value(c, v), ~lower},
                                                                    {"<= " + value(c, v), 2 * lower + 1},
                                                                    {" > " + value(c, v), ~(2 * lower + 1)}}};
    const int usable = std::array{4, 4, 8, 8, 2}.at(c.kind);
    const auto form = c.kind == kBool && below(2) == 0 ? std::pair(std::string(), 2U) : forms.at(below(usable));
    // A string cannot end up negated.
    const bool flipped = c.kind == kString && under_not;
    return {(flipped ? "not " : "") + c.name + form.first, [=](const Choice& choice, bool negated) {
              return choice[index] >= 0 && ((form.second >> choice[index] & 1) != 0) != (negated != flipped);
            }};
  }

  std::mt19937_64 random_;
  std::vector<Column> columns_;
};

}  // namespace portcullis
