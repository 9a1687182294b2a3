// The butterfly network that both the NTT and the FFT run. Output is in bit-reversed order at any vector width.
//
// A `Field` says what flows through it: Value and Twiddle types; load and store in the work array; enter and leave,
// which replace them in the first and last pass; twiddle<period>(index); and butterfly(x, y, twiddle).
#pragma once

#include "lattice/ring/lanes.h"

namespace portcullis::PORTCULLIS_LANES {

constexpr size_t kLaneLayers = __builtin_ctzl(kLanes);

// kLayers layers whose pairs are whole vectors apart, starting at the layer that has `blocks` twiddles.
template <size_t kLayers, bool kOutermost, class Field>
[[gnu::flatten]] void strided_pass(const Field field, size_t size, size_t blocks) {
  constexpr size_t kRadix = size_t{1} << kLayers;
  const size_t step = size >> (__builtin_ctzl(blocks) + kLayers);
  for (size_t block = 0; block < blocks; ++block) {
    typename Field::Twiddle twiddles[kRadix];
    unrolled<kLayers>([&](auto layer) {
      unrolled<size_t{1} << layer>(
          [&](auto j) { twiddles[(1 << layer) + j] = field.template twiddle<1>(((blocks + block) << layer) + j); });
    });
    const size_t first = block * kRadix * step;
    for (size_t i = first; i < first + step; i += kLanes) {
      typename Field::Value v[kRadix];
      unrolled<kRadix>(
          [&](auto r) { v[r] = kOutermost && Field::kForward ? field.enter(i + r * step) : field.load(i + r * step); });
      unrolled<kLayers>([&](auto turn) {
        constexpr size_t kLayer = Field::kForward ? turn : kLayers - 1 - turn;
        constexpr size_t kGap = kRadix >> (kLayer + 1);
        unrolled<kRadix / 2>([&](auto pair) {
          const size_t top = pair / kGap * 2 * kGap + pair % kGap;
          field.butterfly(v[top], v[top + kGap], twiddles[(1 << kLayer) + pair / kGap]);
        });
      });
      unrolled<kRadix>([&](auto r) {
        kOutermost && !Field::kForward ? field.leave(i + r * step, v[r]) : field.store(i + r * step, v[r]);
      });
    }
  }
}

// The layers whose pairs lie within two vectors. A zip after each lines up the pairs of the next, and the last zip
// restores the order. Several groups run side by side, since each is one long chain.
template <class Field>
[[gnu::flatten]] void in_register_pass(const Field field, size_t size) {
  constexpr size_t kGroups = 4;
  for (size_t first = 0; first < size; first += 2 * kLanes * kGroups) {
    typename Field::Value v[2 * kGroups];
    unrolled<2 * kGroups>(
        [&](auto r) { v[r] = Field::kForward ? field.load(first + r * kLanes) : field.enter(first + r * kLanes); });
    unrolled<kLaneLayers + 1>([&](auto turn) {
      constexpr size_t kLayer = Field::kForward ? turn : kLaneLayers - turn;
      unrolled<kGroups>([&](auto group) {
        auto& x = v[2 * group];
        auto& y = v[2 * group + 1];
        const size_t index = ((size + first) / (2 * kLanes) + group) << kLayer;
        if constexpr (!Field::kForward) Field::unzip_values(x, y);
        field.butterfly(x, y, field.template twiddle<size_t{1} << kLayer>(index));
        if constexpr (Field::kForward) Field::zip_values(x, y);
      });
    });
    unrolled<2 * kGroups>([&](auto r) {
      Field::kForward ? field.leave(first + r * kLanes, v[r]) : field.store(first + r * kLanes, v[r]);
    });
  }
}

// `size` is a power of two, 64 or more.
template <class Field>
void transform(const Field& field, size_t size) {
  const size_t groups = size / (2 * kLanes);
  const size_t outer_radix = __builtin_ctzl(groups) % 2 == 0 ? 4 : 2;
  const auto outermost_pass = outer_radix == 4 ? strided_pass<2, true, Field> : strided_pass<1, true, Field>;
  if constexpr (Field::kForward) {
    outermost_pass(field, size, 1);
    for (size_t blocks = outer_radix; blocks < groups; blocks *= 4) strided_pass<2, false>(field, size, blocks);
    in_register_pass(field, size);
  } else {
    in_register_pass(field, size);
    for (size_t blocks = groups / 4; blocks >= outer_radix; blocks /= 4) strided_pass<2, false>(field, size, blocks);
    outermost_pass(field, size, 1);
  }
}

}  // namespace portcullis::PORTCULLIS_LANES
