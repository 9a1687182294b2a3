#pragma once

#include <cstdint>

#include "server/authority/storage/database.h"

namespace portcullis {

// A command's position is its nonce, and a device takes only rising ones. Neither the database nor the clock can be
// trusted never to go back, so each call starts at a random place within a new run of 2^32 positions. Two calls that a
// rollback gives the same run then still use different nonces.

// The position before the first of up to 1,024 commands that follow `last`.
int64_t start_commands(int64_t last);

// After a restore: moves past the runs that were used since the backup, or the devices would refuse the next commands.
void skip_lost_commands(Database& database);

}  // namespace portcullis
