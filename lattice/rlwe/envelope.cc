#include "lattice/rlwe/envelope.h"

#include "lattice/base/error.h"
#include "lattice/base/stream.h"
#include "lattice/base/taint.h"
#include "lattice/rlwe/rlwe.h"

namespace portcullis {
namespace {

constexpr size_t kDegree = 1024;

}  // namespace

EnvelopeSender::EnvelopeSender(ByteView public_key) : capsule_(RLWE_CAPSULE_BYTES(kDegree)) {
  if (public_key.size() != RLWE_PUBLIC_BYTES(kDegree) ||
      rlwe_encapsulate(kDegree, capsule_.data(), shared_key_.data(), public_key.data(), random_secret().data()) == 0) {
    throw Error(Fault::kInvalid, "reply_key must be a one-time rlwe-1024 public key");
  }
  declassify(capsule_);
}

std::string EnvelopeSender::seal(uint64_t position, ByteView associated, ByteView secret) const {
  return Aead(shared_key_).seal(position, associated, secret);
}

EnvelopeReceiver::EnvelopeReceiver()
    : public_key_(RLWE_PUBLIC_BYTES(kDegree)), secret_key_(RLWE_SECRET_BYTES(kDegree)) {
  rlwe_generate(kDegree, public_key_.data(), secret_key_.data(), random_secret().data());
  declassify(public_key_);
}

Aead EnvelopeReceiver::accept(ByteView capsule) const {
  Secret shared_key;
  if (capsule.size() != RLWE_CAPSULE_BYTES(kDegree) ||
      declassified(
          rlwe_decapsulate(kDegree, shared_key.data(), capsule.data(), public_key_.data(), secret_key_.data()) == 0)) {
    throw Error(Fault::kDamaged, "the reply was not sealed for this request");
  }
  return Aead(shared_key);
}

}  // namespace portcullis
