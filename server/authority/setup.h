#pragma once

#include "server/authority/settings.h"

namespace portcullis {

// Fills a folder with settings, a seal key, a database with a CA, and the profile of the first admin. It overwrites
// nothing, and leaves nothing if it fails.
void set_up(const ServerFolder& folder, const Settings& settings);

}  // namespace portcullis
