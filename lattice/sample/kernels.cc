// Compiled once for each instruction set. docs/cryptography.md has the precision argument.
#include "lattice/sample/kernels.h"

#include "lattice/ring/complex.h"
#include "lattice/ring/lanes.h"
#include "lattice/sample/real_math.h"

namespace portcullis::PORTCULLIS_LANES {
namespace {

using RealBatch = Vector<double, kBatchLanes>;
using BitBatch = Vector<uint64_t, kBatchLanes>;
using WordBatch = Vector<Word, kBatchLanes>;

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr uint64_t kMantissa = kLimbMask;

// bits * unit, for bits below 2^52 and a unit that is a power of two.
RealBatch scaled(BitBatch bits, double unit) {
  const double offset = unit * 0x1p52;
  return RealBatch(bits | __builtin_bit_cast(uint64_t, offset)) - offset;
}

// Box and Muller's method, with 76 bits for the radius and 52 for the angle.
[[gnu::flatten]] void normal(double* first, double* second, size_t length) {
  for (size_t i = 0; i < length; i += kBatchLanes) {
    const auto a = load<BitBatch>(first + i);
    const auto b = load<BitBatch>(second + i);
    const RealBatch fine = scaled((a & 0xfff) << 12 | (b >> 50 & 0xfff), 0x1p-76) + 0x1p-56;
    const RealBatch square = 0x1p-200 - 2.0 * logarithm<BitBatch>(scaled(a >> 12, 0x1p-52) + fine);
    const auto radius = RealBatch(BitBatch(square * inverse_square_root<BitBatch>(square)) ^ (b & kSignBit));
    // A quarter of the circle; the sign of the radius and a swap of the two outputs reach the rest.
    const RealBatch angle = (scaled(b & (kMantissa >> 2), 0x1p-50) - (0.5 - 0x1p-51)) * 1.570796326794896619231;
    const auto x = BitBatch(radius * cosine(angle));
    const auto y = BitBatch(radius * sine(angle));
    const BitBatch swap = (x ^ y) & -(b >> 62 & 1);
    store(first + i, RealBatch(x ^ swap));
    store(second + i, RealBatch(y ^ swap));
  }
}

void correlate(double* values, const double* root, size_t rows, size_t n) {
  const auto slot = [n](const double* at) { return Complex<Reals>{load<Reals>(at), load<Reals>(at + n / 2)}; };
  // Last row first, so that each row still finds the earlier ones unchanged.
  for (size_t row = rows; row-- > 0;) {
    const double* entries = root + row * (row + 1) / 2 * n;
    for (size_t i = 0; i < n / 2; i += kLanes) {
      Complex<Reals> sum = {};
      for (size_t j = 0; j <= row; ++j) sum = sum + slot(entries + j * n + i) * slot(values + j * n + i);
      store(values + row * n + i, sum.re);
      store(values + row * n + n / 2 + i, sum.im);
    }
  }
}

constexpr double kPrecision = 1 / (kRoundingWidth * kRoundingWidth);

// The mass at distance j from an integer centre.
constexpr double mass_at(size_t j) {
  long double growth = 1;
  long double term = 1;
  for (int i = 1; i < 300; ++i) {
    term *= static_cast<long double>(j * j) * kPrecision / 2 / i;
    growth += term;
  }
  return static_cast<double>(1 / (growth * kRoundingWidth * 2.506628274631000502416L));
}

// A discrete Gaussian around each centre, by inverting its distribution function.
//
// The top random bit mirrors the line, and the others are a uniform number in (0, 1/2], so that only one tail is
// walked, from its far end, where doubles keep their relative precision. With the centre f past the nearest integer,
// the mass j steps below that integer is mass_at(j) * exp(-f^2 / 2w^2) * exp(-f / w^2)^j.
WordBatch round_randomly(RealBatch centre, BitBatch random) {
  constexpr size_t kReach = 13;  // the mass beyond is below 2^-64
  constexpr double kShift = 0x1.8p52;
  const RealBatch shifted = centre + kShift;
  const BitBatch mirror = random & kSignBit;
  const auto fraction = RealBatch(BitBatch(centre - (shifted - kShift)) ^ mirror);
  const RealBatch uniform = scaled(random >> 11 & kMantissa, 0x1p-53) + scaled((random & 0x7ff) + 1, 0x1p-64);

  const RealBatch step = series<13, inverse_factorial>(fraction * kPrecision);
  RealBatch weight = series<9, inverse_factorial>(fraction * fraction * (-kPrecision / 2));
  // Both sides are scaled by step^kReach, which spares a second exponential.
  const RealBatch step4 = (step * step) * (step * step);
  RealBatch rest = (uniform * step) * step4 * (step4 * step4);
  BitBatch distance = {};
  unrolled<kReach>([&](auto turn) {
    constexpr double kMass = mass_at(kReach - turn);
    rest -= kMass * weight;
    distance += BitBatch(rest) >> 63;
    weight *= step;
  });
  const BitBatch flip = -(mirror >> 63);
  return WordBatch(BitBatch(shifted) - __builtin_bit_cast(uint64_t, kShift) - ((distance ^ flip) - flip));
}

[[gnu::flatten]] void round(Word* out, const double* centres, double scale, size_t length) {
  for (size_t i = 0; i < length; i += kBatchLanes) {
    store(out + i, round_randomly(load<RealBatch>(centres + i) * scale, load<BitBatch>(out + i)));
  }
}

// The last row carries what is left of the target while the others are taken from it.
[[gnu::flatten]] void digits(const Radix& radix, Word* out, const Word* target, size_t length) {
  Word* const rest = out + (radix.digits - 1) * length;
  for (size_t i = 0; i < length; i += kBatchLanes) {
    const auto value = load<WordBatch>(target + i);
    const WordBatch wraps = round_randomly(scaled(BitBatch(value), 1) * -radix.inverse_q, load<BitBatch>(rest + i));
    store(rest + i, value + wraps * radix.q);
  }
  for (Word* digit = out; digit != rest; digit += length) {
    const int bits = digit == out ? radix.first_bits : radix.other_bits;
    const auto unit = __builtin_bit_cast(double, uint64_t{1023U - bits} << 52);
    for (size_t i = 0; i < length; i += kBatchLanes) {
      const auto value = load<WordBatch>(rest + i);
      const WordBatch low = value & ((Word{1} << bits) - 1);
      const WordBatch carry = round_randomly(-scaled(BitBatch(low), unit), load<BitBatch>(digit + i));
      store(digit + i, low + (carry << bits));
      store(rest + i, (value >> bits) - carry);
    }
  }
}

[[gnu::flatten]] void table_noise(const NoiseTable& table, Word* out, const uint8_t* random, size_t length) {
  constexpr size_t kVectors = 4;
  const Thresholds tails{table.tails, table.entries};
  for (size_t i = 0; i < length; i += kVectors * kHalfLanes) {
    Halves sum[kVectors] = {};
    for (size_t level = 0; level < table.levels; ++level) {
      unrolled<kVectors>([&](auto v) {
        const auto word = load<Halves>(random + 4 * (level * length + i) + v * sizeof(Halves));
        const Halves sign = word >> 31;
        sum[v] = sum[v] * table.radix + ((tails.count_above(word & INT32_MAX) ^ sign) - sign);
      });
    }
    unrolled<kVectors>(
        [&](auto v) { store(out + i + v * kHalfLanes, __builtin_convertvector(sum[v], Vector<Word, kHalfLanes>)); });
  }
}

// Each coefficient is the number of ones in four bits, less two.
[[gnu::flatten]] void binomial_noise(Word* out, const uint8_t* random, size_t length) {
  Bits shifts = {};
  for (size_t lane = 0; lane < kLanes; ++lane) shifts[lane] = 4 * lane;
  for (size_t i = 0; i < length; i += 16) {
    auto ones = load<uint64_t>(random + i / 2);
    ones -= ones >> 1 & 0x5555555555555555;
    ones = (ones & 0x3333333333333333) + (ones >> 2 & 0x3333333333333333);
    unrolled<16 / kLanes>(
        [&](auto v) { store(out + i + v * kLanes, Words((Bits{} + ones) >> (shifts + 4 * kLanes * v) & 7) - 2); });
  }
}

constexpr SampleKernels kKernels = {normal, correlate, round, digits, table_noise, binomial_noise};

}  // namespace
}  // namespace portcullis::PORTCULLIS_LANES

template <>
const portcullis::SampleKernels&
portcullis::compiled_kernels<portcullis::SampleKernels, portcullis::PORTCULLIS_LANES::kIsa>() {
  return PORTCULLIS_LANES::kKernels;
}
