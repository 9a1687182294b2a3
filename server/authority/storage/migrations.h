#pragma once

#include "server/authority/storage/database.h"

namespace portcullis {

// Within a write transaction. Throws kDamaged if the database is from a newer release.
void migrate(Database& database);

// Throws kDamaged unless the database has exactly this release's migrations.
void check_migrated(Database& database);

// Every row of every table, between two migrated databases, within a transaction on each.
void copy_tables(Database& from, Database& to);

}  // namespace portcullis
