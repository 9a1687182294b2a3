// Compiled once for each instruction set.
#include "lattice/ring/packing_kernels.h"

#include <cstring>

#include "lattice/ring/lanes.h"

namespace portcullis::PORTCULLIS_LANES {
namespace {

constexpr size_t kStride = kPackedLanes * sizeof(Word);  // between two words of one string

// Returns the bytes that follow.
uint8_t* pack_fields(uint8_t* out, const Word* values, size_t count, int bits, auto to_field) {
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  for (size_t lane = 0; lane < kPackedLanes; lane += kLanes) {
    uint8_t* next = out + lane * sizeof(Word);
    Bits pending = {};
    int filled = 0;
    for (size_t i = lane; i < count; i += kPackedLanes) {
      const Bits field = to_field(load<Words>(values + i)) & mask;
      pending |= field << (Bits{} + filled);
      filled += bits;
      if (filled < 64) continue;
      __builtin_memcpy(next, &pending, sizeof pending);
      next += kStride;
      filled -= 64;
      pending = field >> (Bits{} + (bits - filled));
    }
  }
  return out + count * bits / 8;
}

void pack(uint8_t* out, const Word* values, size_t count, FieldFormat format) {
  pack_fields(out, values, count, format.bits,
              [offset = broadcast(format.offset), dropped = Bits{} + format.dropped](Words x) {
                return Bits(x + offset) >> dropped;
              });
}

void unpack(Word* values, const uint8_t* in, size_t count, FieldFormat format) {
  const uint64_t mask = (uint64_t{1} << format.bits) - 1;
  const Bits dropped = Bits{} + format.dropped;
  for (size_t lane = 0; lane < kPackedLanes; lane += kLanes) {
    Bits shift = {};
    for (size_t i = lane, bit = 0; i < count; i += kPackedLanes, bit += format.bits, shift += format.bits) {
      const auto word_at = [&](size_t at) { return load<Bits>(in + at / 64 * kStride + lane * sizeof(Word)); };
      const Bits next = word_at(bit + format.bits - 1);
      // If the field lies in one word, the second term falls outside the mask.
      const Bits field = word_at(bit) >> (shift & 63) | (next + next) << (~shift & 63);
      store(values + i, Words((field & mask) << dropped));
    }
  }
}

// A string of high parts is one long number, which is shifted whole for each group of values. So no address depends on
// where a value falls.
constexpr size_t kGroup = 8;
constexpr size_t kGroupSpan = kGroup * kPackedLanes;
constexpr uint64_t kLongestGroup = kLimbBits;

Bits fold(Words x) { return Bits(x + x) ^ Bits(x >> 63); }
Words unfold(Bits code) { return Words(code >> 1 ^ -(code & 1)); }

// Of a single set bit below 2^52, through the exponent of a double. Of 0 it is negative.
Bits position_of(Bits bit) { return (Bits(Reals(bit | Bits(broadcast(0x1p52))) - 0x1p52) >> 52) - 1023; }

uint64_t any_lane(Bits x) {
  uint64_t all = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) all |= x[lane];
  return all;
}

[[gnu::flatten]] uint64_t rice_encode(uint8_t* out, const Word* values, const RiceLayout& layout) {
  const Word* end = values;
  for (const RicePart& part : layout.parts) {
    out = pack_fields(out, end, part.count, part.low_bits, fold);
    end += part.count;
  }
  const size_t words = layout.words;
  Bits lost = {};
  Bits string[kMostRiceWords];
  for (size_t lane = 0; lane < kPackedLanes; lane += kLanes) {
    std::memset(string, 0, words * sizeof(Bits));
    // Last group first, so that the first ends up lowest.
    for (const Word* group = end; group != values;) {
      group -= kGroupSpan;
      const Bits low_bits = Bits{} + layout.parts[group < values + layout.parts[0].count ? 0 : 1].low_bits;
      Bits carry = {};
      Bits length = {};
      unrolled<kGroup>([&](auto r) {
        const Bits zeros = fold(load<Words>(group + (kGroup - 1 - r) * kPackedLanes + lane)) >> low_bits;
        carry = (carry + carry + 1) << (zeros & 63);
        length += zeros + 1;
      });
      lost |= (kLongestGroup - length) >> 63;
#pragma GCC unroll 2
      for (size_t w = 0; w < words; ++w) {
        const Bits word = string[w];
        string[w] = word << (length & 63) | carry;
        carry = word >> (-length & 63);
      }
      lost |= carry;
    }
    for (size_t w = 0; w < words; ++w)
      __builtin_memcpy(out + w * kStride + lane * sizeof(Word), &string[w], sizeof(Bits));
  }
  explicit_bzero(string, words * sizeof(Bits));
  return any_lane(lost);
}

[[gnu::flatten]] uint64_t rice_decode(Word* values, const uint8_t* in, const RiceLayout& layout) {
  Word* end = values;
  for (const RicePart& part : layout.parts) {
    unpack(end, in, part.count, {part.low_bits});
    in += part.count * part.low_bits / 8;
    end += part.count;
  }
  const size_t words = layout.words;
  Bits wrong = {};
  Bits string[kMostRiceWords + 1];
  for (size_t lane = 0; lane < kPackedLanes; lane += kLanes) {
    for (size_t w = 0; w < words; ++w) string[w] = load<Bits>(in + w * kStride + lane * sizeof(Word));
    string[words] = Bits{};
    for (Word* group = values; group != end; group += kGroupSpan) {
      const Bits low_bits = Bits{} + layout.parts[group < values + layout.parts[0].count ? 0 : 1].low_bits;
      Bits ones = string[0] & kLimbMask;
      Bits length = {};
      unrolled<kGroup>([&](auto r) {
        const Bits others = ones & (ones - 1);
        const Bits position = position_of(ones ^ others);
        Word* const at = group + r * kPackedLanes + lane;
        store(at, unfold(load<Bits>(at) | (position - length) << low_bits));
        ones = others;
        length = position + 1;
      });
      wrong |= length >> 63;
#pragma GCC unroll 2
      for (size_t w = 0; w < words; ++w) string[w] = string[w] >> (length & 63) | string[w + 1] << (-length & 63);
    }
    for (size_t w = 0; w < words; ++w) wrong |= string[w];
  }
  explicit_bzero(string, words * sizeof(Bits));
  return any_lane(wrong);
}

constexpr PackingKernels kKernels = {pack, unpack, rice_encode, rice_decode};

}  // namespace
}  // namespace portcullis::PORTCULLIS_LANES

template <>
const portcullis::PackingKernels&
portcullis::compiled_kernels<portcullis::PackingKernels, portcullis::PORTCULLIS_LANES::kIsa>() {
  return PORTCULLIS_LANES::kKernels;
}
