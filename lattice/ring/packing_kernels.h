// The vector kernels behind packing.h and rice_code.h, which document them.
#pragma once

#include <cstddef>

#include "lattice/ring/modular.h"

namespace portcullis {

// A value is stored as bits [dropped, dropped + bits) of value + offset.
struct FieldFormat {
  int bits;
  Word offset = 0;
  int dropped = 0;
};

constexpr size_t kPackedLanes = 8;

// Values of one width in a Rice code.
struct RicePart {
  size_t count;
  int low_bits;
};

struct RiceLayout {
  RicePart parts[2];
  size_t words;  // of each string of high parts
};

constexpr size_t kMostRiceWords = 64;

struct PackingKernels {
  void (*pack)(uint8_t* out, const Word* values, size_t count, FieldFormat format);
  void (*unpack)(Word* values, const uint8_t* in, size_t count, FieldFormat format);
  // These return 0 on success.
  uint64_t (*rice_encode)(uint8_t* out, const Word* values, const RiceLayout& layout);
  uint64_t (*rice_decode)(Word* values, const uint8_t* in, const RiceLayout& layout);
};

}  // namespace portcullis
