#pragma once

#include "server/authority/seal/seal_source.h"

namespace portcullis {

// An AES key that never leaves its token. The URI (RFC 7512) needs a module-path, and a pin-source that is a file.
std::unique_ptr<SealSource> open_pkcs11(const std::string& uri, const std::filesystem::path& folder);

}  // namespace portcullis
