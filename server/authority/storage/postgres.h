#pragma once

#include "server/authority/storage/database.h"

namespace portcullis {

// Unless the URL or PGSSLMODE says otherwise, a host that is not this machine must prove its name over TLS.
std::unique_ptr<Database> open_postgres(const std::string& url, Wait wait);

// Throws kInvalid if the URL is malformed.
bool has_password(const std::string& url);

}  // namespace portcullis
