#pragma once

#include "server/authority/handlers/handlers.h"
#include "server/authority/installation.h"
#include "server/authority/storage/readers.h"

namespace portcullis {

// What a server does unasked. Every replica does it, and the first to find something due does that.
class Housekeeping {
 public:
  Housekeeping(Resources& resources, const Installation& installation, Readers& readers, Metrics& metrics);

  // Rotates and destroys what is due. Returns whether the database can be used.
  bool run();

 private:
  void start_due_work();

  Resources& resources_;
  const Installation& installation_;
  Readers& readers_;
  prometheus::Gauge& not_backed_up_;
  std::shared_ptr<std::atomic<bool>> working_ = std::make_shared<std::atomic<bool>>(false);
  bool failing_ = false;
};

}  // namespace portcullis
