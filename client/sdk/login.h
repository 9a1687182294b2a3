#pragma once

#include "client/sdk/profile.h"

namespace portcullis {

// Makes a private key, has the token's server certify it, and saves the profile. The token is sent only to a server
// that holds a certificate from the CA that the token names. Throws kExists if the folder has a profile already.
Profile login(const std::filesystem::path& folder, std::string_view token);

}  // namespace portcullis
