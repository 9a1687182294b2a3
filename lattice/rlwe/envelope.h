// Seals the secrets in a reply to a one-time rlwe-1024 key, so that they stay safe if the TLS session is recorded now
// and broken later.
#pragma once

#include <string>

#include "lattice/base/aead.h"

namespace portcullis {

// The server's side. `seal` may be called from many threads, once for each position.
class EnvelopeSender {
 public:
  // Throws kInvalid unless it is an rlwe-1024 public key.
  explicit EnvelopeSender(ByteView public_key);

  ByteView capsule() const { return capsule_; }
  std::string seal(uint64_t position, ByteView associated, ByteView secret) const;

 private:
  Bytes capsule_;
  Secret shared_key_;
};

// The client's side, made anew for each request.
class EnvelopeReceiver {
 public:
  EnvelopeReceiver();

  ByteView public_key() const { return public_key_; }

  // The key that opens what the sender sealed. Throws kDamaged if the capsule is not for this receiver.
  Aead accept(ByteView capsule) const;

 private:
  Bytes public_key_;
  SecretBytes secret_key_;
};

}  // namespace portcullis
