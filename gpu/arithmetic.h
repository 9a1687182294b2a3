// One block's transforms and products, over lattice/ring/modular.h.
#pragma once

#include "gpu/block.h"

namespace portcullis::gpu {

// The twiddles are on the device.
struct RingView {
  Modulus modulus;
  NttPlan forward;
  NttPlan inverse;
};

// From [0, 4q) to [0, q).
PORTCULLIS_DEVICE Word reduce_twice(Word x, Word q) { return reduce_once(reduce_once(x, 2 * q), q); }

// Residues are never negative, and a GPU needs extra instructions for a signed product.
PORTCULLIS_DEVICE DoubleWord multiply_residues(Word x, Word y) {
  return DoubleWord{static_cast<uint64_t>(x)} * static_cast<uint64_t>(y);
}

// For x in [0, 2^104).
PORTCULLIS_DEVICE Word reduce_limbs(DoubleWord x, const Modulus& m) {
  return reduce_twice(multiply_lazily(static_cast<Word>(x >> kLimbBits), m.limb, m.q) +
                          multiply_lazily(static_cast<Word>(x) & kLimbMask, m.one, m.q),
                      m.q);
}

// For any sum of products.
PORTCULLIS_DEVICE Word reduce_sum(DoubleWord x, const Modulus& m) {
  return reduce_limbs(DoubleWord{reduce_limbs(x >> kLimbBits, m)} << kLimbBits | (static_cast<Word>(x) & kLimbMask), m);
}

// Values stay in [0, 4q) going forward, and in [0, 2q) going back.
template <bool kForward>
PORTCULLIS_DEVICE void butterfly(Word& x, Word& y, Factor<Word> twiddle, Word q) {
  if constexpr (kForward) {
    const Word kept = reduce_once(x, 2 * q);
    const Word turned = multiply_lazily(y, twiddle, q);
    x = kept + turned;
    y = kept + 2 * q - turned;
  } else {
    const Word difference = x + 2 * q - y;
    x = reduce_once(x + y, 2 * q);
    y = multiply_lazily(difference, twiddle, q);
  }
}

// kLayers layers in registers, starting at the one that has kRuns twiddles.
template <bool kForward, int kRuns, int kLayers>
PORTCULLIS_DEVICE void transform_group(Word* shared, const NttPlan& plan, int group) {
  constexpr int kRadix = 1 << kLayers;
  constexpr int kStride = kDegree / kRuns / kRadix;
  const int run = group / kStride;
  const int first = run * kRadix * kStride + group % kStride;
  Word values[kRadix];
  PORTCULLIS_UNROLL
  for (int r = 0; r < kRadix; ++r) values[r] = shared[padded(first + r * kStride)];
  PORTCULLIS_UNROLL
  for (int turn = 0; turn < kLayers; ++turn) {
    const int layer = kForward ? turn : kLayers - 1 - turn;
    const int gap = kRadix >> (layer + 1);
    PORTCULLIS_UNROLL
    for (int pair = 0; pair < kRadix / 2; ++pair) {
      const int top = pair / gap * 2 * gap + pair % gap;
      const int at = ((kRuns + run) << layer) + pair / gap;
      butterfly<kForward>(values[top], values[top + gap], {plan.twiddles[at], plan.twiddles[kDegree + at]}, plan.q);
    }
  }
  PORTCULLIS_UNROLL
  for (int r = 0; r < kRadix; ++r) shared[padded(first + r * kStride)] = values[r];
}

template <bool kForward, int kRuns, int kLayers, class Block>
PORTCULLIS_DEVICE void transform_pass(Block& block, const NttPlan& plan) {
  block.step([&](int thread) {
    for (int group = thread; group < kDegree >> kLayers; group += kThreads) {
      transform_group<kForward, kRuns, kLayers>(block.shared(), plan, group);
    }
  });
}

// Fills shared memory with load(i), for each coefficient i.
template <class Block, class Load>
PORTCULLIS_DEVICE void load_coefficients(Block& block, Load load) {
  block.step([&](int thread) {
    // With no store between them, the loads do not wait for each other.
    Word values[kPerThread];
    PORTCULLIS_UNROLL
    for (int r = 0; r < kPerThread; ++r) values[r] = load(r * kThreads + thread);
    PORTCULLIS_UNROLL
    for (int r = 0; r < kPerThread; ++r) block.shared()[padded(r * kThreads + thread)] = values[r];
  });
}

// Calls store(i, value) for each coefficient in shared memory.
template <class Block, class Store>
PORTCULLIS_DEVICE void store_coefficients(Block& block, Store store) {
  block.step([&](int thread) {
    PORTCULLIS_UNROLL
    for (int r = 0; r < kPerThread; ++r) store(r * kThreads + thread, block.shared()[padded(r * kThreads + thread)]);
  });
}

// Ring::ntt of the values in [0, 4q) that `load(i)` gives, passed to `store(i, value)`.
template <class Block, class Load, class Store>
PORTCULLIS_DEVICE void ntt(Block& block, const NttPlan& plan, Load load, Store store) {
  load_coefficients(block, load);
  transform_pass<true, 1, 3>(block, plan);
  transform_pass<true, 8, 3>(block, plan);
  transform_pass<true, 64, 3>(block, plan);
  transform_pass<true, 512, 2>(block, plan);
  store_coefficients(block, [&](int i, Word value) { store(i, reduce_twice(value, plan.q)); });
}

// Ring::inverse_ntt likewise, of values in [0, 2q).
template <class Block, class Load, class Store>
PORTCULLIS_DEVICE void inverse_ntt(Block& block, const NttPlan& plan, Load load, Store store) {
  load_coefficients(block, load);
  transform_pass<false, 512, 2>(block, plan);
  transform_pass<false, 64, 3>(block, plan);
  transform_pass<false, 8, 3>(block, plan);
  transform_pass<false, 1, 3>(block, plan);
  store_coefficients(
      block, [&](int i, Word value) { store(i, reduce_once(multiply_lazily(value, plan.scale, plan.q), plan.q)); });
}

}  // namespace portcullis::gpu
