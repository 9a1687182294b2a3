// The butterfly network that both the NTT and the FFT run. Output is in bit-reversed order at any vector width.
//
// A `Field` says what flows through it: Value and Twiddle types; load and store in the work array; enter and leave,
// which replace them in the first and last pass; twiddle<period>(index); and butterfly<turn, fresh>(x, y, twiddle),
// where `turn` counts the layers of a pass and `fresh` says that the values have just entered.
#pragma once

#include "lattice/ring/lanes.h"

namespace portcullis::PORTCULLIS_LANES {

constexpr size_t kLaneLayers = __builtin_ctzl(kLanes);

// The first kLayers layers among kRadix vectors. `twiddle(layer, j)` is that of the layer's block j.
template <size_t kRadix, size_t kLayers, bool kFresh, class Field>
void between_vectors(const Field& field, typename Field::Value* v, const auto& twiddle) {
  unrolled<kLayers>([&](auto turn) {
    constexpr size_t kLayer = Field::kForward ? turn : kLayers - 1 - turn;
    constexpr size_t kGap = kRadix >> (kLayer + 1);
    unrolled<kRadix / 2>([&](auto pair) {
      const size_t top = pair / kGap * 2 * kGap + pair % kGap;
      field.template butterfly<turn, kFresh && turn == 0>(v[top], v[top + kGap], twiddle(kLayer, pair / kGap));
    });
  });
}

// kLayers layers whose pairs are whole vectors apart, starting at the layer that has `blocks` twiddles.
template <size_t kLayers, bool kOutermost, class Field>
[[gnu::flatten]] void strided_pass(const Field field, size_t size, size_t blocks) {
  constexpr size_t kRadix = size_t{1} << kLayers;
  constexpr bool kEnters = kOutermost && Field::kForward;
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
      unrolled<kRadix>([&](auto r) { v[r] = kEnters ? field.enter(i + r * step) : field.load(i + r * step); });
      between_vectors<kRadix, kLayers, kEnters>(field, v,
                                                [&](size_t layer, size_t j) { return twiddles[(1 << layer) + j]; });
      unrolled<kRadix>([&](auto r) {
        kOutermost && !Field::kForward ? field.leave(i + r * step, v[r]) : field.store(i + r * step, v[r]);
      });
    }
  }
}

// How many vectors a pass holds at once: half of the registers.
template <class Field>
constexpr size_t kHeld = kRegisters / 2 * sizeof(Words) /
                         sizeof(typename Field::Value);  // NOLINT(readability-redundant-typename): GCC needs it

template <class Field>
constexpr size_t kHeldLayers = __builtin_ctzl(kHeld<Field>);

// The layers whose pairs lie within kHeld neighbouring vectors. Within two vectors, a zip after each layer lines up the
// pairs of the next, and the last zip restores the order.
template <class Field>
[[gnu::flatten]] void in_register_pass(const Field field, size_t size) {
  constexpr size_t kVectors = kHeld<Field>;
  constexpr size_t kWholeLayers = kHeldLayers<Field> - 1;
  for (size_t first = 0; first < size; first += kLanes * kVectors) {
    const size_t block = (size + first) / (kLanes * kVectors);
    typename Field::Value v[kVectors];
    const auto whole_vectors = [&] {
      between_vectors<kVectors, kWholeLayers, false>(
          field, v, [&](size_t layer, size_t j) { return field.template twiddle<1>((block << layer) + j); });
    };
    unrolled<kVectors>(
        [&](auto r) { v[r] = Field::kForward ? field.load(first + r * kLanes) : field.enter(first + r * kLanes); });
    if constexpr (Field::kForward) whole_vectors();
    unrolled<kLaneLayers + 1>([&](auto turn) {
      constexpr size_t kLayer = Field::kForward ? turn : kLaneLayers - turn;
      unrolled<kVectors / 2>([&](auto pair) {
        auto& x = v[2 * pair];
        auto& y = v[2 * pair + 1];
        const auto twiddle = field.template twiddle<size_t{1} << kLayer>(((block << kWholeLayers) + pair) << kLayer);
        if constexpr (!Field::kForward) Field::unzip_values(x, y);
        field.template butterfly<kWholeLayers + turn, false>(x, y, twiddle);
        if constexpr (Field::kForward) Field::zip_values(x, y);
      });
    });
    if constexpr (!Field::kForward) whole_vectors();
    unrolled<kVectors>([&](auto r) {
      Field::kForward ? field.leave(first + r * kLanes, v[r]) : field.store(first + r * kLanes, v[r]);
    });
  }
}

// `size` is a power of two above the values that one pass holds.
template <class Field>
void transform(const Field& field, size_t size) {
  constexpr size_t kLayers = kHeldLayers<Field>;
  const size_t groups = size / (kLanes * kHeld<Field>);
  size_t outer_layers = __builtin_ctzl(groups);
  while (outer_layers > kLayers) outer_layers -= kLayers;
  const auto outermost_pass = [&] {
    unrolled<kLayers>([&](auto less) {
      if (outer_layers == less + 1) strided_pass<less + 1, true>(field, size, 1);
    });
  };
  const size_t outer_radix = size_t{1} << outer_layers;
  if constexpr (Field::kForward) {
    outermost_pass();
    for (size_t blocks = outer_radix; blocks < groups; blocks <<= kLayers)
      strided_pass<kLayers, false>(field, size, blocks);
    in_register_pass(field, size);
  } else {
    in_register_pass(field, size);
    for (size_t blocks = groups >> kLayers; blocks >= outer_radix; blocks >>= kLayers)
      strided_pass<kLayers, false>(field, size, blocks);
    outermost_pass();
  }
}

}  // namespace portcullis::PORTCULLIS_LANES
