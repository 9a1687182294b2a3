// AVX2 has no wide integer product, so products go through doubles, where a fused multiply-add recovers the low half.
#pragma once

#include <immintrin.h>

#include <cstddef>

#include "lattice/ring/isa.h"

namespace portcullis::avx2 {
constexpr Isa kIsa = Isa::kAvx2;
constexpr size_t kLanes = 4;
constexpr size_t kHalfLanes = 8;
constexpr size_t kBatchLanes = 16;
constexpr size_t kRegisters = 16;
}  // namespace portcullis::avx2

#include "lattice/ring/lanes/vector.h"

namespace portcullis::avx2 {

// The double with the exponent of `power` and the mantissa `limb`.
inline Reals with_mantissa(double power, Words limb) { return Reals(limb | Words(broadcast(power))); }
inline Reals limb_to_real(Words limb) { return with_mantissa(0x1p52, limb) - 0x1p52; }

inline Words to_limb(Words x) { return x; }

// The ratio is within 2^-53 of value / q, so the rounded quotient is within 1 and the remainder in (-q, q).
inline Reals quotient_of(Reals x, Factor<Words> factor) {
  const Reals ratio = with_mantissa(1.0, factor.quotient) - (1.0 - 0x1p-53);
  return _mm256_fmadd_pd(x, ratio, broadcast(0x1p52)) - 0x1p52;
}

inline Words add_multiple(Words sum, Words x, Factor<Words> factor, Words q) {
  const Reals real_x = limb_to_real(x);
  const Reals value = limb_to_real(factor.value);
  const Reals real_q = limb_to_real(q);
  const Reals quotient = quotient_of(real_x, factor);
  const Reals high = real_x * value;
  const Reals low = _mm256_fmsub_pd(real_x, value, high);
  return sum + (Words(_mm256_fnmadd_pd(quotient, real_q, high) + low + with_mantissa(0x1p52, q)) & kLimbMask);
}

inline Words add_small_multiple(Words sum, Words x, Factor<Words> factor, Words q) {
  const auto product = [](auto a, auto b) { return Bits(_mm256_mul_epu32(__m256i(a), __m256i(b))); };
  return sum + Words(product(x, factor.value) - product(product(x, Bits(factor.quotient) >> 20) >> 32, q));
}

inline Words reduce_lazily(Words x, Factor<Words> one, Words q) {
  const Reals real_x = limb_to_real(x);
  return Words(_mm256_fnmadd_pd(quotient_of(real_x, one), limb_to_real(q), real_x) + with_mantissa(0x1p52, q)) &
         kLimbMask;
}

inline Words reduce_once(Words x, Words bound) {
  const auto less = Reals(x - bound);
  return Words(_mm256_blendv_pd(less, Reals(x), less));  // by the sign bit
}

inline void add_product(WideSum& sum, Words a, Words b) {
  const Reals real_a = limb_to_real(a);
  const Reals real_b = limb_to_real(b);
  const Reals high = _mm256_fmadd_pd(real_a, real_b, broadcast(0x1p104));
  const Reals low = _mm256_fmadd_pd(real_a, real_b, 0x1p104 - high);  // in [-2^51, 2^51]
  sum.high += Words(high) & kLimbMask;
  sum.low += Words(low + 0x1.8p52) - Words(broadcast(0x1.8p52));
}

using Thresholds = ScannedThresholds;

}  // namespace portcullis::avx2
