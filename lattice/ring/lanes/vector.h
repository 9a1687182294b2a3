// What the three sets of lane operations share. Each includes this after it has defined kLanes.
#pragma once

#include <cstddef>
#include <utility>

#include "lattice/ring/modular.h"

namespace portcullis::PORTCULLIS_LANES {

template <class T, size_t kCount>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(T) * kCount)]] = T;
};

template <class T, size_t kCount>
using Vector = VectorOf<T, kCount>::Type;

using Words = Vector<Word, kLanes>;
using Bits = Vector<uint64_t, kLanes>;
using Reals = Vector<double, kLanes>;
using Halves = Vector<int32_t, kHalfLanes>;

// A sum of products: high * 2^52 + low.
struct WideSum {
  Words high;
  Words low;
};

template <class V>
inline V load(const void* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T, class V>
inline void store(T* to, V value) {
  // A typed store, unlike memcpy, cannot overwrite the caller's pointers, so that they stay in registers.
  using Unaligned [[gnu::aligned(alignof(T))]] = V;
  *reinterpret_cast<Unaligned*>(to) = value;
}

inline Words broadcast(Word value) { return Words{} + value; }
inline Reals broadcast(double value) { return value - Reals{}; }
inline Factor<Words> broadcast(Factor<Word> factor) { return {broadcast(factor.value), broadcast(factor.quotient)}; }

// The lanes of x, then y, in the order that kSource gives.
template <auto kSource, class V>
inline V shuffle(V x, V y) {
  return [&]<size_t... kLane>(std::index_sequence<kLane...>) {
    return __builtin_shufflevector(x, y, kSource(kLane)...);
  }(std::make_index_sequence<kLanes>());
}

// The kPeriod values at `from`, repeated to fill a vector. It may read a whole vector.
template <size_t kPeriod, class T>
inline auto load_repeated(const T* from) {
  if constexpr (kPeriod == 1) {
    return broadcast(*from);
  } else {
    const auto values = load<Vector<T, kLanes>>(from);
    return shuffle<[](size_t lane) { return lane % kPeriod; }>(values, values);
  }
}

// (x0 x1 x2 x3) (y0 y1 y2 y3) becomes (x0 y0 x1 y1) (x2 y2 x3 y3).
template <class V>
inline void zip(V& x, V& y) {
  const V first = shuffle<[](size_t lane) { return lane / 2 + lane % 2 * kLanes; }>(x, y);
  y = shuffle<[](size_t lane) { return (lane + kLanes) / 2 + (lane + kLanes) % 2 * kLanes; }>(x, y);
  x = first;
}

template <class V>
inline void unzip(V& x, V& y) {
  const V even = shuffle<[](size_t lane) { return 2 * lane; }>(x, y);
  y = shuffle<[](size_t lane) { return 2 * lane + 1; }>(x, y);
  x = even;
}

// Compares with every value.
struct ScannedThresholds {
  const int32_t* values;
  size_t count;

  Halves count_above(Halves x) const {
    Halves above = {};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) above -= (x - values[i]) >> 31;
    return above;
  }
};

// Calls `body` with each index below kCount as a compile-time constant.
template <size_t kCount>
inline void unrolled(auto&& body) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (body(std::integral_constant<size_t, kIndex>()), ...);
  }(std::make_index_sequence<kCount>());
}

}  // namespace portcullis::PORTCULLIS_LANES
