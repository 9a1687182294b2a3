// What the server assumes of either database.
#include "server/authority/storage/migrations.h"
#include "server/authority/storage/readers.h"
#include "server/authority/storage/sqlite.h"
#include "tests/support/expect.h"
#include "tests/support/test_server.h"

namespace portcullis {
namespace {

using Transaction = Database::Transaction;

class Storage : public testing::Test {
 protected:
  TestServer server;
  std::unique_ptr<Database> database = server.database();
};

TEST_F(Storage, ValuesComeBackAsTheyWentIn) {
  database->run("CREATE TABLE things (number INTEGER, words TEXT, bytes BLOB)");
  const std::string binary("\0\xff'\\x00", 7);
  for (const int64_t number : {INT64_MIN, int64_t{-1}, INT64_MAX}) {
    for (const std::string& words : {std::string(), std::string("007 'é\\")}) {
      const std::string bytes = words.empty() ? "" : binary;
      const auto row = database->run("INSERT INTO things VALUES ($1, $2, $3) RETURNING *",
                                     {number, words, Database::Blob{bytes}})[0];
      EXPECT_EQ(std::tuple(row.number(0), row.bytes(1), row.bytes(2)), std::tuple(number, words, bytes));
    }
  }
  EXPECT_TRUE(fails(Fault::kInvalid, "NUL", [&] { database->run("SELECT 1 FROM things WHERE words = $1", {binary}); }));
}

TEST_F(Storage, AReaderKeepsItsSnapshotAndAFailedWriterLeavesNothing) {
  const int64_t before = store::changes(*database);
  {
    const Transaction snapshot(*database, Transaction::kRead);
    EXPECT_EQ(store::changes(*database), before);
    server.change("SELECT 1");
    EXPECT_EQ(store::changes(*database), before);
  }
  EXPECT_TRUE(fails(Fault::kUnavailable, "", [&] {
    Transaction writing(*database, Transaction::kWrite);
    store::count_change(*database);
    database->execute("INSERT INTO certificates VALUES ('id', 'nobody', 0)");
    writing.commit();
  }));
  EXPECT_EQ(store::changes(*database), before + 1);
}

TEST_F(Storage, ACopyHasEveryTable) {
  const TemporaryFolder folder;
  write_file(folder.path() / "copy", {}, Visibility::kOwnerOnly);
  const std::unique_ptr<Database> copy = open_sqlite(folder.path() / "copy", SqliteUse::kScratch);
  server.create("release", "sign");
  server.create("mail", "ibe");
  const Client ann(server.enrol("ann"));
  server.grant("ann", "release", v1::Grant::KIND_SIGN);
  ann.issue_keys(ann.public_parameters("mail"), {{}});
  server.change("INSERT INTO devices SELECT 'ann', name, name, 0, name, 0, 0 FROM secrets LIMIT 1");
  migrate(*copy);
  const Transaction snapshot(*database, Transaction::kRead);
  copy_tables(*database, *copy);
  for (const Database::Row& table :
       copy->run("SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'heartbeats'")) {
    const std::string count = "SELECT count(*) FROM " + table.bytes(0);
    EXPECT_GT(copy->run(count)[0].number(0), 0) << table.bytes(0);
    EXPECT_EQ(copy->run(count)[0].number(0), database->run(count)[0].number(0));
  }
}

TEST_F(Storage, RememberedAnswersAreNeverMixedWithLaterOnes) {
  Readers readers(server.database_location());
  const auto read = [&](Readers::Clock::time_point since, const std::string& column) {
    std::string seen;
    readers.with_memory(since, [&](Database& view) {
      seen = view.run("SELECT state FROM principals")[0].bytes(0);
      seen += " " + view.run("SELECT " + column + " FROM principals")[0].bytes(0);
    });
    return seen;
  };
  const Readers::Clock::time_point early = Readers::Clock::now();
  EXPECT_EQ(read(early, "role"), "active admin");
  server.change("UPDATE principals SET state = 'held', role = 'user', subject = 'new'");
  EXPECT_EQ(read(early, "role"), "active admin") << "a request from before the change";
  EXPECT_EQ(read(early, "subject"), "held new");
  EXPECT_EQ(read(Readers::Clock::now(), "role"), "held user");
}

}  // namespace
}  // namespace portcullis
