#include "lattice/scheme/master_key.h"

#include <algorithm>

#include "lattice/base/error.h"
#include "lattice/base/taint.h"
#include "lattice/sample/gaussian.h"

namespace portcullis {
namespace {

Digest public_seed(const Secret& seed) {
  const Digest digest = Hash("portcullis public seed").add(seed).digest();
  declassify(digest);
  return digest;
}

std::unique_ptr<const Trapdoor> derive_trapdoor(const Params& params, const Secret& seed) {
  return Trapdoor::from_seed(params.shape(), PublicKey::expand_a(params, public_seed(seed)), seed);
}

}  // namespace

Secret MasterKey::generate_seed(const Params& params) {
  constexpr int kAttempts = 1000;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Secret seed = random_secret();
    if (derive_trapdoor(params, seed)) return seed;
  }
  throw Error(Fault::kInvalid, "the widths of " + std::string(params.name) + " cannot hide a trapdoor");
}

MasterKey::MasterKey(const Params& params, const Secret& seed) : trapdoor_(derive_trapdoor(params, seed)) {
  if (!trapdoor_) throw Error(Fault::kDamaged, "the stored seed gives no trapdoor");
  encoded_public_key_ = PublicKey::encode(params, public_seed(seed), trapdoor_->row());
}

void Issuer::sample_until(const PublicKey& key, ConstPoly row, ConstPoly tag, ConstPoly target,
                          const std::function<bool(Poly x)>& release) const {
  // One honest sample in 2^28 is too long, so several in a row mean a faulty processor or memory.
  constexpr int kAttempts = 4;
  const Ring& ring = key.ring();
  const size_t head = 1 + key.params().gadget.digits;
  Stream random = Stream::fresh();
  SecretPolys x(row.size() / ring.n(), ring.n());
  SecretPolys scratch(2, ring.n());
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const Poly head_target = scratch[0];
    std::ranges::fill(head_target, 0);
    for (size_t j = head; j < x.count(); ++j) {
      sample_gaussian(x[j], key.params().narrow(), random);
      ring.ntt(scratch[1], x[j]);
      ring.add_dot(head_target, row.subspan(j * ring.n(), ring.n()), scratch[1]);
    }
    ring.subtract(head_target, target, head_target);
    trapdoor_.preimage(x.rows(0, head), source_ ? source_() : trapdoor_.perturb(random), head_target, tag, random);
    if (release(x)) return;
  }
  throw Error(Fault::kSystem, "the sampler's output failed its own check, and was withheld");
}

}  // namespace portcullis
