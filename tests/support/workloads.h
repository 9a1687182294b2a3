// Schemas, policies and attributes of any size, over yes/no attributes.
#pragma once

#include <string>

namespace portcullis {

// In an order that sorting keeps.
inline std::string flag(size_t number) { return "a" + std::to_string(10000 + number).substr(1); }

inline std::string flags(size_t count, const std::string& separator, size_t first = 0) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += (i == 0 ? "" : separator) + flag(first + i);
  return text;
}

inline std::string flag_schema(size_t count) { return "[attributes]\n" + flags(count, " = 'bool'\n") + " = 'bool'\n"; }

// A balanced tree whose levels are `and` and `or` in turn. `leaves` is a power of two.
inline std::string alternating_tree(size_t leaves, bool is_and = true, size_t first = 0) {
  if (leaves == 1) return flag(first);
  return "(" + alternating_tree(leaves / 2, !is_and, first) + (is_and ? " and " : " or ") +
         alternating_tree(leaves / 2, !is_and, first + leaves / 2) + ")";
}

// Attributes that give that tree this value only once its last leaf has been read.
inline std::string reading_every_leaf(size_t leaves, bool value = true, bool is_and = true, size_t first = 0) {
  if (leaves == 1) return value ? flag(first) + "," : "";
  return reading_every_leaf(leaves / 2, is_and, !is_and, first) +
         reading_every_leaf(leaves / 2, value, !is_and, first + leaves / 2);
}

}  // namespace portcullis
