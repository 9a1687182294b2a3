#pragma once

#include "server/authority/installation.h"
#include "server/authority/settings.h"

namespace portcullis {

// Fills a folder with settings, a seal key, a database with a CA, and the profile of the first admin. It overwrites
// nothing, and leaves nothing if it fails.
void set_up(const ServerFolder& folder, const Settings& settings);

// For settings that someone else wrote: gives their database a CA, unless it has one.
void set_up_database(const ServerFolder& folder, const Settings& settings);

// The part of `set_up` that a restore shares. `fill` gets the migrated database, within a transaction.
void fill_new_folder(const ServerFolder& folder, const std::string& settings_toml,
                     const std::function<void(Database&, const SealSource&)>& fill);

}  // namespace portcullis
