// A backup is a frame and then a SQLite database, whichever kind the server uses.
#include "server/authority/backup.h"

#include <unistd.h>

#include "client/sdk/clock.h"
#include "client/sdk/frame.h"
#include "lattice/base/hash.h"
#include "server/authority/rotation.h"
#include "server/authority/setup.h"
#include "server/authority/storage/migrations.h"
#include "server/authority/storage/sqlite.h"
#include "server/authority/storage/store.h"

namespace portcullis {
namespace {

using Transaction = Database::Transaction;

class ScratchFile {
 public:
  ScratchFile() : path_(std::filesystem::temp_directory_path() / "portcullis-XXXXXX") {
    if (Descriptor(mkstemp(path_.data())).get() < 0) throw_errno("cannot write " + path_);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::string copy_and_hash(Source& in, Sink* out) {
  constexpr size_t kPiece = size_t{1} << 20;
  Sha256 hash;
  for (ByteView piece; !(piece = in.read(kPiece)).empty();) {
    hash.update(piece);
    if (out != nullptr) out->write(piece);
  }
  return ByteView(hash.digest()).string();
}

void make_safe(Database& database, const SealKey& seal_key, const v1::Backup& header) {
  Records records = {server_record("server.restore", "the backup of " + format_time(header.created_at()))};
  store::mark_all_restored(database);
  store::hold_all_principals(database);
  store::Installation installation = *store::installation(database);
  installation.holds_newcomers = true;
  store::set_installation(database, installation);
  // Versions were lost whose numbers nobody knows, but they did not come faster than one a second.
  for (const std::string& authority : store::authority_names_after(database, "", INT32_MAX)) {
    Rotator{database, records, seal_key}.rotate(authority, std::nullopt, static_cast<uint32_t>(unix_now()));
  }
  append_records(database, records);
}

}  // namespace

std::string back_up(const ServerFolder& folder, OutputFile& out) {
  const std::unique_ptr<Database> live = open_database(Settings::load(folder).database_location(folder), Wait::kLong);
  const ScratchFile scratch;
  v1::Backup header;
  std::vector<store::VersionId> versions;
  {
    const std::unique_ptr<Database> copy = open_sqlite(scratch.path(), SqliteUse::kScratch);
    const Transaction snapshot(*live, Transaction::kRead);
    check_migrated(*live);
    Transaction writing(*copy, Transaction::kWrite);
    migrate(*copy);
    copy_tables(*live, *copy);
    versions = store::all_versions(*copy);
    header.set_audit_checkpoint(store::audit_chain(*copy).checkpoint());
    writing.commit();
  }
  header.set_created_at(unix_now());
  // Either of these may hold a password.
  header.set_settings(
      with_setting(with_setting(read_file(folder.settings()), "database", Settings().database), "seal_key", ""));
  InputFile to_hash(scratch.path());
  header.set_database_sha256(copy_and_hash(to_hash, nullptr));
  write_frame(out, FileKind::kBackup, header);
  InputFile to_copy(scratch.path());
  copy_and_hash(to_copy, &out);
  out.commit();

  Transaction noting(*live, Transaction::kWrite);
  for (const store::VersionId& version : versions) store::mark_backed_up(*live, version);
  append_records(*live, {server_record("server.backup", header.audit_checkpoint())});
  noting.commit();
  return header.audit_checkpoint();
}

void restore(const ServerFolder& folder, Source& backup, const std::map<std::string, std::string>& changed) {
  v1::Backup header;
  Frame(backup).parse(FileKind::kBackup, header);
  const ScratchFile scratch;
  OutputFile unpacked(scratch.path(), Visibility::kOwnerOnly);
  if (copy_and_hash(backup, &unpacked) != header.database_sha256())
    throw Error(Fault::kDamaged, "the backup is truncated or damaged");
  unpacked.commit();

  std::string settings = header.settings();
  for (const auto& [name, value] : changed) settings = with_setting(settings, name, value);
  fill_new_folder(folder, settings, [&](Database& database, const SealSource& source) {
    const std::unique_ptr<Database> copy = open_sqlite(scratch.path(), SqliteUse::kScratch);
    const Transaction transaction(*copy, Transaction::kWrite);
    migrate(*copy);
    const Installation installation(*copy, source);
    copy_tables(*copy, database);
    make_safe(database, installation.seal_key(), header);
  });
}

}  // namespace portcullis
