#include "server/authority/housekeeping.h"

#include "client/sdk/clock.h"
#include "lattice/base/format.h"
#include "server/authority/rotation.h"
#include "server/common/call.h"
#include "server/common/log.h"

namespace portcullis {
namespace {

void do_due_work(const Rotator& rotator) {
  constexpr size_t kMostAtOnce = 32;  // since nothing else is written meanwhile
  Database& database = rotator.database;
  for (const std::string& authority : store::authorities_due_for_rotation(database)) {
    if (rotator.records.size() < kMostAtOnce) rotator.rotate(authority);
  }
  for (const store::VersionId& version : store::versions_due_for_destruction(database)) {
    if (rotator.records.size() == kMostAtOnce) break;
    store::remove_secrets_under(database, version.fingerprint);
    store::set_version_state(database, version, v1::Authority::Version::STATE_DESTROYED, unix_now());
    add_record(rotator.records, "version.destroy", version.authority, hex(version.fingerprint))
        .set_version(version.number);
  }
}

}  // namespace

Housekeeping::Housekeeping(Resources& resources, const Installation& installation, Readers& readers, Metrics& metrics)
    : resources_(resources),
      installation_(installation),
      readers_(readers),
      not_backed_up_(metrics.gauges("versions_not_backed_up", "Authority versions that no backup holds.").Add({})) {}

void Housekeeping::start_due_work() {
  if (working_->exchange(true)) return;
  resources_.journal.submit({{},
                             [&seal_key = resources_.seal_key](Database& database, Records& records) {
                               do_due_work({database, records, seal_key});
                             },
                             [working = working_](const std::optional<Error>& error) {
                               if (error)
                                 write_log(LogLevel::kError, formatted("a scheduled change failed: {}", error->what()));
                               *working = false;
                             }});
}

bool Housekeeping::run() {
  resources_.versions.drop_idle();
  try {
    readers_.with_snapshot([&](Database& database) {
      installation_.check_current(database);
      not_backed_up_.Set(static_cast<double>(store::count_not_backed_up(database)));
      if (!store::authorities_due_for_rotation(database).empty() ||
          !store::versions_due_for_destruction(database).empty())
        start_due_work();
    });
    if (std::exchange(failing_, false)) write_log(LogLevel::kInfo, "the database can be read again");
  } catch (...) {
    if (!std::exchange(failing_, true)) write_log(LogLevel::kError, current_error().what());
  }
  return !failing_;
}

}  // namespace portcullis
