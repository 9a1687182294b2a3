#pragma once

#include <map>
#include <optional>
#include <string>

#include "lattice/policy/code_set.h"

namespace portcullis {

// A yes/no attribute has the codes 0 and 1. Any other has 0 when it is omitted, and numbers its values from 1; a
// string has 1 whatever its text.
struct Attribute {
  enum Kind : uint8_t { kBool, kList, kNumber, kDate, kString };

  std::string name;  // folded
  Kind kind = kBool;
  std::vector<std::string> values;             // of a list, as the schema spells them
  std::map<std::string, Code> code_of_folded;  // of a list
  int64_t min = 0;                             // of a number, or of a date in days since 1970
  Code last_code = 1;

  bool is_ordered() const { return kind == kNumber || kind == kDate; }

  // The codes that a test can pass.
  CodeSet::Range testable() const { return {kind == kBool ? 0 : 1, last_code}; }

  // A number or date out of range gives 0 or last_code + 1, and so does an unlisted value. Throws kInvalid if the text
  // is no value of this kind.
  Code read(const std::string& text) const;

  // As a policy would write it. Not for yes/no or strings.
  std::string spell(Code code) const;
};

// The attributes of an authority, in the order of their names.
class Schema {
 public:
  static constexpr size_t kLongestText = size_t{1} << 20;

  // Throws kInvalid, with the line.
  explicit Schema(std::string_view toml);

  // The one spelling of this schema, also in TOML.
  std::string text() const;

  size_t size() const { return attributes_.size(); }
  const Attribute& operator[](size_t index) const { return attributes_[index]; }
  auto begin() const { return attributes_.begin(); }
  auto end() const { return attributes_.end(); }

  std::optional<size_t> find(std::string_view folded_name) const;

 private:
  std::vector<Attribute> attributes_;
};

}  // namespace portcullis
