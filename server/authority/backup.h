#pragma once

#include "client/sdk/io.h"
#include "server/authority/settings.h"

namespace portcullis {

// One snapshot of a database that may be in use, with the settings and without the seal key. It needs room for a copy
// in the temporary folder. Returns the audit log's checkpoint.
std::string back_up(const ServerFolder& folder, OutputFile& out);

// Sets up a new folder from a backup, such that nothing done since the backup is undone unnoticed. `changed` has the
// settings that differ from the backup's, by name, and includes seal_key.
void restore(const ServerFolder& folder, Source& backup, const std::map<std::string, std::string>& changed);

}  // namespace portcullis
