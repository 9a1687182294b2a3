// What whoever has the server's folder and seal key can do without a profile. The server may be running.
#pragma once

#include "server/authority/settings.h"

namespace portcullis {

// Makes the principal an admin and returns a join token. Its earlier profiles may have been stolen, so their
// certificates end, and the authorities that gave them keys rotate.
std::string recover_admin(const ServerFolder& folder, const Settings& settings, const std::string& principal);

// Moves every secret to another seal key, which is made if it is a file that does not exist, and updates server.toml.
// Running replicas refuse every change until they are restarted with it.
void change_seal_key(const ServerFolder& folder, const std::string& source);

}  // namespace portcullis
