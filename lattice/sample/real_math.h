// Elementary functions from sums and products alone. The processor's division and square root, and libm, take a time
// that depends on their operands. `Real` is a double or a vector of them, and `Integer` its unsigned counterpart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>

namespace portcullis {

// The sum of kTerm(j) * x^j for j below kTerms.
template <size_t kTerms, auto kTerm, size_t kFirst = 0, class Real>
[[gnu::always_inline]] inline Real series(Real x) {
  constexpr double kCoefficient = kTerm(kFirst);
  if constexpr (kFirst + 2 == kTerms) {
    constexpr double kLast = kTerm(kFirst + 1);
    return x * kLast + kCoefficient;
  } else {
    return x * series<kTerms, kTerm, kFirst + 1>(x) + kCoefficient;
  }
}

constexpr double inverse_factorial(size_t j) {
  double factorial = 1;
  for (; j > 1; --j) factorial *= static_cast<double>(j);
  return 1 / factorial;
}

// For a positive x. The first guess is within 3.5%, and each Newton step doubles the correct digits.
template <class Integer, class Real>
[[gnu::always_inline]] inline Real inverse_square_root(Real x) {
  Real y = __builtin_bit_cast(Real, 0x5fe6eb50c7b537a9U - (__builtin_bit_cast(Integer, x) >> 1));
  const Real half = 0.5 * x;
#pragma GCC unroll 4
  for (int step = 0; step < 4; ++step) y += y * (0.5 - half * y * y);
  return y;
}

// For a positive x = 2^e * m with m in [sqrt(1/2), sqrt(2)): e ln 2 + 2 atanh((m - 1) / (m + 1)).
template <class Integer, class Real>
[[gnu::always_inline]] inline Real logarithm(Real x) {
  constexpr uint64_t kRootOfHalf = 0x3fe6a09e667f3bcd;
  constexpr uint64_t kOne = 0x3ff0000000000000;
  constexpr uint64_t kTwoTo52 = 0x4330000000000000;
  const Integer shifted = __builtin_bit_cast(Integer, x) + (kOne - kRootOfHalf);
  const Real exponent = __builtin_bit_cast(Real, shifted >> 52 | kTwoTo52) - (0x1p52 + 1023);
  const Real m = __builtin_bit_cast(Real, (shifted & 0xfffffffffffffU) + kRootOfHalf);
  const Real sum = m + 1.0;
  Real reciprocal = 0.98528 - 0.23907 * sum;
#pragma GCC unroll 4
  for (int step = 0; step < 4; ++step) reciprocal += reciprocal * (1.0 - sum * reciprocal);
  const Real t = (m - 1.0) * reciprocal;
  constexpr auto kTerm = [](size_t j) { return 2.0 / static_cast<double>(2 * j + 1); };
  return exponent * std::numbers::ln2 + t * series<10, kTerm>(t * t);
}

// These two are for |x| <= pi / 4.
template <class Real>
[[gnu::always_inline]] inline Real cosine(Real x) {
  return series<9, [](size_t j) { return inverse_factorial(2 * j); }>(-x * x);
}

template <class Real>
[[gnu::always_inline]] inline Real sine(Real x) {
  return x * series<8, [](size_t j) { return inverse_factorial(2 * j + 1); }>(-x * x);
}

}  // namespace portcullis
