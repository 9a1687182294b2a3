#include "client/git/armour.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

namespace portcullis {
namespace {

const std::string kBegin = "-----BEGIN SIGNED MESSAGE-----";
const std::string kEnd = "-----END SIGNED MESSAGE-----";
constexpr size_t kColumns = 64;

}  // namespace

std::string to_armour(const v1::Signature& signature) {
  MemorySink file;
  write_signature(file, signature);
  const std::string encoded = absl::Base64Escape(ByteView(file.bytes()).string());
  return kBegin + '\n' + absl::StrJoin(absl::StrSplit(encoded, absl::ByLength(kColumns)), "\n") + '\n' + kEnd + '\n';
}

v1::Signature from_armour(const std::string& text) {
  std::string file;
  if (!absl::Base64Unescape(absl::StrReplaceAll(text, {{kBegin, ""}, {kEnd, ""}}), &file)) {
    throw Error(Fault::kDamaged, "the signature is not Base64");
  }
  MemorySource in(file);
  return read_signature(in);
}

}  // namespace portcullis
