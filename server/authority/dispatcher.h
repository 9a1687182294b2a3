#pragma once

#include "server/authority/handlers/handlers.h"
#include "server/authority/rate_limits.h"
#include "server/authority/storage/readers.h"
#include "server/common/call.h"
#include "server/common/quota.h"
#include "server/common/workers.h"

namespace portcullis {

enum class Callers : uint8_t { kAnyone, kEnrolled, kProxies, kAdmins };

// The path that every call takes: identify the caller, run the handler, produce a batch's items, make the audit
// records durable, and only then answer.
class Dispatcher {
 public:
  using Handler = std::function<Plan(Context&)>;

  Dispatcher(Resources& resources, Readers& readers, Workers& workers);

  struct Request {
    const char* action;  // its name in the audit log
    Callers callers;
    size_t items;
    Handler handler;  // which may run twice
    Readers::Clock::time_point arrived = Readers::Clock::now();
  };

  // Returns at once.
  void start(Call& call, Request request);

  // Waits for the costly items that are running, and drops the rest.
  void stop() { costly_workers_.stop(); }

 private:
  struct Batch;

  void handle(Call& call, const Request& request);
  Plan make_plan(const Call& call, const Request& request, v1::AuditRecord& record);
  void start_batch(Call& call, Plan plan);
  void produce_items(const std::shared_ptr<Batch>& batch);
  void commit(Call& call, Plan plan, const std::optional<Error>& refusal = std::nullopt);
  void commit_and_outlast_leases(Call& call, Plan plan);
  void finish(Call& call, const std::optional<Error>& error) const;

  Resources& resources_;
  Readers& readers_;
  Workers& workers_;
  RateLimits rate_limits_;

  // An item cannot be interrupted, so costly ones have threads of their own, and the kernel shares out the processors.
  Quota costly_items_;
  Workers costly_workers_;
};

}  // namespace portcullis
