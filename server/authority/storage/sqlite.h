#pragma once

#include "server/authority/storage/database.h"

namespace portcullis {

enum class SqliteUse : uint8_t {
  kLive,     // shared with other connections and processes
  kScratch,  // one file, which may lose its name and is thrown away if anything fails
};

std::unique_ptr<Database> open_sqlite(const std::filesystem::path& path, SqliteUse use, Wait wait = Wait::kLong);

}  // namespace portcullis
