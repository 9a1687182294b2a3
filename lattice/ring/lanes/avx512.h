#pragma once

#include <immintrin.h>

#include <cstddef>

#include "lattice/ring/isa.h"

namespace portcullis::avx512 {
constexpr Isa kIsa = Isa::kAvx512;
constexpr size_t kLanes = 8;
constexpr size_t kHalfLanes = 16;
constexpr size_t kBatchLanes = 32;
}  // namespace portcullis::avx512

#include "lattice/ring/lanes/vector.h"

namespace portcullis::avx512 {

inline Words add_low(Words sum, Words a, Words b) {
  return Words(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}

inline Words add_high(Words sum, Words a, Words b) {
  return Words(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}

inline Words multiply_lazily(Words x, Factor<Words> factor, Words q) {
  const Words quotient = add_high(Words{}, x, factor.quotient);
  return add_low(add_low(Words{}, x, factor.value), quotient, -q) & kLimbMask;
}

inline Words reduce_once(Words x, Words bound) {
  const auto same = Bits(x);
  const auto less = Bits(x - bound);
  return Words(less < same ? less : same);
}

inline void add_product(WideSum& sum, Words a, Words b) { sum = {add_high(sum.high, a, b), add_low(sum.low, a, b)}; }

inline Halves count_if_below(Halves count, Halves x, int32_t bound) {
  const __mmask16 below = _mm512_cmplt_epi32_mask(__m512i(x), _mm512_set1_epi32(bound));
  return Halves(_mm512_mask_add_epi32(__m512i(count), below, __m512i(count), _mm512_set1_epi32(1)));
}

}  // namespace portcullis::avx512
