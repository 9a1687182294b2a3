#include "server/authority/dispatcher.h"

#include "client/sdk/clock.h"
#include "client/sdk/rpc.h"
#include "lattice/policy/text.h"
#include "server/common/log.h"

namespace portcullis {
namespace {

// A worker goes to the back of the queue after this many items, so that a large batch does not hold up small calls.
constexpr size_t kItemsPerTurn = 8;

v1::Principal identify(const std::string& id, Database& database) {
  std::optional<v1::Principal> holder = store::holder_of_certificate(database, id);
  if (!holder) {
    throw Error(Fault::kUnauthenticated, "{}; run `portcullis login` with a new token",
                id.empty() ? "this call needs a client certificate" : "the client certificate is no longer valid");
  }
  if (!holder->held()) return std::move(*holder);
  throw Error(Fault::kUnauthenticated,
              "{} is held since the server was restored; an admin can end that with `portcullis admin user confirm`",
              in_quotes(holder->name()));
}

void check_role(const v1::Principal& caller, Callers callers) {
  if (callers == Callers::kAdmins && caller.role() != v1::ROLE_ADMIN)
    throw Error(Fault::kDenied, "{} is not an admin", in_quotes(caller.name()));
  if (callers == Callers::kProxies && caller.role() != v1::ROLE_PROXY)
    throw Error(Fault::kDenied, "{} is not a proxy", in_quotes(caller.name()));
}

// A change may wait in the journal behind its own caller's revocation.
Change unless_revoked(std::string certificate_id, Change change) {
  return [id = std::move(certificate_id), change = std::move(change)](Database& database, Records& records) {
    identify(id, database);
    change(database, records);
  };
}

// A proxy asks on behalf of all its callers, so the default is not for it.
uint32_t rate_of(const v1::Principal& caller, Callers callers, const Settings& settings) {
  if (caller.has_rate_limit()) return caller.rate_limit();
  return callers == Callers::kAnyone || caller.role() == v1::ROLE_PROXY ? 0 : settings.rate_limit;
}

}  // namespace

struct Dispatcher::Batch {
  Call& call;
  Plan plan;
  std::atomic<size_t> workers;
  std::atomic<size_t> next_item = 0;
};

void Dispatcher::start(Call& call, Request request) {
  workers_.post([this, &call, request = std::move(request)] { handle(call, request); });
}

Plan Dispatcher::make_plan(const Call& call, const Request& request, v1::AuditRecord& record) {
  Plan plan;
  bool charged = false;
  const auto read = [&](Database& database) {
    Context context = {resources_, database, call.certificate_id(), {}, record};
    if (request.callers != Callers::kAnyone) context.caller = identify(context.certificate_id, database);
    record.set_principal(context.caller.name());
    if (!std::exchange(charged, true)) {
      rate_limits_.charge(context.caller.name(), rate_of(context.caller, request.callers, resources_.settings),
                          request.items);
    }
    check_role(context.caller, request.callers);
    plan = request.handler(context);
    if (plan.change && request.callers != Callers::kAnyone) {
      plan.change = unless_revoked(context.certificate_id, std::move(plan.change));
    }
  };
  // Admins read the audit log, which is not remembered.
  request.callers == Callers::kAdmins ? readers_.with_snapshot(read) : readers_.with_memory(request.arrived, read);
  return plan;
}

void Dispatcher::handle(Call& call, const Request& request) {
  v1::AuditRecord record;
  record.set_time(unix_now());
  record.set_action(request.action);
  Plan plan;
  try {
    if (call.cancelled()) throw Error(Fault::kUnavailable, "the caller gave up");
    plan = make_plan(call, request, record);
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
      refuse_item(plan.records[index], *plan.error_of(index), error);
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
