// Arithmetic on one coefficient, for a prime q below 2^50. The vector kernels do the same on several at once.
#pragma once

#include <cstdint>

namespace portcullis {

using Word = int64_t;
__extension__ using DoubleWord = __int128;

constexpr int kLimbBits = 52;
constexpr Word kLimbMask = (Word{1} << kLimbBits) - 1;

// A public constant with floor(value * 2^52 / q), which turns a modular product into three plain ones.
template <class T>
struct Factor {
  T value;
  T quotient;
};

constexpr Factor<Word> make_factor(Word value, Word q) {
  return {value, static_cast<Word>((DoubleWord{value} << kLimbBits) / q)};
}

// x * factor mod q, in [0, 2q), for x in [0, 2^52).
constexpr Word multiply_lazily(Word x, Factor<Word> factor, Word q) {
  const auto quotient = static_cast<Word>((DoubleWord{x} * factor.quotient) >> kLimbBits);
  return static_cast<Word>(DoubleWord{x} * factor.value - DoubleWord{quotient} * q);
}

// From [0, 2 * bound) to [0, bound).
constexpr Word reduce_once(Word x, Word bound) { return x - bound + (bound & ((x - bound) >> 63)); }

// x / 2^bits to the nearest integer, for bits >= 1. A tie goes to the even one, so that remainders have mean zero.
template <class T>
constexpr T rounded_quotient(T x, int bits) {
  return (x + ((Word{1} << (bits - 1)) - 1) + ((x >> bits) & 1)) >> bits;
}

// For public values only: these divide.
constexpr Word multiply_public(Word a, Word b, Word q) { return static_cast<Word>(DoubleWord{a} * b % q); }

constexpr Word power_public(Word base, Word exponent, Word q) {
  Word result = 1;
  for (; exponent != 0; exponent >>= 1, base = multiply_public(base, base, q)) {
    if ((exponent & 1) != 0) result = multiply_public(result, base, q);
  }
  return result;
}

}  // namespace portcullis
