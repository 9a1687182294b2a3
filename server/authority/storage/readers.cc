#include "server/authority/storage/readers.h"

#include <stdexcept>
#include <unordered_map>

#include "server/authority/storage/store.h"

namespace portcullis {
namespace {

using namespace std::chrono_literals;

struct Outdated : std::exception {};

std::string key_of(std::string_view sql, Database::Arguments arguments) {
  std::string key(sql);
  for (const Database::Argument& argument : arguments) {
    const auto* number = std::get_if<int64_t>(&argument);
    const auto* text = std::get_if<std::string_view>(&argument);
    std::string_view data;
    if (number == nullptr) data = text != nullptr ? *text : std::get<Database::Blob>(argument).bytes.text();
    key.append(ByteView(little_endian(number != nullptr ? *number : std::ssize(data))).text()).append(data);
  }
  return key;
}

}  // namespace

auto Readers::watching(const auto& work) {
  if (const std::lock_guard lock(mutex_); failure_ && Clock::now() - failed_at_ < 200ms) throw Error(*failure_);
  try {
    return work();
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    failure_ = error;
    failed_at_ = Clock::now();
    throw;
  }
}

// Answers from one state of the database.
class Readers::Memory {
 public:
  explicit Memory(int64_t changes) : changes_(changes) {}

  int64_t changes() const { return changes_; }

  // So that an edit by hand shows too, and old answers go.
  bool is_old() const { return Clock::now() - made_at_ > 1s; }

  std::optional<Database::Rows> find(const std::string& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = answers_.find(key);
    return found != answers_.end() ? std::optional(found->second) : std::nullopt;
  }

  void keep(const std::string& key, const Database::Rows& rows) {
    constexpr size_t kMostBytes = size_t{16} << 20;
    const std::lock_guard lock(mutex_);
    bytes_ += key.size();
    for (const Database::Row& row : rows) bytes_ += row.size_in_bytes();
    if (bytes_ <= kMostBytes) answers_.emplace(key, rows);
  }

 private:
  int64_t changes_;
  Clock::time_point made_at_ = Clock::now();
  mutable std::mutex mutex_;
  std::unordered_map<std::string, Database::Rows> answers_;
  size_t bytes_ = 0;
};

class Readers::Remembering final : public Database {
 public:
  Remembering(Readers& readers, std::shared_ptr<Memory> memory) : readers_(readers), memory_(std::move(memory)) {}

  Rows query(std::string_view sql, Arguments arguments) override {
    const std::string key = key_of(sql, arguments);
    if (std::optional<Rows> known = memory_->find(key)) return std::move(*known);
    Rows rows = readers_.watching([&] { return snapshot().query(sql, arguments); });
    memory_->keep(key, rows);
    return rows;
  }

  void scan(const std::string& table, const std::function<void(const Row&)>& visit) override {
    snapshot().scan(table, visit);
  }

  bool has_table(std::string_view name) override { return snapshot().has_table(name); }
  Opener opener() const override { return readers_.open_; }

 private:
  void begin(Transaction::Kind /*kind*/) override { throw std::logic_error("a snapshot has no transactions"); }
  void end() noexcept override {}

  // An old grant beside a new version would give a key that was just taken away.
  Database& snapshot() {
    if (database_) return *database_;
    database_ = readers_.borrow();
    transaction_.emplace(*database_, Transaction::kRead);
    if (store::changes(*database_) != memory_->changes()) throw Outdated();
    return *database_;
  }

  Readers& readers_;
  std::shared_ptr<Memory> memory_;
  std::shared_ptr<Database> database_;
  std::optional<Transaction> transaction_;
};

Readers::Readers(const std::string& location) { open_ = idle_.emplace_back(open_database(location))->opener(); }

std::shared_ptr<Database> Readers::borrow() {
  std::unique_ptr<Database> database;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    database = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!database) database = open_(Wait::kBriefly);
  return {database.release(), [this](Database* returned) {
            const std::lock_guard lock(mutex_);
            idle_.emplace_back(returned);
          }};
}

void Readers::with_snapshot(const Read& read) {
  std::shared_ptr<Database> database;
  std::optional<Database::Transaction> snapshot;
  watching([&] {
    database = borrow();
    snapshot.emplace(*database, Database::Transaction::kRead);
    store::changes(*database);  // which finds out whether the database answers
  });
  read(*database);
}

std::shared_ptr<Readers::Memory> Readers::memory_since(Clock::time_point since) {
  const std::lock_guard lock(checking_);
  if (memory_ && checked_at_ >= since) return memory_;
  const Clock::time_point asked_at = Clock::now();
  const int64_t changes = watching([&] { return store::changes(*borrow()); });
  if (!memory_ || memory_->changes() != changes || memory_->is_old()) memory_ = std::make_shared<Memory>(changes);
  checked_at_ = asked_at;
  return memory_;
}

void Readers::with_memory(Clock::time_point since, const Read& read) {
  try {
    Remembering database(*this, memory_since(since));
    read(database);
  } catch (const Outdated&) {
    with_snapshot(read);
  }
}

}  // namespace portcullis
