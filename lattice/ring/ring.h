#pragma once

#include "lattice/ring/kernels.h"
#include "lattice/ring/polys.h"

namespace portcullis {

// Z_q[x] / (x^n + 1). Results are in [0, q), and so are arguments unless they are called signed, which means (-q, q).
// Transforms and sums take any number of elements back to back. `out` may be an argument. All but `invert` run in
// constant time.
class Ring {
 public:
  // The ring for a power of two n >= 256 and a prime q < 2^50 that is 1 mod 2n. Its tables are built on first use.
  static const Ring& get(size_t n, Word q);

  size_t n() const { return forward_.n; }
  Word q() const { return modulus_.q; }

  // For an evaluator on another device.
  const Modulus& modulus() const { return modulus_; }
  const NttPlan& forward_plan() const { return forward_; }
  const NttPlan& inverse_plan() const { return inverse_; }

  // Slot i of the output is the value at root^(2 * bit_reverse(i) + 1), where root is g^((q - 1) / 2n) for the least
  // quadratic non-residue g. Formats hold elements in this form. `in` is signed.
  void ntt(Poly out, ConstPoly in) const;
  void inverse_ntt(Poly out, ConstPoly in) const;

  // The sum of the slot-wise products a[j] * b[j], where each factor is as long as `out`. With one term it is a
  // product.
  void dot(Poly out, ConstPoly a, ConstPoly b) const;
  void add_dot(Poly sum, ConstPoly a, ConstPoly b) const;

  // The slot-wise inverse of one public element that has no zero slot.
  void invert(Poly out, ConstPoly in) const;

  // In these three, `b` is signed.
  void add(Poly out, ConstPoly a, ConstPoly b) const;
  void subtract(Poly out, ConstPoly a, ConstPoly b) const;
  void add_scaled(Poly out, ConstPoly a, ConstPoly b, Word public_factor) const;

  // Over the integers, with each signed `x` taken in (-q/2, q/2).
  void add_centred(Poly sum, ConstPoly x) const;
  DoubleWord squared_norm(ConstPoly x) const;

  // Digits of mean zero in base 2^base_bits, lowest first, of one signed element rounded to a multiple of
  // 2^skipped_bits. Neither number is 0. The digits are signed.
  void decompose(Poly digits, ConstPoly x, int base_bits, int skipped_bits) const;

 private:
  Ring(size_t n, Word q);

  const RingKernels& kernels_;
  Modulus modulus_;
  Polys twiddles_;
  NttPlan forward_;
  NttPlan inverse_;
};

}  // namespace portcullis
