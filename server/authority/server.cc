#include "server/authority/server.h"

#include "client/sdk/profile.h"
#include "lattice/base/parallel.h"
#include "server/authority/migrations.h"
#include "server/authority/services.h"
#include "server/common/log.h"

namespace portcullis {
namespace {

// In one transaction, so that a wrong seal key changes nothing.
CertificateAuthority migrate_and_unseal(const ServerFolder& folder, const SealKey& seal_key) {
  Database database(folder.database());
  Database::Transaction transaction(database, Database::Transaction::kWrite);
  migrate(database);
  CertificateAuthority ca(database, seal_key);
  transaction.commit();
  return ca;
}

void point_admin_profile(const ServerFolder& folder, const Address& address) {
  if (!Profile::exists(folder.admin_profile())) return;
  Profile admin = Profile::load(folder.admin_profile());
  if (std::exchange(admin.servers, {address}) != std::vector{address}) admin.save();
}

}  // namespace

class Server::Parts {
 public:
  Parts(const ServerFolder& folder, Settings settings)
      : settings_(std::move(settings)),
        seal_key_(folder.root / settings_.seal_key),
        ca_(migrate_and_unseal(folder, seal_key_)),
        metrics_(settings_.metrics_listen),
        readers_(folder.database()),
        journal_(folder.database(), metrics_),
        versions_(settings_, seal_key_, metrics_),
        resources_{settings_, seal_key_, ca_, versions_, journal_},
        workers_(settings_.workers != 0 ? settings_.workers : processors(), [this] { return versions_.refill_one(); }),
        dispatcher_(resources_, readers_, workers_),
        services_(
            std::make_unique<Services>(settings_, ca_.make_server_identity(settings_.name), dispatcher_, metrics_)),
        address_(services_->address()) {
    resources_.port = address_.port;
    point_admin_profile(folder, settings_.advertised(address_.port));
    workers_.post([this] { load_newest_versions(); });
    prometheus::Gauge& healthy = metrics_.gauges("healthy", "1 while the audit log can be written.").Add({});
    healthy.Set(1);
    workers_.every(std::chrono::milliseconds(200), [this, &healthy] { report_health(healthy); });
  }

  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  // Calls in progress need the workers, so the services stop first.
  ~Parts() {
    std::unique_lock lock(services_mutex_);
    std::unique_ptr<Services> services = std::move(services_);
    lock.unlock();
    services.reset();
    workers_.stop();
  }

  const Address& address() const { return address_; }
  const Metrics& metrics() const { return metrics_; }

 private:
  // So that the first requests find full pools.
  void load_newest_versions() {
    constexpr int64_t kMostAtStart = 16;
    try {
      readers_.with_snapshot([&](Database& database) {
        for (const std::string& name : store::authority_names_after(database, "", kMostAtStart)) {
          versions_.get(database, store::find_version(database, name, 0));
        }
      });
    } catch (...) {
      write_log(LogLevel::kError, std::string("cannot load an authority: ") + current_error().what());
    }
  }

  void report_health(prometheus::Gauge& gauge) {
    const bool healthy = !journal_.problem();
    if (healthy == (gauge.Value() == 1)) return;
    gauge.Set(healthy ? 1 : 0);
    if (const std::lock_guard lock(services_mutex_); services_) services_->set_healthy(healthy);
  }

  Settings settings_;
  SealKey seal_key_;
  CertificateAuthority ca_;
  Metrics metrics_;
  Readers readers_;
  Journal journal_;
  LiveVersions versions_;
  Resources resources_;
  Workers workers_;
  Dispatcher dispatcher_;
  std::mutex services_mutex_;
  std::unique_ptr<Services> services_;
  Address address_;
};

Server::Server(const ServerFolder& folder, const Settings& settings)
    : parts_(std::make_unique<Parts>(folder, settings)) {}

Server::~Server() = default;

const Address& Server::address() const { return parts_->address(); }

const std::optional<Address>& Server::metrics_address() const { return parts_->metrics().address(); }

}  // namespace portcullis
