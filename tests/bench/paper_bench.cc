// The papers' own rings, moduli and bases, which are too weak to offer, on our sampler and arithmetic. As in the
// papers, preimages are spherical, nothing is encoded, and decryption does not encrypt again.
#include <benchmark/benchmark.h>

#include "lattice/sample/gaussian.h"
#include "tests/support/local_authority.h"
#include "tests/support/reference.h"

namespace portcullis {
namespace {

using benchmark::State;

struct PaperSet {
  const char* name;
  size_t n;
  int modulus_bits;
  int base_bits;
  bool encrypts = false;
  bool tagged = false;
  size_t attributes = 0;
  bool spherical = true;
};

TrapdoorShape shape_of(const PaperSet& set) {
  const auto step = static_cast<Word>(2 * set.n);
  Word q = (Word{1} << set.modulus_bits) - step + 1;
  while (power_public(2, q - 1, q) != 1 || power_public(3, q - 1, q) != 1) q -= step;
  const Gadget gadget = {static_cast<size_t>((set.modulus_bits + set.base_bits - 1) / set.base_bits), set.base_bits};
  // Base 2 leaves its digits so narrow that the usual widths have no room for the rounding.
  const double room = set.base_bits == 1 ? 2 : 1;
  const double wide = room * hiding_width(set.n, gadget, 1);
  return {set.n, q, gadget, wide, set.spherical ? wide : room * narrow_width(gadget)};
}

// A key is a short x with (1 | row) * (x0, x) = target. Each attribute adds a block as long as the trapdoor's.
struct PaperScheme {
  explicit PaperScheme(const PaperSet& set) : set(set) {
    set_up();
    const ConstPoly own = trapdoor->row();
    std::ranges::copy(own, row.begin());
    const Poly columns = std::span(row).subspan(n, own.size() - n);
    shape.gadget.add_tag(ring, columns, columns, set.tagged ? tag : Values(n, 1));
    extract(trapdoor->perturb(random));
  }

  void set_up() {
    for (trapdoor.reset(); !trapdoor;) trapdoor = Trapdoor::from_seed(shape, std::span(row).first(n), random_secret());
  }

  void extract(Perturbation perturbation) {
    Values rest = target;
    Values element(n);
    for (size_t i = trapdoor->row().size(); i < row.size(); i += n) {
      sample_gaussian(std::span(x).subspan(i, n), shape.narrow, random);
      ring.ntt(element, std::span(x).subspan(i, n));
      ring.dot(element, element, std::span(row).subspan(i, n));
      ring.subtract(rest, rest, element);
    }
    trapdoor->preimage(std::span(x).first(trapdoor->row().size()), std::move(perturbation), rest, tag, random);
  }

  bool verify() {
    Values x0(n);
    ring.ntt(work, x);
    ring.dot(x0, row, work);
    ring.subtract(x0, target, x0);
    ring.inverse_ntt(x0, x0);
    return ring.squared_norm(x0) + ring.squared_norm(x) < squared_bound(shape.wide, n + x.size());
  }

  // Of zeros, in NTT form.
  void encrypt() {
    Values s(n);
    noise.sample(s, random);
    ring.ntt(s, s);
    noise.sample(capsule, random);
    ring.ntt(capsule, capsule);
    for (size_t i = 0; i < row.size(); i += n)
      ring.add_dot(std::span(capsule).subspan(i, n), std::span(row).subspan(i, n), s);
    ring.add_dot(std::span(capsule).last(n), target, s);
  }

  // With the key in `work`, where `verify` leaves it.
  bool decrypt() {
    Values rest(n);
    ring.dot(rest, std::span(capsule).first(row.size()), work);
    ring.subtract(rest, std::span(capsule).last(n), rest);
    ring.inverse_ntt(rest, rest);
    return std::ranges::all_of(rest, [q = shape.q](Word value) { return (value < q / 4) != (value > q - q / 4); });
  }

  PaperSet set;
  TrapdoorShape shape = shape_of(set);
  size_t n = set.n;
  const Ring& ring = Ring::get(n, shape.q);
  Stream random = seeded_stream(0);
  NoiseSampler noise{{.table_variance_percent = 2100, .levels = 1}};
  Values row = uniform_values(((1 + set.attributes) * (2 + shape.gadget.digits) - 1) * n, shape.q, random);
  Values target = uniform_values(n, shape.q, random);
  Values tag = uniform_values(set.tagged ? n : 0, shape.q, random, 1);
  Values x = Values(row.size());
  Values work = x;
  Values capsule = Values(row.size() + n);
  std::unique_ptr<const Trapdoor> trapdoor;
};

void add(const PaperSet& set, const std::string& step, const std::function<bool(PaperScheme&)>& run) {
  const auto measure = [=](State& state) {
    PaperScheme scheme(set);
    scheme.verify();
    scheme.encrypt();
    for (auto _ : state) {
      if (!run(scheme)) state.SkipWithError("the result is wrong");
    }
  };
  benchmark::RegisterBenchmark(("paper/" + std::string(set.name) + "/" + step).c_str(), measure)
      ->Unit(benchmark::kMillisecond);
}

// Bert et al.'s code has a modulus of 62 bits for IBE. Ours end at 50, which is what their smaller sets ask for.
constexpr std::array kSets = {
    PaperSet{"gur_sign_512_base2", 512, 24, 1},
    PaperSet{"gur_sign_512_base8", 512, 24, 3},
    PaperSet{"gur_sign_1024_base2", 1024, 27, 1},
    PaperSet{"gur_sign_1024_base64", 1024, 27, 6},
    PaperSet{"gur_sign_1024_base512", 1024, 27, 9},
    PaperSet{"gur_ibe_base2", 1024, 32, 1, true},
    PaperSet{"gur_ibe_base4", 1024, 32, 2, true},
    PaperSet{"gur_ibe_base512", 1024, 37, 9, true},
    PaperSet{"gur_ibe_base1024", 1024, 37, 10, true},
    PaperSet{"gur_cp6_base2", 1024, 34, 1, true, false, 6},
    PaperSet{"gur_cp6_base1024", 1024, 40, 10, true, false, 6},
    PaperSet{"gur_cp32_base2", 1024, 35, 1, true, false, 32},
    PaperSet{"gur_cp32_base1024", 1024, 42, 10, true, false, 32},
    PaperSet{"bert_ibe_512", 512, 50, 1, true, true},
    PaperSet{"bert_ibe_1024", 1024, 50, 1, true, true},
    PaperSet{"bert_ibe_2048", 2048, 50, 1, true, true},
    PaperSet{"bert_sign_512", 512, 30, 1, false, true},
    PaperSet{"bert_sign_1024", 1024, 30, 1, false, true},
    PaperSet{"lu_construction1", 512, 20, 1},
    PaperSet{"lu_construction2", 512, 20, 1, false, false, 0, false},
};

const bool kAdded = [] {
  for (const PaperSet& set : kSets) {
    add(set, "setup", [](PaperScheme& s) { return s.set_up(), true; });
    add(set, "perturb", [](PaperScheme& s) { return s.trapdoor->perturb(s.random).usable(); });
    add(set, set.encrypts ? "extract" : "sign",
        [](PaperScheme& s) { return s.extract(s.trapdoor->perturb(s.random)), true; });
    if (set.encrypts) add(set, "encrypt", [](PaperScheme& s) { return s.encrypt(), true; });
    add(set, set.encrypts ? "decrypt" : "verify", set.encrypts ? &PaperScheme::decrypt : &PaperScheme::verify);
  }
  return true;
}();

}  // namespace
}  // namespace portcullis
