#include "lattice/policy/code_set.h"

#include <algorithm>

namespace portcullis {

CodeSet::CodeSet(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
  if (!std::ranges::is_sorted(ranges_)) std::ranges::sort(ranges_);
  size_t kept = 0;
  for (const Range range : ranges_) {
    if (range.low > range.high) continue;
    if (kept != 0 && range.low <= ranges_[kept - 1].high + 1) {
      ranges_[kept - 1].high = std::max(ranges_[kept - 1].high, range.high);
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.resize(kept);
}

Code CodeSet::size() const {
  Code size = 0;
  for (const Range range : ranges_) size += range.high - range.low + 1;
  return size;
}

const CodeSet::Range* CodeSet::first_reaching(Code code) const {
  const auto found = std::ranges::lower_bound(ranges_, code, {}, &Range::high);
  return found != ranges_.end() ? &*found : nullptr;
}

bool CodeSet::covers(Range range) const {
  const Range* found = first_reaching(range.high);
  return found != nullptr && found->low <= range.low;
}

bool CodeSet::meets(Range range) const {
  const Range* found = first_reaching(range.low);
  return found != nullptr && found->low <= range.high;
}

bool CodeSet::includes(const CodeSet& other) const {
  return std::ranges::all_of(other.ranges_, [this](Range range) { return covers(range); });
}

CodeSet CodeSet::complement(Range all) const {
  std::vector<Range> gaps;
  for (const Range range : ranges_) {
    gaps.push_back({all.low, std::min(range.low - 1, all.high)});
    all.low = std::max(all.low, range.high + 1);
  }
  gaps.push_back(all);
  return CodeSet(std::move(gaps));
}

CodeSet CodeSet::operator|(const CodeSet& other) const {
  std::vector<Range> both(ranges_.size() + other.ranges_.size());
  std::ranges::merge(ranges_, other.ranges_, both.begin());
  return CodeSet(std::move(both));
}

CodeSet CodeSet::operator&(const CodeSet& other) const {
  std::vector<Range> shared;
  for (auto a = ranges_.begin(), b = other.ranges_.begin(); a != ranges_.end() && b != other.ranges_.end();) {
    if (a->low <= b->high && b->low <= a->high)
      shared.push_back({std::max(a->low, b->low), std::min(a->high, b->high)});
    ++(a->high < b->high ? a : b);
  }
  return CodeSet(std::move(shared));
}

}  // namespace portcullis
