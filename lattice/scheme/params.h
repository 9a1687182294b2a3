#pragma once

#include <bit>
#include <string_view>

#include "lattice/sample/noise.h"
#include "lattice/trapdoor/shape.h"

namespace portcullis {

constexpr size_t kSeedBits = 256;
constexpr int kPayloadBits = 6;     // kept of each of the coefficients that carry the seed
constexpr double kNormSlack = 1.1;  // how far a norm may exceed its expectation

// A parameter set. Everything here is part of the stored formats: a set that has shipped never changes.
struct Params {
  std::string_view name;
  size_t n;
  Word q;
  Gadget gadget;
  double proof_width = 1;  // of the trapdoor that the security proof simulates
  NoiseShape noise = {};   // of the encryption secret, the `a` part and the payload
  NoiseShape head_noise = {};
  int head_dropped_bits = 0;  // "head" is the trapdoor's block

  int bits() const { return static_cast<int>(std::bit_width(static_cast<uint64_t>(q))); }
  double wide() const { return hiding_width(n, gadget, proof_width); }
  double narrow() const { return 1.5 * digit_width(gadget); }
  TrapdoorShape shape() const { return {n, q, gadget, wide(), narrow()}; }
};

}  // namespace portcullis
