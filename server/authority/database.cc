#include "server/authority/database.h"

#include <sqlite3.h>

#include "lattice/base/error.h"
#include "lattice/base/owned.h"

namespace portcullis {
namespace {

// A null pointer would bind NULL, not an empty value.
const char* never_null(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

int bind(sqlite3_stmt* statement, int index, int64_t number) { return sqlite3_bind_int64(statement, index, number); }

int bind(sqlite3_stmt* statement, int index, std::string_view text) {
  return sqlite3_bind_text64(statement, index, never_null(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

int bind(sqlite3_stmt* statement, int index, Database::Blob blob) {
  return sqlite3_bind_blob64(statement, index, never_null(blob.bytes.text()), blob.bytes.size(), SQLITE_STATIC);
}

std::variant<int64_t, std::string> cell(sqlite3_stmt* statement, int column) {
  if (sqlite3_column_type(statement, column) == SQLITE_INTEGER) return sqlite3_column_int64(statement, column);
  const auto* bytes = static_cast<const uint8_t*>(sqlite3_column_blob(statement, column));
  return ByteView(bytes, sqlite3_column_bytes(statement, column)).string();
}

}  // namespace

Database::Database(const std::filesystem::path& path) : connection_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(absolute(path).c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  if (result != SQLITE_OK) throw Error(Fault::kSystem, "cannot open " + path.string() + ": " + sqlite3_errstr(result));
  constexpr int kBusyMilliseconds = 1000;
  check(sqlite3_busy_timeout(opened, kBusyMilliseconds));
  // FULL syncs the log at every commit, so that an acknowledged record outlives a power cut.
  run_script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_DONE) return;
  throw Error(Fault::kUnavailable, std::string("SQLite: ") + sqlite3_errmsg(connection_.get()));
}

void Database::run_script(const char* sql) { check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr)); }

std::vector<Database::Row> Database::run(const char* sql, std::initializer_list<Argument> arguments) {
  auto cached = statements_.find(sql);
  if (cached == statements_.end()) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, nullptr));
    cached = statements_.try_emplace(sql, prepared, sqlite3_finalize).first;
  }
  const Owned<sqlite3_stmt, sqlite3_reset> statement(cached->second.get());
  int index = 0;
  for (const Argument& argument : arguments) {
    check(std::visit([&](auto value) { return portcullis::bind(statement.get(), ++index, value); }, argument));
  }
  std::vector<Row> rows;
  int result = SQLITE_OK;
  while ((result = sqlite3_step(statement.get())) == SQLITE_ROW) {
    auto& cells = rows.emplace_back().cells_;
    for (int column = 0; column < sqlite3_column_count(statement.get()); ++column) {
      cells.push_back(cell(statement.get(), column));
    }
  }
  check(result);
  return rows;
}

Database::Transaction::Transaction(Database& database, Kind kind) : database_(database) {
  database_.run(kind == kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
}

Database::Transaction::~Transaction() {
  sqlite3* connection = database_.connection_.get();
  if (sqlite3_get_autocommit(connection) == 0) sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

std::shared_ptr<Database> Readers::borrow() {
  std::unique_ptr<Database> database;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    database = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!database) database = std::make_unique<Database>(path_);
  return {database.release(), [this](Database* returned) {
            const std::lock_guard lock(mutex_);
            idle_.emplace_back(returned);
          }};
}

}  // namespace portcullis
