// Compiled once for each instruction set.
#include "lattice/ring/kernels.h"

#include "lattice/ring/butterflies.h"
#include "lattice/ring/complex.h"
#include "lattice/ring/lanes.h"

namespace portcullis::PORTCULLIS_LANES {
namespace {

Words reduce_twice(Words x, Words q) { return reduce_once(reduce_once(x, q + q), q); }

// Harvey's lazy butterflies: values stay in [0, 4q) going forward and in [0, 2q) going back. With `kRoomy`, q is small
// enough for them to grow through every layer and still fit a limb, so that nothing is reduced until the end.
template <bool kIsForward, bool kRoomy>
struct Residues {
  static constexpr bool kForward = kIsForward;
  using Value = Words;
  using Twiddle = Factor<Words>;

  Residues(const NttPlan& plan, Word* out, const Word* in)
      : q(broadcast(plan.q)),
        ceiling(broadcast(plan.q * static_cast<Word>(kRoomy && !kForward ? plan.n : 2))),
        scale(broadcast(plan.scale)),
        twiddles(plan.twiddles),
        n(plan.n),
        out(out),
        in(in) {}

  Words load(size_t i) const { return PORTCULLIS_LANES::load<Words>(out + i); }
  void store(size_t i, Words x) const { PORTCULLIS_LANES::store(out + i, x); }
  Words enter(size_t i) const { return PORTCULLIS_LANES::load<Words>(in + i) + (kForward ? q : Words{}); }
  void leave(size_t i, Words x) const {
    store(i, kForward && !kRoomy ? reduce_twice(x, q) : reduce_once(multiply_lazily(x, scale, q), q));
  }

  template <size_t kPeriod>
  Twiddle twiddle(size_t i) const {
    return {load_repeated<kPeriod>(twiddles + i), load_repeated<kPeriod>(twiddles + n + i)};
  }

  void butterfly(Words& x, Words& y, Twiddle w) const {
    if constexpr (kForward) {
      const Words kept = kRoomy ? x : reduce_once(x, ceiling);
      const Words turned = multiply_lazily(y, w, q);
      x = kept + turned;
      y = kept + ceiling - turned;
    } else {
      const Words difference = x + ceiling - y;
      x = kRoomy ? x + y : reduce_once(x + y, ceiling);
      y = multiply_lazily(difference, w, q);
    }
  }

  static void zip_values(Words& x, Words& y) { zip(x, y); }
  static void unzip_values(Words& x, Words& y) { unzip(x, y); }

  Words q;
  Words ceiling;  // a multiple of q above whatever is subtracted
  Factor<Words> scale;
  const Word* twiddles;
  size_t n;
  Word* out;
  const Word* in;
};

// A real polynomial mod x^n + 1 is a complex one mod x^(n/2) - i, whose imaginary parts are its upper half.
template <bool kIsForward>
struct ComplexSlots {
  static constexpr bool kForward = kIsForward;
  using Value = Complex<Reals>;
  using Twiddle = Value;

  Value load(size_t i) const {
    return {PORTCULLIS_LANES::load<Reals>(values + i), PORTCULLIS_LANES::load<Reals>(values + slots + i)};
  }
  void store(size_t i, Value x) const {
    PORTCULLIS_LANES::store(values + i, x.re);
    PORTCULLIS_LANES::store(values + slots + i, x.im);
  }
  Value enter(size_t i) const { return load(i); }
  void leave(size_t i, Value x) const { store(i, kForward ? x : x * scale); }

  template <size_t kPeriod>
  Twiddle twiddle(size_t i) const {
    return {load_repeated<kPeriod>(twiddles + i), load_repeated<kPeriod>(twiddles + slots + i)};
  }

  void butterfly(Value& x, Value& y, Twiddle w) const {
    const Value other = kForward ? y * w : y;
    y = kForward ? x - other : (x - other) * conjugate(w);
    x = x + other;
  }

  static void zip_values(Value& x, Value& y) {
    zip(x.re, y.re);
    zip(x.im, y.im);
  }
  static void unzip_values(Value& x, Value& y) {
    unzip(x.re, y.re);
    unzip(x.im, y.im);
  }

