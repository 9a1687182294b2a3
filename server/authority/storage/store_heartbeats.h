#pragma once

#include <map>

#include "server/authority/storage/database.h"

namespace portcullis::store {

// How often each has been heard from, by name. Proxies are all those that are enrolled and may serve.
using Beats = std::map<std::string, int64_t>;
Beats beats_of_replicas(Database& db);
Beats beats_of_proxies(Database& db);

// `kind` is "replica" or "proxy".
void add_beat(Database& db, std::string_view kind, const std::string& name);
void forget_replica(Database& db, const std::string& name);

}  // namespace portcullis::store
