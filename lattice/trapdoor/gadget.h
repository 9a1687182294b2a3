#pragma once

#include <cstddef>

#include "lattice/ring/ring.h"

namespace portcullis {

// g = (B, B b, ..., B b^(digits - 1)), with b = 2^base_bits and B = 2^free_bits.
struct Gadget {
  size_t digits;
  int base_bits;
  int free_bits = 0;

  Word weight(size_t digit) const { return Word{1} << (free_bits + static_cast<int>(digit) * base_bits); }

  // out = block + tag * g, in NTT form.
  void add_tag(const Ring& ring, Poly out, ConstPoly block, ConstPoly tag) const {
    const size_t n = ring.n();
    for (size_t j = 0; j < digits; ++j) ring.add_scaled(out.subspan(j * n, n), block.subspan(j * n, n), tag, weight(j));
  }
};

}  // namespace portcullis
