#include "lattice/policy/text.h"

#include <utf8proc.h>

#include <cstdlib>

#include "lattice/base/bytes.h"
#include "lattice/base/error.h"
#include "lattice/base/owned.h"

namespace portcullis {
namespace {

// The length of the first character, or a negative number if the text does not start with one.
utf8proc_ssize_t first_character(std::string_view text, utf8proc_int32_t& character) {
  return utf8proc_iterate(ByteView(text).data(), static_cast<utf8proc_ssize_t>(text.size()), &character);
}

}  // namespace

std::u32string decode_utf8(std::string_view text, std::string_view what) {
  std::u32string characters;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t length = first_character(text, character);
    if (length < 0) throw Error(Fault::kInvalid, std::string(what) + " is not valid UTF-8");
    characters += static_cast<char32_t>(character);
    text.remove_prefix(length);
  }
  return characters;
}

std::string encode_nfc(std::u32string_view text) {
  Bytes utf8(4 * text.size());
  utf8proc_ssize_t length = 0;
  for (const char32_t character : text) {
    length += utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), &utf8[length]);
  }
  utf8proc_uint8_t* composed = nullptr;
  length = utf8proc_map(utf8.data(), length, &composed, utf8proc_option_t(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  if (length < 0) throw Error(Fault::kSystem, utf8proc_errmsg(length));
  const Owned<utf8proc_uint8_t, std::free> owner(composed);
  return ByteView(composed, length).string();
}

bool is_visible(char32_t character) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(character));
  return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF && category != UTF8PROC_CATEGORY_CN &&
         category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t length = first_character(text, character);
    const bool plain = length > 0 && is_visible(static_cast<char32_t>(character));
    const std::string_view piece = text.substr(0, plain ? length : 1);
    shown += plain ? std::string(piece) : "\\x" + hex(piece);
    text.remove_prefix(piece.size());
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 100;
  return "'" + printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace portcullis
