#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace portcullis {

// The number of one of an attribute's values. 0 is what an omitted attribute has.
using Code = int64_t;

// A set of codes, kept as ranges so that a wide comparison costs no more than a narrow one.
class CodeSet {
 public:
  struct Range {
    Code low;
    Code high;  // included

    auto operator<=>(const Range&) const = default;
  };

  CodeSet() = default;
  // In any order, overlapping or empty.
  explicit CodeSet(std::vector<Range> ranges);
  CodeSet(Code low, Code high) : CodeSet(std::vector<Range>{{low, high}}) {}

  // In order, with gaps between them.
  const std::vector<Range>& ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  Code size() const;

  bool contains(Code code) const { return covers({code, code}); }
  bool covers(Range range) const;
  bool meets(Range range) const;
  bool includes(const CodeSet& other) const;

  // The codes in `all` that are not in this set.
  CodeSet complement(Range all) const;
  CodeSet operator|(const CodeSet& other) const;
  CodeSet operator&(const CodeSet& other) const;

  auto operator<=>(const CodeSet&) const = default;

 private:
  const Range* first_reaching(Code code) const;

  std::vector<Range> ranges_;
};

}  // namespace portcullis
