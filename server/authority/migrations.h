#pragma once

#include "server/authority/database.h"

namespace portcullis {

// Applies the migrations that the database lacks, inside the caller's transaction. Refuses one from a newer release.
void migrate(Database& database);

}  // namespace portcullis
