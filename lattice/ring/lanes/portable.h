#pragma once

#include <cstddef>

#include "lattice/ring/isa.h"

namespace portcullis::portable {
constexpr Isa kIsa = Isa::kPortable;
constexpr size_t kLanes = 1;
constexpr size_t kHalfLanes = 4;
constexpr size_t kBatchLanes = 8;
constexpr size_t kRegisters = 16;
}  // namespace portcullis::portable

#include "lattice/ring/lanes/vector.h"

namespace portcullis::portable {

inline Words to_limb(Words x) { return x; }

inline Words add_multiple(Words sum, Words x, Factor<Words> factor, Words q) {
  return sum + portcullis::multiply_lazily(x[0], {factor.value[0], factor.quotient[0]}, q[0]);
}

inline Words add_small_multiple(Words sum, Words x, Factor<Words> factor, Words q) {
  return sum + x * factor.value - Words(Bits(x) * Bits(factor.quotient >> 20) >> 32) * q;
}

inline Words reduce_lazily(Words x, Factor<Words> one, Words q) { return add_multiple(Words{}, x, one, q); }

inline Words reduce_once(Words x, Words bound) { return Words{portcullis::reduce_once(x[0], bound[0])}; }

inline void add_product(WideSum& sum, Words a, Words b) {
  const DoubleWord product = DoubleWord{a[0]} * b[0];
  sum.high += static_cast<Word>(product >> kLimbBits);
  sum.low += static_cast<Word>(product) & kLimbMask;
}

using Thresholds = ScannedThresholds;

}  // namespace portcullis::portable
