#include "client/sdk/audit_chain.h"

#include "lattice/base/error.h"
#include "lattice/base/hash.h"

namespace portcullis {

void AuditChain::append(v1::AuditRecord& record) {
  record.set_sequence(++length);
  head = hex(Hash("portcullis audit")
                 .add(head)
                 .add(record.sequence())
                 .add(static_cast<uint64_t>(record.time()))
                 .add(record.principal())
                 .add(record.action())
                 .add(record.authority())
                 .add(record.version())
                 .add(record.detail())
                 .add(record.denied() ? 1U : 0U)
                 .digest());
  record.set_hash(head);
}

void AuditChain::check(const v1::AuditRecord& record) {
  v1::AuditRecord expected = record;
  append(expected);
  if (record.sequence() != length || record.hash() != head) {
    throw Error(Fault::kDamaged, "the audit log is broken: record " + std::to_string(length) +
                                     (record.sequence() != length ? " is missing" : " was altered"));
  }
}

}  // namespace portcullis
