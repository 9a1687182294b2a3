#include "server/proxy/nats_connection.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "server/common/log.h"

namespace portcullis {
namespace {

const std::string kNewsSubjects = "portcullis.news.";

void set_servers(natsOptions* options, const std::string& list, bool secure) {
  if (list.contains('@')) {
    throw Error(Fault::kInvalid,
                "others can read a command line; set NATS_USER and NATS_PASSWORD, or NATS_TOKEN, instead");
  }
  const std::vector<std::string> urls = absl::StrSplit(list, absl::ByAnyChar(", "), absl::SkipEmpty());
  if (urls.empty()) throw Error(Fault::kInvalid, "--nats needs a URL such as nats://127.0.0.1:4222");
  std::vector<const char*> pointers;
  for (const std::string& url : urls) {
    pointers.push_back(url.c_str());
    secure = secure || absl::StartsWithIgnoreCase(url, "tls://");
  }
  check_nats(natsOptions_SetServers(options, pointers.data(), static_cast<int>(pointers.size())), Fault::kInvalid);
  check_nats(natsOptions_SetSecure(options, secure), Fault::kSystem);
}

void set_credentials(natsOptions* options, const NatsSettings& settings) {
  const auto load = [](natsStatus status) {
    check_nats(status, Fault::kSystem, "cannot load the credentials for NATS");
  };
  if (settings.ca_file) load(natsOptions_LoadCATrustedCertificates(options, settings.ca_file->c_str()));
  if (settings.certificate_file) {
    load(natsOptions_LoadCertificatesChain(options, settings.certificate_file->c_str(), settings.key_file->c_str()));
  }
  if (settings.credentials_file)
    load(natsOptions_SetUserCredentialsFromFiles(options, settings.credentials_file->c_str(), nullptr));
  load(natsOptions_SetUserInfo(options, std::getenv("NATS_USER"), std::getenv("NATS_PASSWORD")));
  load(natsOptions_SetToken(options, std::getenv("NATS_TOKEN")));
}

Owned<natsConnection, natsConnection_Destroy> connect(const NatsSettings& settings) {
  const auto options =
      receive<Owned<natsOptions, natsOptions_Destroy>>([](auto&& out) { check_nats(natsOptions_Create(out)); });
  set_servers(options.get(), settings.urls, settings.ca_file || settings.certificate_file);
  set_credentials(options.get(), settings);
  check_nats(natsOptions_SetName(options.get(), "portcullis-proxy"));
  check_nats(natsOptions_SetNoEcho(options.get(), true));
  check_nats(natsOptions_SetSendAsap(options.get(), true));
  check_nats(natsOptions_SetMaxReconnect(options.get(), -1));
  check_nats(natsOptions_SetReconnectWait(options.get(), 250));
  check_nats(natsOptions_SetPingInterval(options.get(), 5000));
  check_nats(natsOptions_SetFailRequestsOnDisconnect(options.get(), true));
  const natsErrHandler log_error = [](natsConnection*, natsSubscription*, natsStatus status, void*) {
    write_log(LogLevel::kWarning, formatted("NATS: {}", natsStatus_GetText(status)));
  };
  check_nats(natsOptions_SetErrorHandler(options.get(), log_error, nullptr));
  return receive<Owned<natsConnection, natsConnection_Destroy>>([&](auto&& out) {
    const natsStatus status = natsConnection_Connect(out, options.get());
    check_nats(status, status == NATS_CONNECTION_AUTH_FAILED ? Fault::kDenied : Fault::kUnavailable,
               "cannot connect to NATS at " + settings.urls);
  });
}

std::shared_ptr<const NatsConnection::Session> open_session(const NatsSettings& settings,
                                                            uint64_t earlier_connections) {
  auto session = std::make_shared<NatsConnection::Session>(connect(settings));
  natsConnection* connection = session->connection.get();
  jsOptions options = {.Wait = 3000};
  session->context = receive<decltype(session->context)>(
      [&](auto&& out) { check_nats(natsConnection_JetStream(out, connection, &options)); });
  session->news = receive<decltype(session->news)>(
      [&](auto&& out) { check_nats(natsConnection_SubscribeSync(out, connection, (kNewsSubjects + "*").c_str())); });
  session->earlier_connections = earlier_connections;
  return session;
}

}  // namespace

// The library keeps the text of a thread's last error, even past later successes.
void check_nats(natsStatus status, Fault fault, const std::string& doing) {
  if (status == NATS_OK) return;
  natsStatus last = NATS_OK;
  const char* text = nats_GetLastError(&last);
  throw Error(fault, "{}: {}", doing, last == status && text != nullptr ? text : natsStatus_GetText(status));
}

NatsConnection::NatsConnection(NatsSettings settings, Handler on_news)
    : settings_(std::move(settings)),
      session_(open_session(settings_, 0)),
      listener_([this, on_news = std::move(on_news)](const std::stop_token& stop) { listen(stop, on_news); }) {}

void NatsConnection::listen(const std::stop_token& stop, const Handler& on_news) {
  while (!stop.stop_requested()) {
    const std::shared_ptr<const Session> current = session();
    Owned<natsMsg, natsMsg_Destroy> message;
    natsSubscription_NextMsg(std::out_ptr(message), current->news.get(), 100);
    if (message) {
      on_news(natsMsg_GetSubject(message.get()) + kNewsSubjects.size(),
              {natsMsg_GetData(message.get()), static_cast<size_t>(natsMsg_GetDataLength(message.get()))});
    } else if (natsConnection_IsClosed(current->connection.get())) {
      reconnect();
    }
  }
}

void NatsConnection::reconnect() {
  try {
    session_ = open_session(settings_, connections());
  } catch (const Error& error) {
    std::unique_lock lock(mutex_);
    if (std::exchange(refusal_, error.what()) != error.what()) write_log(LogLevel::kError, error.what());
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return;
  }
  const std::lock_guard lock(mutex_);
  refusal_.clear();
}

uint64_t NatsConnection::connections() const {
  const std::shared_ptr<const Session> current = session();
  const auto statistics = receive<Owned<natsStatistics, natsStatistics_Destroy>>(
      [](auto&& out) { check_nats(natsStatistics_Create(out)); });
  uint64_t reconnects = 0;
  natsConnection_GetStats(current->connection.get(), statistics.get());
  natsStatistics_GetCounts(statistics.get(), nullptr, nullptr, nullptr, nullptr, &reconnects);
  return current->earlier_connections + 1 + reconnects;
}

std::optional<std::string> NatsConnection::problem() const {
  if (natsConnection_Status(session()->connection.get()) == NATS_CONN_STATUS_CONNECTED) return std::nullopt;
  const std::lock_guard lock(mutex_);
  return "it is not connected to NATS" + (refusal_.empty() ? "" : ": " + refusal_);
}

void NatsConnection::announce(const std::string& stream, const std::string& news) const {
  natsConnection_PublishString(session()->connection.get(), (kNewsSubjects + stream).c_str(), news.c_str());
}

}  // namespace portcullis