  const double* twiddles;
  double* values;
  size_t slots;
  double scale;
};

template <bool kForward>
void ntt(const NttPlan& plan, Word* out, const Word* in) {  // NOLINT(readability-non-const-parameter): it is written
  // Going forward a layer adds 2q, and going back it doubles.
  const Word growth = kForward ? 4 + 2 * __builtin_ctzl(plan.n) : static_cast<Word>(2 * plan.n);
  if (DoubleWord{plan.q} * growth <= kLimbMask) {
    transform(Residues<kForward, true>(plan, out, in), plan.n);
  } else {
    transform(Residues<kForward, false>(plan, out, in), plan.n);
  }
}

template <bool kForward>
void fft(const double* twiddles, double* values, size_t n) {  // NOLINT(readability-non-const-parameter): it is written
  // 2 / n, built from its exponent so that the kernels hold no division at all.
  const auto scale = __builtin_bit_cast(double, uint64_t{1024U - __builtin_ctzl(n)} << 52);
  transform(ComplexSlots<kForward>{twiddles, values, n / 2, scale}, n / 2);
}

void dot(const Modulus& modulus, Word* out, const Word* addend, const Word* a, const Word* b, size_t terms,
         size_t length) {
  // Fifteen products of 50-bit values keep the high half within a limb.
  constexpr size_t kTermsPerReduction = 15;
  const Words q = broadcast(modulus.q);
  const Factor<Words> one = broadcast(modulus.one);
  const Factor<Words> limb = broadcast(modulus.limb);
  for (size_t first = 0; first < terms; first += kTermsPerReduction, addend = out) {
    const size_t last = first + kTermsPerReduction < terms ? first + kTermsPerReduction : terms;
    for (size_t i = 0; i < length; i += kLanes) {
      WideSum sum = {Words{}, addend != nullptr ? load<Words>(addend + i) : Words{}};
      for (size_t term = first; term < last; ++term) {
        add_product(sum, load<Words>(a + term * length + i), load<Words>(b + term * length + i));
      }
      const Words high = multiply_lazily(sum.high + (sum.low >> kLimbBits), limb, q);
      store(out + i, reduce_twice(high + multiply_lazily(sum.low & kLimbMask, one, q), q));
    }
  }
}

void combine(Word* out, const Word* a, const Word* b, size_t length, auto operation) {
  for (size_t i = 0; i < length; i += kLanes) store(out + i, operation(load<Words>(a + i), load<Words>(b + i)));
}

void add(Word modulus, Word* out, const Word* a, const Word* b, size_t length) {
  combine(out, a, b, length, [q = broadcast(modulus)](Words x, Words y) { return reduce_twice(x + q + y, q); });
}

void subtract(Word modulus, Word* out, const Word* a, const Word* b, size_t length) {
  combine(out, a, b, length, [q = broadcast(modulus)](Words x, Words y) { return reduce_twice(x + q - y, q); });
}

void add_scaled(Word modulus, Word* out, const Word* a, const Word* b, Factor<Word> factor, size_t length) {
  combine(out, a, b, length, [q = broadcast(modulus), w = broadcast(factor)](Words x, Words y) {
    return reduce_twice(x + multiply_lazily(y + q, w, q), q);
  });
}

// From (-q, q) to (-q/2, q/2).
Words centre(Words x, Words q) { return reduce_twice(x + q + (q >> 1), q) - (q >> 1); }

void add_centred(Word modulus, Word* out, const Word* x, size_t length) {
  combine(out, out, x, length, [q = broadcast(modulus)](Words sum, Words y) { return sum + centre(y, q); });
}

DoubleWord squared_norm(Word modulus, const Word* x, size_t length) {
  // Few enough limbs for their sum to fit a word.
  constexpr size_t kBlock = 1024;
  const Words q = broadcast(modulus);
  DoubleWord total = 0;
  for (size_t first = 0; first < length; first += kBlock) {
    WideSum sum = {};
    for (size_t i = first; i < length && i < first + kBlock; i += kLanes) {
      const Words value = centre(load<Words>(x + i), q);
      const Words magnitude = (value ^ (value >> 63)) - (value >> 63);
      add_product(sum, magnitude, magnitude);
    }
    for (size_t lane = 0; lane < kLanes; ++lane) total += (DoubleWord{sum.high[lane]} << kLimbBits) + sum.low[lane];
  }
  return total;
}

void decompose(Word modulus, Word* digits, const Word* x, size_t length, size_t count, int base_bits,
               int skipped_bits) {
  const Words q = broadcast(modulus);
  for (size_t i = 0; i < length; i += kLanes) {
    Words rest = rounded_quotient(centre(load<Words>(x + i), q), skipped_bits);
    for (size_t digit = 0; digit + 1 < count; ++digit) {
      const Words quotient = rounded_quotient(rest, base_bits);
      store(digits + digit * length + i, rest - (quotient << base_bits));
      rest = quotient;
    }
    store(digits + (count - 1) * length + i, rest);
  }
}

void pack(uint8_t* out, const Word* values, size_t count, FieldFormat format) {
  const uint64_t mask = (uint64_t{1} << format.bits) - 1;
  for (size_t lane = 0; lane < kPackedLanes; lane += kLanes) {
    uint8_t* next = out + lane * sizeof(Word);
    Bits pending = {};
    int filled = 0;
    for (size_t i = lane; i < count; i += kPackedLanes) {
      const Bits field = Bits(load<Words>(values + i) + format.offset) >> format.dropped & mask;
      pending |= field << filled;
      filled += format.bits;
      if (filled < 64) continue;
      __builtin_memcpy(next, &pending, sizeof pending);
      next += kPackedLanes * sizeof(Word);
      filled -= 64;
      pending = field >> (format.bits - filled);
    }
  }
}

void unpack(Word* values, const uint8_t* in, size_t count, FieldFormat format) {
  const uint64_t mask = (uint64_t{1} << format.bits) - 1;
  for (size_t lane = 0; lane < kPackedLanes; lane += kLanes) {
    for (size_t i = lane, bit = 0; i < count; i += kPackedLanes, bit += format.bits) {
      const auto word_at = [&](size_t at) { return load<Bits>(in + (at / 64 * kPackedLanes + lane) * sizeof(Word)); };
      // If the field lies in one word, the second term falls outside the mask.
      const Bits field = word_at(bit) >> bit % 64 | word_at(bit + format.bits - 1) << 1 << (63 - bit % 64);
      store(values + i, Words((field & mask) << format.dropped) - format.offset);
    }
  }
}

constexpr RingKernels kKernels = {ntt<true>,    ntt<false>, dot,  add,    subtract,  add_scaled, add_centred,
                                  squared_norm, decompose,  pack, unpack, fft<true>, fft<false>};

}  // namespace
}  // namespace portcullis::PORTCULLIS_LANES

template <>
const portcullis::RingKernels&
portcullis::compiled_kernels<portcullis::RingKernels, portcullis::PORTCULLIS_LANES::kIsa>() {
  return PORTCULLIS_LANES::kKernels;
}
