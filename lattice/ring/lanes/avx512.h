#pragma once

#include <immintrin.h>

#include <cstddef>

#include "lattice/ring/isa.h"

namespace portcullis::avx512 {
constexpr Isa kIsa = Isa::kAvx512;
constexpr size_t kLanes = 8;
constexpr size_t kHalfLanes = 16;
constexpr size_t kBatchLanes = 32;
constexpr size_t kRegisters = 32;
}  // namespace portcullis::avx512

#include "lattice/ring/lanes/vector.h"

namespace portcullis::avx512 {

inline Words add_low(Words sum, Words a, Words b) {
  return Words(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}

inline Words add_high(Words sum, Words a, Words b) {
  return Words(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}

inline Words to_limb(Words x) { return x & kLimbMask; }

inline Words add_multiple(Words sum, Words x, Factor<Words> factor, Words q) {
  return add_low(add_low(sum, x, factor.value), add_high(Words{}, x, factor.quotient), -q);
}

// The fractional part of x * factor / q is precise enough to give the remainder.
inline Words add_small_multiple(Words sum, Words x, Factor<Words> factor, Words q) {
  return add_high(sum, add_low(Words{}, x, factor.quotient + 1), q);
}

inline Words reduce_lazily(Words x, Factor<Words> one, Words q) {
  return add_low(x, add_high(Words{}, x, one.quotient), -q);
}

inline Words reduce_once(Words x, Words bound) {
  const auto same = Bits(x);
  const auto less = Bits(x - bound);
  return Words(less < same ? less : same);
}

inline void add_product(WideSum& sum, Words a, Words b) { sum = {add_high(sum.high, a, b), add_low(sum.low, a, b)}; }

// A binary search that looks values up in registers, and so touches no memory.
class Thresholds {
 public:
  Thresholds(const int32_t* values, size_t /*count*/) {
    constexpr Halves kEven = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    Halves odd[2];
    for (size_t half = 0; half < 2; ++half) {
      const auto low = load<Halves>(values + 32 * half);
      const auto high = load<Halves>(values + 32 * half + 16);
      even_[half] = pick(low, high, kEven);
      odd[half] = pick(low, high, kEven + 1);
    }
    second_of_four_ = pick(odd[0], odd[1], kEven);
    last_of_four_ = pick(odd[0], odd[1], kEven + 1);
  }

  Halves count_above(Halves x) const {
    Halves at = {};
    unrolled<4>([&](auto turn) {
      constexpr int32_t kStep = 8 >> turn;
      at = x < pick(last_of_four_, last_of_four_, at + (kStep - 1)) ? at + kStep : at;
    });
    at = x < pick(second_of_four_, second_of_four_, at) ? at + at + 1 : at + at;
    return x < pick(even_[0], even_[1], at) ? at + at + 1 : at + at;
  }

 private:
  static Halves pick(Halves low, Halves high, Halves index) {
    return Halves(_mm512_permutex2var_epi32(__m512i(low), __m512i(index), __m512i(high)));
  }

  Halves even_[2] = {};
  Halves second_of_four_ = {};
  Halves last_of_four_ = {};
};

}  // namespace portcullis::avx512
