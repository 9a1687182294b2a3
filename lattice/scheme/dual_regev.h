#pragma once

#include "lattice/ring/packing.h"
#include "lattice/scheme/master_key.h"

namespace portcullis {

// The encryption that all schemes share. A key is a short x with (1 | row) * (x0, x) = target, and a capsule is
// row * s and target * s with noise, the seed riding on the second. A scheme only chooses the row and the target.
//
// The head of a capsule covers the trapdoor's part of the row: a * s, its block, then the payload.
class DualRegev {
 public:
  explicit DualRegev(const PublicKey& key);

  size_t head_size() const;

  // Returns s in NTT form.
  SecretPolys encrypt_head(MutableBytes head, ConstPoly row, ConstPoly target, const Secret& seed,
                           const Secret& coins) const;

  // Writes block * s + noise, and returns the bytes that follow.
  MutableBytes encrypt_block(MutableBytes out, ConstPoly block, ConstPoly s, const NoiseSampler& noise,
                             FieldFormat format, Stream& coins) const;

  // Adds what a head and the first elements of a key give to `mask`, in NTT form. Over the whole row, the mask comes
  // to target * s plus noise.
  void add_head_mask(Poly mask, ByteView head, ConstPoly key) const;

  // Takes the mask off the payload, and overwrites it.
  Secret decode(ByteView head, Poly mask) const;

  // The tag is as in Trapdoor::preimage.
  SecretBytes extract(const Issuer& issuer, ConstPoly row, ConstPoly tag, ConstPoly target) const;

  // In NTT form. Throws kDamaged unless it is a short preimage.
  SecretPolys load_key(ByteView encoded, ConstPoly row, ConstPoly target) const;

  size_t key_size(size_t elements) const;

 private:
  bool decode_key(Poly x, ByteView encoded, ConstPoly row, ConstPoly target) const;

  const PublicKey& key_;
  const Params& params_;
  const Ring& ring_;
  NoiseSampler noise_;
  NoiseSampler head_noise_;
  FieldFormat a_format_;
  FieldFormat head_format_;
  FieldFormat payload_format_;
  FieldFormat wide_format_;
  FieldFormat narrow_format_;
};

}  // namespace portcullis
