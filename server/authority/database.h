#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <variant>
#include <vector>

#include "lattice/base/bytes.h"

struct sqlite3;
struct sqlite3_stmt;

namespace portcullis {

// One connection to SQLite, for one thread at a time. Its failures are Errors with kUnavailable.
class Database {
 public:
  struct Blob {
    ByteView bytes;
  };
  using Argument = std::variant<int64_t, std::string_view, Blob>;

  class Row {
   public:
    int64_t number(size_t column) const { return std::get<int64_t>(cells_.at(column)); }
    // Of a text or a blob.
    const std::string& bytes(size_t column) const { return std::get<std::string>(cells_.at(column)); }

   private:
    friend class Database;
    std::vector<std::variant<int64_t, std::string>> cells_;
  };

  // The file must exist. An empty one is an empty database.
  explicit Database(const std::filesystem::path& path);

  // `sql` is a literal, prepared once. Its placeholders are $1, $2, ..., which first appear in that order.
  std::vector<Row> run(const char* sql, std::initializer_list<Argument> arguments = {});
  void run_script(const char* sql);

  // Rolls back unless committed.
  class Transaction {
   public:
    enum Kind : uint8_t { kRead, kWrite };

    Transaction(Database& database, Kind kind);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    void commit() { database_.run("COMMIT"); }

   private:
    Database& database_;
  };

 private:
  void check(int result) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

// Connections for reading, as many as there are threads that read at once.
class Readers {
 public:
  explicit Readers(std::filesystem::path path) : path_(std::move(path)) {}

  // Calls `read` with one consistent view of the database.
  auto with_snapshot(auto read) {
    const std::shared_ptr<Database> database = borrow();
    const Database::Transaction snapshot(*database, Database::Transaction::kRead);
    return read(*database);
  }

 private:
  std::shared_ptr<Database> borrow();

  std::filesystem::path path_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Database>> idle_;
};

}  // namespace portcullis
