// The library on one thread, from bytes to bytes, with fresh inputs and keys already loaded.
#include <benchmark/benchmark.h>

#include "lattice/base/error.h"
#include "lattice/rlwe/envelope.h"
#include "lattice/scheme/kem.h"
#include "tests/support/local_authority.h"

namespace portcullis {
namespace {

using benchmark::DoNotOptimize;
using benchmark::State;

// Other figures are also given as multiples of this one, to compare them across machines.
void ed25519_sign(State& state) {
  const Owned<EVP_PKEY, EVP_PKEY_free> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  check_openssl(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1);
  std::array<uint8_t, 64> signature{};
  const Digest message{};
  for (auto _ : state) {
    size_t size = signature.size();
    check_openssl(EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) == 1);
  }
}
BENCHMARK(ed25519_sign)->Name("yardstick/ed25519_sign");

void ntt(State& state) {
  const Ring& ring = Ring::get(2048, 562949953392641);
  Polys poly(1, ring.n());
  Stream stream = seeded_stream(0);
  sample_uniform(poly, ring.q(), stream);
  for (auto _ : state) ring.ntt(poly, poly);
}
BENCHMARK(ntt)->Name("ntt/2048");

// Times `issue`, with perturbations either sampled inline or taken from a pool that is refilled off the clock.
void time_issuing(State& state, const LocalAuthority& authority, bool pooled, auto issue) {
  std::vector<Perturbation> pool;
  const Issuer from_pool(authority.master, [&] {
    if (pool.empty()) {
      state.PauseTiming();
      Stream random = Stream::fresh();
      while (pool.size() < 64) pool.push_back(authority.master.trapdoor().perturb(random));
      state.ResumeTiming();
    }
    Perturbation next = std::move(pool.back());
    pool.pop_back();
    return next;
  });
  uint64_t count = 0;
  for (auto _ : state) DoNotOptimize(issue(pooled ? from_pool : authority.issuer, ++count));
}

void sign(State& state, bool pooled) {
  const LocalAuthority authority("sign");
  time_issuing(state, authority, pooled, [&](const Issuer& issuer, uint64_t count) {
    return authority.signing().sign(issuer, little_endian(count));
  });
}
BENCHMARK_CAPTURE(sign, total, false);
BENCHMARK_CAPTURE(sign, online, true);

// Enough different inputs that the branch predictor cannot learn them.
constexpr size_t kPreparedInputs = 64;

void verify(State& state) {
  const LocalAuthority authority("sign");
  std::vector<Bytes> signatures;
  signatures.reserve(kPreparedInputs);
  for (size_t i = 0; i < kPreparedInputs; ++i) {
    signatures.push_back(authority.signing().sign(authority.issuer, little_endian(i)));
  }
  size_t i = 0;
  for (auto _ : state) {
    i = (i + 1) % kPreparedInputs;
    if (!authority.signing().verify(little_endian(i), signatures[i])) state.SkipWithError("a signature was refused");
  }
}
BENCHMARK(verify)->Name("sign/verify");

std::string identity(uint64_t number) { return "user" + std::to_string(number) + "@example.org"; }

void ibe_extract(State& state, bool pooled) {
  const LocalAuthority authority("ibe");
  const Encryption& ibe = authority.encryption();
  time_issuing(state, authority, pooled, [&](const Issuer& issuer, uint64_t count) {
    return ibe.extract(issuer, ibe.key_label(identity(count)));
  });
}
BENCHMARK_CAPTURE(ibe_extract, total, false)->Name("ibe/extract");
BENCHMARK_CAPTURE(ibe_extract, online, true)->Name("ibe/extract_online");

void ibe_encapsulate(State& state) {
  const LocalAuthority authority("ibe");
  uint64_t count = 0;
  for (auto _ : state) {
    DoNotOptimize(encapsulate(*authority.parameters, authority.encryption().capsule_labels(identity(++count))[0]));
  }
}
BENCHMARK(ibe_encapsulate)->Name("ibe/encapsulate");

void time_decapsulation(State& state, const LocalAuthority& authority, const std::string& holder,
                        const std::string& audience) {
  const auto key = authority.key_for(holder);
  const std::string label = authority.encryption().capsule_labels(audience)[0];
  std::vector<Bytes> capsules(8);
  for (Bytes& capsule : capsules) capsule = encapsulate(*authority.parameters, label).capsule;
  size_t i = 0;
  for (auto _ : state) {
    if (!decapsulate(*authority.parameters, *key, label, capsules[++i % capsules.size()])) {
      state.SkipWithError("a capsule did not open");
    }
  }
}

void ibe_decapsulate(State& state) { time_decapsulation(state, LocalAuthority("ibe"), identity(0), identity(0)); }
BENCHMARK(ibe_decapsulate)->Name("ibe/decapsulate");

void envelope(State& state) {
  for (auto _ : state) {
    const EnvelopeReceiver receiver;
    DoNotOptimize(receiver.accept(EnvelopeSender(receiver.public_key()).capsule()));
  }
}
BENCHMARK(envelope)->Name("rlwe-1024/exchange");

}  // namespace
}  // namespace portcullis
