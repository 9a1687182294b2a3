#include "server/authority/dispatcher.h"

#include "client/sdk/clock.h"
#include "client/sdk/rpc.h"
#include "lattice/policy/text.h"
#include "server/common/log.h"

namespace portcullis {
namespace {

// A worker goes to the back of the queue after this many items, so that a large batch does not hold up small calls.
constexpr size_t kItemsPerTurn = 8;

v1::Principal identify(const Call& call, Database& database) {
  const std::string id = call.certificate_id();
  std::optional<v1::Principal> holder = store::holder_of_certificate(database, id);
  if (holder) return std::move(*holder);
  throw Error(Fault::kUnauthenticated, std::string(id.empty() ? "this call needs a client certificate"
                                                              : "the client certificate is no longer valid") +
                                           "; run `portcullis login` with a join token");
}

void mark_denied(v1::AuditRecord& record, const Error& error) {
  record.set_denied(true);
  record.set_detail(printable(error.what()));
}

}  // namespace

struct Dispatcher::Batch {
  Call& call;
  Plan plan;
  std::atomic<size_t> workers;
  std::atomic<size_t> next_item = 0;
};

void Dispatcher::start(Call& call, const char* action, Callers callers, Handler handler) {
  workers_.post([=, this, &call, handler = std::move(handler)] { handle(call, action, callers, handler); });
}

void Dispatcher::handle(Call& call, const char* action, Callers callers, const Handler& handler) {
  v1::AuditRecord record;
  record.set_time(unix_now());
  record.set_action(action);
  Plan plan;
  try {
    if (call.cancelled()) throw Error(Fault::kUnavailable, "the caller gave up");
    plan = readers_.with_snapshot([&](Database& database) {
      Context context = {resources_, database, callers != Callers::kAnyone ? identify(call, database) : v1::Principal(),
                         record};
      record.set_principal(context.caller.name());
      if (callers == Callers::kAdmins && context.caller.role() != v1::ROLE_ADMIN) {
        throw Error(Fault::kDenied, in_quotes(context.caller.name()) + " is not an admin");
      }
      if (callers == Callers::kProxies && context.caller.role() != v1::ROLE_PROXY) {
        throw Error(Fault::kDenied, in_quotes(context.caller.name()) + " is not a proxy");
      }
      return handler(context);
    });
  } catch (...) {
    const Error error = current_error();
    // Strangers are left out, or anyone could fill the disk.
    if (error.fault() != Fault::kDenied || record.principal().empty()) return call.finish(error);
    mark_denied(record, error);
    return commit(call, {{record}}, error);
  }
  if (plan.records.empty()) return call.finish(std::nullopt);
  if (!plan.produce) return commit(call, std::move(plan));

  const size_t helpers = std::min(workers_.threads() - 1, (plan.records.size() - 1) / kItemsPerTurn);
  const auto batch = std::make_shared<Batch>(call, std::move(plan), helpers + 1);
  for (size_t i = 0; i < helpers; ++i) workers_.post([this, batch] { produce_items(batch); });
  produce_items(batch);
}

void Dispatcher::produce_items(const std::shared_ptr<Batch>& batch) {
  Plan& plan = batch->plan;
  for (size_t turn = 0; turn < kItemsPerTurn; ++turn) {
    const size_t index = batch->next_item++;
    if (index >= plan.records.size()) {
      if (--batch->workers == 0) commit(batch->call, std::move(plan));
      return;
    }
    try {
      if (batch->call.cancelled()) throw Error(Fault::kUnavailable, "the caller gave up");
      plan.produce(index, plan.records[index]);
    } catch (...) {
      const Error error = current_error();
      if (error.fault() == Fault::kSystem) write_log(LogLevel::kError, error.what());
      mark_denied(plan.records[index], error);
      v1::ItemError& item_error = *plan.error_of(index);
      item_error.set_code(status_of(error.fault()));
      item_error.set_message(plan.records[index].detail());
    }
  }
  workers_.post([this, batch] { produce_items(batch); });
}

void Dispatcher::commit(Call& call, Plan plan, const std::optional<Error>& refusal) {
  resources_.journal.submit(
      {std::move(plan.records), std::move(plan.change),
       [&call, refusal](const std::optional<Error>& failure) { call.finish(refusal ? refusal : failure); }});
}

}  // namespace portcullis
