#pragma once

#include <string>
#include <string_view>

namespace portcullis {

// Throws kInvalid, naming `what`, unless the text is UTF-8.
std::u32string decode_utf8(std::string_view text, std::string_view what);

// Normalisation Form C, as UTF-8.
std::string encode_nfc(std::u32string_view text);

// Whether a character shows as itself: not a control, a line break, or one that reorders or hides in text.
bool is_visible(char32_t character);

// The text with all else, and any stray byte, as an escape. For terminals and logs.
std::string printable(std::string_view text);

// The text between quotes, cut short if it is long. For error messages.
std::string in_quotes(std::string_view text);

}  // namespace portcullis
