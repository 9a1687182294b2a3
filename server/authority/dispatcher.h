#pragma once

#include "server/authority/handlers.h"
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

  // Returns at once. `action` is the call's name in the audit log.
  void start(Call& call, const char* action, Callers callers, Handler handler);

 private:
  struct Batch;

  void handle(Call& call, const char* action, Callers callers, const Handler& handler);
  void produce_items(const std::shared_ptr<Batch>& batch);
  void commit(Call& call, Plan plan, const std::optional<Error>& refusal = std::nullopt);

  Resources& resources_;
  Readers& readers_;
  Workers& workers_;
};

}  // namespace portcullis
