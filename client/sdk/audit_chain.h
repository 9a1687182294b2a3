#pragma once

#include "portcullis/v1/authority.pb.h"

namespace portcullis {

// The end of a hash chain of audit records. The server extends one, and a client checks one.
struct AuditChain {
  uint64_t length = 0;
  std::string head;  // the last record's hash

  // Sets the record's sequence number and hash.
  void append(v1::AuditRecord& record);

  // Throws kDamaged unless the record is the next one.
  void check(const v1::AuditRecord& record);
};

}  // namespace portcullis
