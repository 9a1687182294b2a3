// Compiled once for each instruction set.
#include "lattice/ring/kernels.h"

#include "lattice/ring/butterflies.h"
#include "lattice/ring/complex.h"
#include "lattice/ring/lanes.h"

namespace portcullis::PORTCULLIS_LANES {
namespace {

Words reduce_twice(Words x, Words q) { return reduce_once(reduce_once(x, q + q), q); }

// How far values may grow before they must be reduced, given that they have to fit a limb.
enum Headroom : uint8_t {
  kFourfold,   // to 4q, as in Harvey's butterflies, which reduce in every layer
  kEightfold,  // to 8q, which is three layers going forward
  kAmple,      // through all layers
  kSmall,      // and within the range of add_small_multiple
};

template <bool kIsForward, Headroom kRoom>
struct Residues {
  static constexpr bool kForward = kIsForward;
  static constexpr bool kReduces = kRoom < kAmple;
  using Value = Words;
  using Twiddle = Factor<Words>;

  Residues(const NttPlan& plan, Word* out, const Word* in)
      : q(broadcast(plan.q)),
        bias(broadcast(plan.q * (kReduces ? 2 : growth(plan.n)))),
        scale(broadcast(plan.scale)),
        twiddles(plan.twiddles),
        n(plan.n),
        out(out),
        in(in) {}

  static Word growth(size_t n) { return kForward ? 1 + 2 * __builtin_ctzl(n) : static_cast<Word>(n); }

  Words add_turned(Words sum, Words x, Twiddle w) const {
    return kRoom == kSmall ? add_small_multiple(sum, x, w, q) : add_multiple(sum, x, w, q);
  }

  Words load(size_t i) const { return PORTCULLIS_LANES::load<Words>(out + i); }
  void store(size_t i, Words x) const { PORTCULLIS_LANES::store(out + i, x); }
  Words enter(size_t i) const {
    const Words offset = kReduces ? q : bias;
    return PORTCULLIS_LANES::load<Words>(in + i) + (kForward ? offset : Words{});
  }
  void leave(size_t i, Words x) const {
    const Words lazy = kForward && kRoom != kSmall ? reduce_lazily(x, scale, q) : add_turned(Words{}, x, scale);
    store(i, reduce_once(to_limb(lazy), q));
  }

  template <size_t kPeriod>
  Twiddle twiddle(size_t i) const {
    return {load_repeated<kPeriod>(twiddles + i), load_repeated<kPeriod>(twiddles + n + i)};
  }

  template <size_t kTurn, bool kFresh>
  void butterfly(Words& x, Words& y, Twiddle w) const {
    if constexpr (kForward) {
      if (kRoom == kFourfold && !kFresh) x = reduce_once(to_limb(x), bias);
      if (kRoom == kEightfold && kTurn % 3 == 0 && !kFresh) x = reduce_lazily(x, scale, q);
      const Words twice = x + x + (kReduces ? bias : Words{});
      x = add_turned(x, y, w);
      y = twice - x;
    } else {
      const Words difference = x + bias - y;
      x = kReduces ? reduce_once(to_limb(x + y), bias) : x + y;
      y = add_turned(Words{}, difference, w);
    }
  }

  static void zip_values(Words& x, Words& y) { zip(x, y); }
  static void unzip_values(Words& x, Words& y) { unzip(x, y); }

  Words q;
  Words bias;           // a multiple of q above whatever is subtracted; a forward transform with room adds it only once
  Factor<Words> scale;  // 1 going forward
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

  template <size_t, bool>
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
  // Going forward a layer spreads values by 4q, and going back it doubles them.
  const DoubleWord highest =
      DoubleWord{plan.q} * (kForward ? 2 + 4 * __builtin_ctzl(plan.n) : static_cast<Word>(2 * plan.n));
  if (plan.q < 1 << 20 && highest <= UINT32_MAX) return transform(Residues<kForward, kSmall>(plan, out, in), plan.n);
  if (highest <= kLimbMask) return transform(Residues<kForward, kAmple>(plan, out, in), plan.n);
  if (kForward && 8 * plan.q <= kLimbMask) return transform(Residues<true, kEightfold>(plan, out, in), plan.n);
  transform(Residues<kForward, kFourfold>(plan, out, in), plan.n);
}

template <bool kForward>
void fft(const double* twiddles, double* values, size_t n) {  // NOLINT(readability-non-const-parameter): it is written
  // 2 / n, built from its exponent so that the kernels hold no division at all.
  const auto scale = __builtin_bit_cast(double, uint64_t{1024U - __builtin_ctzl(n)} << 52);
  transform(ComplexSlots<kForward>{twiddles, values, n / 2, scale}, n / 2);
}

// kTerms is `terms`, or 0 to leave that to run time.
template <size_t kTerms>
void short_dot(const Modulus& modulus, Word* out, const Word* addend, const Word* a, const Word* b, size_t terms,
               size_t length) {
  const Words q = broadcast(modulus.q);
  const Factor<Words> one = broadcast(modulus.one);
  const Factor<Words> limb = broadcast(modulus.limb);
  for (size_t i = 0; i < length; i += kLanes) {
    WideSum sum = {Words{}, addend != nullptr ? load<Words>(addend + i) : Words{}};
    for (size_t term = 0; term < (kTerms != 0 ? kTerms : terms); ++term) {
      add_product(sum, load<Words>(a + term * length + i), load<Words>(b + term * length + i));
    }
    const Words low = reduce_lazily(sum.low & kLimbMask, one, q);
    store(out + i, reduce_twice(to_limb(add_multiple(low, sum.high + (sum.low >> kLimbBits), limb, q)), q));
  }
}

void dot(const Modulus& modulus, Word* out, const Word* addend, const Word* a, const Word* b, size_t terms,
         size_t length) {
  // Fifteen products of 50-bit values keep the high half within a limb.
  constexpr size_t kMostTerms = 15;
  if (terms == 1) return short_dot<1>(modulus, out, addend, a, b, 1, length);
  for (size_t first = 0; first < terms; first += kMostTerms, addend = out) {
    const size_t count = terms - first < kMostTerms ? terms - first : kMostTerms;
    short_dot<0>(modulus, out, addend, a + first * length, b + first * length, count, length);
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

constexpr RingKernels kKernels = {ntt<true>,   ntt<false>,   dot,       add,       subtract,  add_scaled,
                                  add_centred, squared_norm, decompose, fft<true>, fft<false>};

}  // namespace
}  // namespace portcullis::PORTCULLIS_LANES

template <>
const portcullis::RingKernels&
portcullis::compiled_kernels<portcullis::RingKernels, portcullis::PORTCULLIS_LANES::kIsa>() {
  return PORTCULLIS_LANES::kKernels;
}
