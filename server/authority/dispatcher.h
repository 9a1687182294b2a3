#pragma once

#include "server/authority/handlers/handlers.h"
#include "server/authority/rate_limits.h"
#include "server/authority/storage/readers.h"
#include "server/common/call.h"
#include "server/common/workers.h"

namespace portcullis {

enum class Callers : uint8_t { kAnyone, kEnrolled, kProxies, kAdmins };

// The path that every call takes: identify the caller, run the handler, produce a batch's items, make the audit
// records durable, and only then answer.
class Dispatcher {
 public:
  using Handler = std::function<Plan(Context&)>;

  Dispatcher(Resources& resources, Readers& readers, Workers& workers)
      : resources_(resources), readers_(readers), workers_(workers) {}

  struct Request {
    const char* action;  // its name in the audit log
    Callers callers;
    size_t items;
    Handler handler;  // which may run twice
    Readers::Clock::time_point arrived = Readers::Clock::now();
  };

  // Returns at once.
  void start(Call& call, Request request);

 private:
  struct Batch;

  void handle(Call& call, const Request& request);
  Plan make_plan(const Call& call, const Request& request, v1::AuditRecord& record);
  void produce_items(const std::shared_ptr<Batch>& batch);
  void commit(Call& call, Plan plan, const std::optional<Error>& refusal = std::nullopt);

  Resources& resources_;
  Readers& readers_;
  Workers& workers_;
  RateLimits rate_limits_;
};

}  // namespace portcullis
