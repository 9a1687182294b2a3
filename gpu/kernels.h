// The kernels of kp-abe's two public operations, which lattice/evaluate/evaluator.h defines. Pointers are to the
// device.
#pragma once

#include <cstddef>

#include "gpu/arithmetic.h"
#include "lattice/ring/packing_kernels.h"

namespace portcullis::gpu {

constexpr int kMostColumns = 10;
constexpr int kMostDigits = 7;

// The sizes of a parameter set. A block has `columns` rows, a slot has `digits`, and a Psi has `digits` for each
// column.
struct Dimensions {
  int columns;
  int digits;
};

// Where the inputs and results of one node's public-key evaluation are. Its three blocks are coefficients.
struct NodeTask {
  const Word* if_clear;
  const Word* if_set;
  const Word* slot;
  Word* psi;
  Word* block;
};

// Coefficient i of the sum of a[digit] * b[digit]. Unrolled, all of its loads are under way at once.
PORTCULLIS_DEVICE DoubleWord dot_at(const Word* a, const Word* b, int digits, int i) {
  DoubleWord sum = 0;
  PORTCULLIS_UNROLL
  for (int digit = 0; digit < kMostDigits; ++digit) {
    const Word x = digit < digits ? a[digit * kDegree + i] : 0;
    const Word y = digit < digits ? b[digit * kDegree + i] : 0;
    sum += multiply_residues(x, y);
  }
  return sum;
}

// Psi = digits(B_clear - B_set), for nodes whose children are done. It takes a block for each node, column and digit.
struct PsiKernel {
  NttPlan forward;
  Dimensions size;
  int base_bits;
  int skipped_bits;
  const NodeTask* tasks;

  template <class Block>
  PORTCULLIS_DEVICE void operator()(Block& block) const {
    const NodeTask task = tasks[block.index() / (size.columns * size.digits)];
    const int row = block.index() % (size.columns * size.digits);
    const int column = row / size.digits;
    const int digit = row % size.digits;
    const Word q = forward.q;
    const auto take_digit = [&](int i) {
      const Word difference = task.if_clear[column * kDegree + i] - task.if_set[column * kDegree + i];
      const Word centred = reduce_twice(difference + q + (q >> 1), q) - (q >> 1);
      Word rest = rounded_quotient(centred, skipped_bits);
      for (int lower = 0; lower < digit; ++lower) rest = rounded_quotient(rest, base_bits);
      const Word higher = digit + 1 < size.digits ? rounded_quotient(rest, base_bits) : 0;
      return rest - higher * (Word{1} << base_bits) + q;
    };
    ntt(block, forward, take_digit, [&](int i, Word value) { task.psi[row * kDegree + i] = value; });
  }
};

// B_node = B_clear + B_slot * Psi, for nodes that have their Psi. It takes a block for each node and column.
struct NodeKernel {
  Modulus modulus;
  NttPlan inverse;
  Dimensions size;
  const NodeTask* tasks;

  template <class Block>
  PORTCULLIS_DEVICE void operator()(Block& block) const {
    const NodeTask task = tasks[block.index() / size.columns];
    const int start = block.index() % size.columns * kDegree;
    const Word* psi = task.psi + ptrdiff_t{start} * size.digits;
    static_assert(kMostDigits <= 16, "reduce_limbs takes no more than 16 products");
    const auto product = [&](int i) { return reduce_limbs(dot_at(task.slot, psi, size.digits, i), modulus); };
    inverse_ntt(block, inverse, product, [&](int i, Word value) {
      task.block[start + i] = reduce_once(value + task.if_clear[start + i], modulus.q);
    });
  }
};

// Unpacks and transforms the elements of a capsule's slots, a block for each. lattice/ring/packing.h has the layout.
struct SlotKernel {
  NttPlan forward;
  FieldFormat format;
  const uint64_t* packed;
  Word* slots;

  template <class Block>
  PORTCULLIS_DEVICE void operator()(Block& block) const {
    constexpr int kLanes = kPackedLanes;
    const uint64_t* words = packed + ptrdiff_t{block.index()} * (kDegree / 64) * format.bits;
    const auto unpack = [&](int i) {
      const int bit = i / kLanes * format.bits;
      const uint64_t low = words[bit / 64 * kLanes + i % kLanes];
      const uint64_t high = words[(bit + format.bits - 1) / 64 * kLanes + i % kLanes];
      const uint64_t field = (low >> bit % 64 | high << 1 << (63 - bit % 64)) & ((uint64_t{1} << format.bits) - 1);
      return static_cast<Word>(field << format.dropped);
    };
    ntt(block, forward, unpack, [&](int i, Word value) { slots[ptrdiff_t{block.index()} * kDegree + i] = value; });
  }
};

// Sums C_slot * Psi over paths. One path has too few coefficients to keep the device's memory busy, so several threads
// share each coefficient, and each takes some of the nodes.
struct ProductKernel {
  static constexpr int kCoefficientsPerBlock = 32;
  static constexpr int kThreadsPerCoefficient = kThreads / kCoefficientsPerBlock;
  static constexpr int kBlocksPerRow = kDegree / kCoefficientsPerBlock;

  // One node of a path.
  struct Term {
    const Word* slot;
    const Word* psi;
  };

  Modulus modulus;
  Dimensions size;
  const Term* terms;
  const int* first_terms;  // of each path, and then the end of the last
  Word* sums;              // by path and column

  template <class Block>
  PORTCULLIS_DEVICE void operator()(Block& block) const {
    const int row = block.index() / kBlocksPerRow;
    const int path = row / size.columns;
    const int column_start = row % size.columns * size.digits * kDegree;
    const int first_coefficient = block.index() % kBlocksPerRow * kCoefficientsPerBlock;
    block.step([&](int thread) {
      const int i = first_coefficient + thread % kCoefficientsPerBlock;
      const int end = first_terms[path + 1];
      DoubleWord sum = 0;
      for (int at = first_terms[path] + thread / kCoefficientsPerBlock; at < end; at += kThreadsPerCoefficient) {
        sum += dot_at(terms[at].slot, terms[at].psi + column_start, size.digits, i);
      }
      block.shared()[thread] = reduce_sum(sum, modulus);
    });
    block.step([&](int thread) {
      if (thread >= kCoefficientsPerBlock) return;
      Word sum = 0;
      for (int other = thread; other < kThreads; other += kCoefficientsPerBlock) {
        sum = reduce_once(sum + block.shared()[other], modulus.q);
      }
      sums[row * kDegree + first_coefficient + thread] = sum;
    });
  }
};

}  // namespace portcullis::gpu
