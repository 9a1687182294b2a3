#pragma once

#include "server/authority/storage/database.h"

namespace portcullis {

// Fills in what release 0.1.0 kept only in its audit log: each person's limits and past attributes, and the time of the
// last backup. It runs once, after the migrations.
void upgrade_from_0_1(Database& database);

}  // namespace portcullis
