#include "server/proxy/jetstream.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "client/sdk/patience.h"
#include "lattice/base/format.h"
#include "lattice/base/hash.h"
#include "lattice/base/stream.h"
#include "server/common/log.h"

namespace portcullis {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Message = Owned<natsMsg, natsMsg_Destroy>;

const std::string kEntrySubjects = "portcullis.entry.";
const std::string kNewsSubjects = "portcullis.news.";

// The library keeps the text of a thread's last error, even past later successes.
void check(natsStatus status, Fault fault = Fault::kUnavailable, const std::string& doing = "NATS failed") {
  if (status == NATS_OK) return;
  natsStatus last = NATS_OK;
  const char* text = nats_GetLastError(&last);
  throw Error(fault, "{}: {}", doing, last == status && text != nullptr ? text : natsStatus_GetText(status));
}

// An election takes up to nine seconds.
auto patiently(const auto& attempt) { return Patience(12s).repeat(attempt); }

template <class Result>
Result receive(const auto& call) {
  Result object;
  call(std::out_ptr(object));
  return object;
}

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
  check(natsOptions_SetServers(options, pointers.data(), static_cast<int>(pointers.size())), Fault::kInvalid);
  check(natsOptions_SetSecure(options, secure), Fault::kSystem);
}

void set_credentials(natsOptions* options, const NatsSettings& settings) {
  const auto load = [](natsStatus status) { check(status, Fault::kSystem, "cannot load the credentials for NATS"); };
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
      receive<Owned<natsOptions, natsOptions_Destroy>>([](auto&& out) { check(natsOptions_Create(out)); });
  set_servers(options.get(), settings.urls, settings.ca_file || settings.certificate_file);
  set_credentials(options.get(), settings);
  check(natsOptions_SetName(options.get(), "portcullis-proxy"));
  check(natsOptions_SetNoEcho(options.get(), true));
  check(natsOptions_SetSendAsap(options.get(), true));
  check(natsOptions_SetMaxReconnect(options.get(), -1));
  check(natsOptions_SetReconnectWait(options.get(), 250));
  check(natsOptions_SetPingInterval(options.get(), 5000));
  check(natsOptions_SetFailRequestsOnDisconnect(options.get(), true));
  const natsErrHandler log_error = [](natsConnection*, natsSubscription*, natsStatus status, void*) {
    write_log(LogLevel::kWarning, formatted("NATS: {}", natsStatus_GetText(status)));
  };
  check(natsOptions_SetErrorHandler(options.get(), log_error, nullptr));
  return receive<Owned<natsConnection, natsConnection_Destroy>>([&](auto&& out) {
    const natsStatus status = natsConnection_Connect(out, options.get());
    check(status, status == NATS_CONNECTION_AUTH_FAILED ? Fault::kDenied : Fault::kUnavailable,
          "cannot connect to NATS at " + settings.urls);
  });
}

std::string data_of(const Message& message) {
  return {natsMsg_GetData(message.get()), static_cast<size_t>(natsMsg_GetDataLength(message.get()))};
}

JetStream::Extent extent_of(const jsStreamInfo& info) {
  std::string id = info.Config->Description != nullptr ? info.Config->Description : "";
  id.resize(16, '0');
  return {id, std::max<uint64_t>(info.State.FirstSeq, 1), info.State.LastSeq,
          std::chrono::duration_cast<std::chrono::seconds>(nanoseconds(info.Config->MaxAge))};
}

void set_age(jsStreamConfig& config, std::chrono::seconds max_age) {
  config.MaxAge = nanoseconds(max_age).count();
  // NATS refuses a window that is longer than the age.
  config.Duplicates = nanoseconds(max_age != 0s ? std::min(max_age, 120s) : 120s).count();
}

}  // namespace

JetStream::JetStream(const NatsSettings& settings, Handler on_news) : connection_(connect(settings)) {
  if (natsConnection_GetMaxPayload(connection_.get()) < static_cast<int64_t>(kLargestEntry)) {
    throw Error(Fault::kInvalid, "NATS needs a max_payload of at least 640 KiB");
  }
  jsOptions options = {.Wait = 3000};
  context_ = receive<decltype(context_)>(
      [&](auto&& out) { check(natsConnection_JetStream(out, connection_.get(), &options)); });
  Owned<jsAccountInfo, jsAccountInfo_Destroy> account;
  jsErrCode code{};
  const natsStatus status = js_GetAccountInfo(std::out_ptr(account), context_.get(), nullptr, &code);
  if (status == NATS_NO_RESPONDERS || code == JSNotEnabledErr || code == JSNotEnabledForAccountErr) {
    throw Error(Fault::kUnavailable, "JetStream is not enabled for this account; start nats-server with -js");
  }
  news_ = receive<decltype(news_)>(
      [&](auto&& out) { check(natsConnection_SubscribeSync(out, connection_.get(), (kNewsSubjects + "*").c_str())); });
  listener_ = std::jthread([this, on_news = std::move(on_news)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      Message message;
      if (natsSubscription_NextMsg(std::out_ptr(message), news_.get(), 100) == NATS_CONNECTION_CLOSED) return;
      if (message) on_news(natsMsg_GetSubject(message.get()) + kNewsSubjects.size(), data_of(message));
    }
  });
}

