// The kernels of kp-abe's two public operations, which lattice/evaluate/evaluator.h defines. Pointers are to the
// device.
#pragma once

#include <cstddef>

#include "gpu/arithmetic.h"
#include "lattice/policy/diagram.h"
#include "lattice/ring/packing_kernels.h"

namespace portcullis::gpu {

constexpr int kMostColumns = 10;

// Public-key evaluation. No column depends on another, so a block takes one column through one diagram.
struct PrepareKernel {
  struct Task {
    const Diagram::Node* nodes;  // whose slots index `slots`
    int node_count;
    Word* blocks;  // room for each node's, as coefficients
    Word* psi;     // by node, column and digit; then B_root as coefficients
  };

  RingView ring;
  int columns;
  int digits;
  int base_bits;
  int skipped_bits;
  const Task* tasks;
  const Word* slots;      // by slot and digit
  const Word* terminals;  // by terminal and column

  template <class Block>
  PORTCULLIS_DEVICE void operator()(Block& block) const {
    const Task task = tasks[block.index() / columns];
    const int column = block.index() % columns;
    const Word q = ring.modulus.q;
    const auto row = [&](ptrdiff_t number) { return (number * columns + column) * kDegree; };
    const auto block_of = [&](int reference) -> const Word* {
      return reference < Diagram::kFirstNode ? terminals + row(reference)
                                             : task.blocks + row(reference - Diagram::kFirstNode);
    };
    typename Block::template Private<Word[kPerThread]> rest;
    typename Block::template Private<DoubleWord[kPerThread]> sum;
    for (int i_node = 0; i_node < task.node_count; ++i_node) {
      const Diagram::Node node = task.nodes[i_node];
      const Word* clear = block_of(node.if_clear);
      const Word* set = block_of(node.if_set);
      step_coefficients(block, [&](int thread, int r, int i) {
        const Word centred = reduce_twice(clear[i] - set[i] + q + (q >> 1), q) - (q >> 1);
        rest[thread][r] = rounded_quotient(centred, skipped_bits);
        sum[thread][r] = 0;
      });
      for (int digit = 0; digit < digits; ++digit) {
        Word* psi = task.psi + row(i_node) * digits + digit * kDegree;
        const Word* slot = slots + (ptrdiff_t{node.slot} * digits + digit) * kDegree;
        const auto take_digit = [&](int thread, int r, int) {
          const Word whole = rest[thread][r];
          rest[thread][r] = digit + 1 < digits ? rounded_quotient(whole, base_bits) : 0;
          return whole - rest[thread][r] * (Word{1} << base_bits) + q;
        };
        ntt(block, ring.forward, take_digit, [&](int thread, int r, int i, Word value) {
          psi[i] = value;
          sum[thread][r] += DoubleWord{value} * slot[i];
        });
      }
      inverse_ntt(
          block, ring.inverse, [&](int thread, int r, int) { return reduce_sum(sum[thread][r], ring.modulus); },
          [&](int, int, int i, Word value) { task.blocks[row(i_node) + i] = reduce_once(value + clear[i], q); });
    }
    Word* root = task.psi + ptrdiff_t{task.node_count} * columns * digits * kDegree + row(0);
    step_coefficients(block, [&](int, int, int i) { root[i] = block_of(Diagram::kAccept + task.node_count)[i]; });
  }
};

// Unpacks and transforms the elements of capsules' slots, a block for each. lattice/ring/packing.h has the layout.
struct SlotKernel {
  NttPlan forward;
  FieldFormat format;
  const uint64_t* packed;
  Word* slots;

  template <class Block>
  PORTCULLIS_DEVICE void operator()(Block& block) const {
    constexpr int kLanes = kPackedLanes;
    const uint64_t* words = packed + ptrdiff_t{block.index()} * (kDegree / 64) * format.bits;
    const auto unpack = [&](int, int, int i) {
      const int bit = i / kLanes * format.bits;
      const uint64_t low = words[bit / 64 * kLanes + i % kLanes];
      const uint64_t high = words[(bit + format.bits - 1) / 64 * kLanes + i % kLanes];
      const uint64_t field = (low >> bit % 64 | high << 1 << (63 - bit % 64)) & ((uint64_t{1} << format.bits) - 1);
      return static_cast<Word>(field << format.dropped);
    };
    ntt(block, forward, unpack,
        [&](int, int, int i, Word value) { slots[ptrdiff_t{block.index()} * kDegree + i] = value; });
  }
};

// Sums C_slot * Psi over stretches of paths. A thread has one coefficient of every column, so Psi is read once.
struct ProductKernel {
  static constexpr int kLongestStretch = 32;
  static constexpr int kBlocksPerStretch = kDegree / kThreads;

  struct Stretch {
    const Word* psi;  // of the whole diagram
    int length;
    uint16_t nodes[kLongestStretch];
    uint16_t slots[kLongestStretch];  // which index `slots` below
  };

  Modulus modulus;
  int columns;
  int digits;
  const Stretch* stretches;
  const Word* slots;
  Word* sums;  // by stretch and column

  template <class Block>
  PORTCULLIS_DEVICE void operator()(Block& block) const {
    const int number = block.index() / kBlocksPerStretch;
    const Stretch& stretch = stretches[number];
    block.step([&](int thread) {
      const int i = block.index() % kBlocksPerStretch * kThreads + thread;
      DoubleWord sum[kMostColumns] = {};
      for (int term = 0; term < stretch.length * digits; ++term) {
        const int at = term / digits;
        const int digit = term % digits;
        const Word slot = slots[(stretch.slots[at] * digits + digit) * kDegree + i];
        const Word* psi = stretch.psi + (ptrdiff_t{stretch.nodes[at]} * columns * digits + digit) * kDegree + i;
        PORTCULLIS_UNROLL
        for (int j = 0; j < kMostColumns; ++j) {
          if (j < columns) sum[j] += DoubleWord{slot} * psi[j * digits * kDegree];
        }
      }
      PORTCULLIS_UNROLL
      for (int j = 0; j < kMostColumns; ++j) {
        if (j < columns) sums[(number * columns + j) * kDegree + i] = reduce_sum(sum[j], modulus);
      }
    });
  }
};

}  // namespace portcullis::gpu
