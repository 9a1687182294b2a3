// BIP 173, without its limit on length, as age uses it.
#pragma once

#include <string>

namespace portcullis {

// In lower case.
std::string encode_bech32(const std::string& prefix, std::string_view data);

// Throws kInvalid unless the text has this prefix, in either case, and its checksum.
std::string decode_bech32(const std::string& prefix, std::string_view text);

}  // namespace portcullis
