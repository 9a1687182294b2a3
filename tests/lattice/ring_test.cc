#include <gtest/gtest.h>

#include <complex>

#include "lattice/ring/fourier.h"
#include "lattice/ring/packing.h"
#include "tests/support/expect.h"
#include "tests/support/local_authority.h"
#include "tests/support/properties.h"
#include "tests/support/reference.h"

namespace portcullis {
namespace {

class RingTest : public testing::TestWithParam<std::pair<size_t, Word>> {
 protected:
  const size_t n = GetParam().first;
  const Word q = GetParam().second;
  const Ring& ring = Ring::get(n, q);
  Stream stream = seeded_stream(1);
};

// The primes on either side of each limit of the lazy transforms are among these.
INSTANTIATE_TEST_SUITE_P(Rings, RingTest,
                         testing::ValuesIn(std::vector<std::pair<size_t, Word>>{{256, 12289},
                                                                                {512, 1038337},
                                                                                {1024, 1038337},
                                                                                {2048, 1032193},
                                                                                {2048, 1073153},
                                                                                {2048, 68719464449},
                                                                                {2048, 1099511590913},
                                                                                {2048, 2199023251457},
                                                                                {2048, 97904339599361},
                                                                                {2048, 562949953392641},
                                                                                {2048, 1125899906826241}}));

TEST_P(RingTest, ProductsMatchSchoolbook) {
  Values alternating(n, q - 1);
  for (size_t i = 0; i < n; i += 2) alternating[i] = 1 - q;
  const Values b = uniform_values(n, q, stream);
  for (const Values& a :
       {uniform_values(n, q, stream), Values(n, q - 1), Values(n, 1 - q), alternating, Values(n, 0)}) {
    Values product(n);
    ring.dot(product, transformed(ring, a), transformed(ring, b));
    ring.inverse_ntt(product, product);
    EXPECT_EQ(product, schoolbook_product(a, b, q));
  }
}

TEST_P(RingTest, InverseTransformTakesTheLargestValues) {
  for (size_t period = 1; period <= n; period *= 2) {
    Values slots(n);
    for (size_t i = 0; i < n; ++i) slots[i] = (i & period) == 0 ? q - 1 : 0;
    EXPECT_EQ(transformed(ring, coefficients(ring, slots)), slots);
  }
}

TEST_P(RingTest, SlotsAreInTheDocumentedOrder) {
  Word non_residue = 2;
  while (power_public(non_residue, q / 2, q) != q - 1) ++non_residue;
  const Word root = power_public(non_residue, q / static_cast<Word>(2 * n), q);
  Values x(n);
  x[1] = 1;
  const Values slots = transformed(ring, x);
  for (size_t i = 0; i < n; ++i) {
    Word reversed = 0;
    for (size_t bit = 1; bit < n; bit *= 2) reversed = 2 * reversed + ((i & bit) != 0 ? 1 : 0);
    ASSERT_EQ(slots[i], power_public(root, 2 * reversed + 1, q));
  }
}

TEST_P(RingTest, LongDotProductsDoNotOverflow) {
  constexpr size_t kTerms = 47;
  for (const Values& a : {Values(kTerms * n, q - 1), uniform_values(kTerms * n, q, stream)}) {
    Values sum(n, q - 1);
    ring.add_dot(sum, a, a);
    for (size_t i = 0; i < n; ++i) {
      DoubleWord expected = q - 1;
      for (size_t term = 0; term < kTerms; ++term) expected += DoubleWord{a[term * n + i]} * a[term * n + i];
      ASSERT_EQ(sum[i], modulo(expected, q));
    }
  }
}

TEST_P(RingTest, SumsNormsAndInversesMatchIntegers) {
  const Values a = uniform_values(n, q, stream, 1);
  Values b = uniform_values(n, 2 * q - 1, stream);
  for (Word& value : b) value -= q - 1;
  std::ranges::copy(Values{1 - q, q - 1, 0, q / 2, q / 2 + 1, -q / 2, -q / 2 - 1}, b.begin());
  Values sum(n);
  Values difference(n);
  Values scaled(n);
  Values inverse(n);
  Values lifted(n, 5);
  ring.add(sum, a, b);
  ring.subtract(difference, a, b);
  ring.add_scaled(scaled, a, b, q - 3);
  ring.invert(inverse, a);
  ring.add_centred(lifted, b);
  DoubleWord norm = 0;
  for (size_t i = 0; i < n; ++i) {
    ASSERT_EQ(sum[i], modulo(a[i] + b[i], q));
    ASSERT_EQ(difference[i], modulo(a[i] - b[i], q));
    ASSERT_EQ(scaled[i], modulo(a[i] - 3 * b[i], q));
    ASSERT_EQ(multiply_public(inverse[i], a[i], q), 1);
    ASSERT_EQ(lifted[i], 5 + centred(b[i], q));
    norm += DoubleWord{centred(b[i], q)} * centred(b[i], q);
  }
  EXPECT_TRUE(ring.squared_norm(b) == norm);
}

TEST(Ring, DigitsAreSmallAndAddUpWithTiesToEven) {
  const Ring& ring = Ring::get(256, 562949953392641);
  Stream stream = seeded_stream(1);
  Values x = uniform_values(ring.n(), ring.q(), stream);
  std::ranges::copy(Values{0, ring.q() / 2, ring.q() / 2 + 1, -1, 1 << 13, 3 << 13, 64 << 14, 192 << 14}, x.begin());
  Values digits(5 * ring.n());
  ring.decompose(digits, x, 7, 14);
  EXPECT_EQ(values_of(std::span(digits).subspan(4, 4)), (Values{0, 2, 64, -64}));
  for (size_t i = 0; i < ring.n(); ++i) {
    Word rest = centred(x[i], ring.q());
    for (size_t j = 0; j < 5; ++j) {
      EXPECT_LE(std::abs(digits[j * ring.n() + i]), 64);
      rest -= digits[j * ring.n() + i] << (14 + 7 * j);
    }
    EXPECT_LE(std::abs(rest), 1 << 13);
  }
}

TEST(Ring, RefusesAnUnsuitableModulus) {
  EXPECT_TRUE(fails(Fault::kInvalid, "1 mod 2n", [] { Ring::get(1024, 7681); }));
  EXPECT_TRUE(fails(Fault::kInvalid, "power of two", [] { Ring::get(384, 12289); }));
}

TEST(Fourier, ProductsAreRightToAFewUnitsInTheLastPlace) {
  constexpr Word kQ = 1125899906826241;
  for (const size_t n : {256, 1024, 2048}) {
    Stream stream = seeded_stream(n);
    Values factors = uniform_values(2 * n, 1 << 20, stream);
    for (Word& value : factors) value -= 1 << 19;
    std::vector<double> x(factors.begin(), factors.end());
    const Fourier fourier(n);
    fourier.forward(x);
    for (size_t i = 0; i < n / 2; ++i) {
      const auto product = std::complex(x[i], x[n / 2 + i]) * std::complex(x[n + i], x[n + n / 2 + i]);
      x[i] = product.real();
      x[n / 2 + i] = product.imag();
    }
    x.resize(n);
    fourier.inverse(x);
    const Values exact = schoolbook_product(std::span(factors).first(n), std::span(factors).last(n), kQ);
    const double size = root_mean_square(x);
    for (size_t i = 0; i < n; ++i) x[i] -= static_cast<double>(centred(exact[i], kQ));
    EXPECT_LT(root_mean_square(x) / size, 0x1p-50);
  }
}

RC_GTEST_PROP(Packing, FollowsTheDocumentedLayoutAndRoundTrips, (uint64_t seed)) {
  const int bits = *rc::gen::resize(100, rc::gen::inRange(1, 57));
  Stream stream = seeded_stream(seed);
  Values values = uniform_values(512, Word{1} << bits, stream);
  Bytes expected(packed_size(values.size(), {bits}));
  for (size_t i = 0; i < values.size(); ++i) {
    for (int b = 0; b < bits; ++b) {
      const size_t at = i / 8 * bits + b;
      expected[(at / 64 * 8 + i % 8) * 8 + at % 64 / 8] |= (values[i] >> b & 1) << at % 8;
    }
  }
  Bytes packed(expected.size());
  pack(packed, values, {bits});
  RC_ASSERT(packed == expected);
  Values unpacked(values.size());
  unpack(unpacked, packed, {bits});
  RC_ASSERT(unpacked == values);
}

TEST(Packing, RoundingMovesAResidueByAtMostHalfAStep) {
  constexpr Word kQ = 68719464449;
  for (const int dropped : {0, 1, 12, 30}) {
    Stream stream = seeded_stream(dropped);
    Values values = uniform_values(512, kQ, stream);
    values[0] = kQ - 1;
    const FieldFormat format = rounded_fields(36, dropped);
    Bytes packed(packed_size(values.size(), format));
    pack(packed, values, format);
    Values rounded(values.size());
    unpack(rounded, packed, format);
    for (size_t i = 0; i < values.size(); ++i) ASSERT_LE(std::abs(centred(rounded[i] - values[i], kQ)), format.offset);
  }
}

}  // namespace
}  // namespace portcullis
