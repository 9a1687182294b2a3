// MemorySanitizer reports a secret index into registers, though that touches no memory and takes one time. This passes
// the mark on instead.
#pragma once

#include <immintrin.h>
#include <sanitizer/msan_interface.h>

inline __m512i permute_keeping_mark(__m512i low, __m512i index, __m512i high) {
  const bool is_secret = __msan_test_shadow(&index, sizeof index) >= 0;
  __msan_unpoison(&index, sizeof index);
  __m512i picked = _mm512_permutex2var_epi32(low, index, high);
  if (is_secret) __msan_poison(&picked, sizeof picked);
  return picked;
}

#define _mm512_permutex2var_epi32 permute_keeping_mark