bool JetStream::is_connected() const { return natsConnection_Status(connection_.get()) == NATS_CONN_STATUS_CONNECTED; }

JetStream::Info JetStream::find(const std::string& stream) const {
  return receive<Info>([&](auto&& out) {
    jsErrCode code{};
    const natsStatus status = js_GetStreamInfo(out, context_.get(), stream.c_str(), nullptr, &code);
    if (code != JSStreamNotFoundErr) check(status);
  });
}

std::optional<JetStream::Extent> JetStream::describe(const std::string& stream) const {
  const Info info = patiently([&] { return find(stream); });
  return info ? std::optional(extent_of(*info)) : std::nullopt;
}

JetStream::Info JetStream::create(const std::string& stream, std::chrono::seconds max_age) const {
  const std::string id = hex(random_secret()).substr(0, 16);
  const std::string subject = kEntrySubjects + stream;
  const char* subjects = subject.c_str();
  jsStreamConfig config;
  check(jsStreamConfig_Init(&config));
  config.Name = stream.c_str();
  config.Description = id.c_str();
  config.Subjects = &subjects;
  config.SubjectsLen = 1;
  config.Storage = js_FileStorage;
  config.Discard = js_DiscardNew;  // a full store refuses, and drops nothing that was acknowledged
  config.Replicas = 3;
  set_age(config, max_age);
  return receive<Info>([&](auto&& out) {
    jsErrCode code{};
    natsStatus status = js_AddStream(out, context_.get(), &config, nullptr, &code);
    if (code == JSStreamReplicasNotSupportedErr) {  // not a cluster
      config.Replicas = 1;
      status = js_AddStream(out, context_.get(), &config, nullptr, &code);
    }
    check(status, Fault::kUnavailable, "cannot make the stream " + stream);
  });
}

JetStream::Extent JetStream::ensure(const std::string& stream, std::chrono::seconds max_age) const {
  // If two proxies race to make it, the loser finds it at the next attempt.
  return patiently([&] {
    Info info = find(stream);
    if (!info) return extent_of(*create(stream, max_age));
    if (extent_of(*info).max_age != max_age) {
      set_age(*info->Config, max_age);
      check(js_UpdateStream(nullptr, context_.get(), info->Config, nullptr, nullptr));
    }
    return extent_of(*info);
  });
}

uint64_t JetStream::append(const std::string& stream, ByteView data) const {
  const std::string id = hex(sha256(data));
  return patiently([&] {
    jsPubOptions options = {.MsgId = id.c_str()};
    return receive<Owned<jsPubAck, jsPubAck_Destroy>>([&](auto&& out) {
             check(js_Publish(out, context_.get(), (kEntrySubjects + stream).c_str(), data.data(),
                              static_cast<int>(data.size()), &options, nullptr));
           })
        ->Sequence;
  });
}

std::optional<JetStream::Entry> JetStream::try_read(const std::string& stream, uint64_t sequence) const {
  const auto message = receive<Message>([&](auto&& out) {
    jsErrCode code{};
    const natsStatus status = js_GetMsg(out, context_.get(), stream.c_str(), sequence, nullptr, &code);
    if (code != JSNoMessageFoundErr && code != JSStreamNotFoundErr) check(status);
  });
  if (!message) return std::nullopt;
  return Entry{data_of(message), natsMsg_GetTime(message.get()) / nanoseconds(1s).count()};
}

std::optional<JetStream::Entry> JetStream::read(const std::string& stream, const std::string& id,
                                                uint64_t sequence) const {
  return patiently([&]() -> std::optional<Entry> {
    if (std::optional<Entry> entry = try_read(stream, sequence)) return entry;
    const Info info = find(stream);
    if (!info || extent_of(*info).id != id) return std::nullopt;
    // A new leader may answer before it has applied all that was acknowledged.
    if (sequence > info->State.LastSeq) throw Error(Fault::kUnavailable, "the stream {} is behind", stream);
    return try_read(stream, sequence);
  });
}

void JetStream::announce(const std::string& stream, const std::string& news) const {
  natsConnection_PublishString(connection_.get(), (kNewsSubjects + stream).c_str(), news.c_str());
}

}  // namespace portcullis
