#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "lattice/rlwe/bliss_sampler.h"
#include "lattice/rlwe/bliss_tables.h"
#include "lattice/rlwe/poly.h"
#include "tests/support/bliss_keys.h"

namespace portcullis {
namespace {

using Small = std::vector<int16_t>;

Small unpacked(const uint8_t* bytes, uint8_t bits, int offset) {
  Small values(BLISS_N);
  rlwe_unpack(BLISS_N, values.data(), bytes, bits);
  for (int16_t& value : values) value = static_cast<int16_t>(value - offset);
  return values;
}

TEST(Bliss, VerifiesForItsKeyAndDigestAloneAndInOneForm) {
  const BlissKeys keys;
  const Digest digest = sha256(std::string("message"));
  Bytes signature = keys.sign(digest);
  EXPECT_TRUE(keys.verifies(digest, signature));
  EXPECT_FALSE(keys.verifies({}, signature));
  EXPECT_FALSE(BlissKeys(1).verifies(digest, signature));
  for (size_t bit = 0; bit < 8 * signature.size(); ++bit) {
    signature[bit / 8] ^= 1 << bit % 8;
    ASSERT_FALSE(keys.verifies(digest, signature)) << bit;
    signature[bit / 8] ^= 1 << bit % 8;
  }
}

TEST(Bliss, TablesAndChancesFollowTheirFormulas) {
  const auto weight = [](size_t j) { return std::exp(-61.0L * j * j / BLISS_VARIANCE); };
  std::vector<long double> beyond(400);
  for (size_t j = beyond.size() - 1; j-- != 0;) beyond[j] = beyond[j + 1] + 2 * weight(j + 1);
  for (size_t j = 0; j < BLISS_TAILS; ++j)
    EXPECT_LT(std::abs(beyond[j] / (1 + beyond[0]) * 0x1p64L - kBlissTails[j]), 64);
  for (int i = 0; i < BLISS_EXPONENTIALS; ++i) {
    EXPECT_LT(std::abs(std::exp(-std::ldexp(0.5L, i) / BLISS_VARIANCE) * 0x1p64L - kBlissExponentials[i]), 64);
  }
  BlissRandom random{};
  for (const uint32_t x : {0, 20011, 46539, 150000, 1 << 23}) {
    constexpr int kTrials = 100'000;
    std::array<double, 2> shares{};
    for (int i = 0; i < kTrials; ++i) {
      shares[0] += bliss_chance_exp(&random, x) / double{kTrials};
      shares[1] += bliss_chance_sech(&random, x) / double{kTrials};
    }
    EXPECT_NEAR(shares[0], std::exp(-0.5 * x / BLISS_VARIANCE), 0.007);
    EXPECT_NEAR(shares[1], 1 / std::cosh(1.0 * x / BLISS_VARIANCE), 0.007);
  }
}

// Without the rejection step, z1 is y1 +- f c, which is wider along f c than in any other direction.
TEST(Bliss, SignaturesAreNoWiderAlongTheSecret) {
  constexpr uint64_t kCount = 20000;
  const BlissKeys keys;
  const Small f = unpacked(keys.secret_key.data(), 2, 1);
  double everywhere = 0;
  double along = 0;
  double without_rejection = 0;
  BlissRandom random{};
  for (uint64_t number = 0; number < kCount; ++number) {
    const Digest digest = sha256(little_endian(number));
    const Bytes signature = keys.sign(digest);
    ASSERT_TRUE(keys.verifies(digest, signature));
    std::array<uint16_t, BLISS_KAPPA> places{};
    std::memcpy(places.data(), signature.data(), sizeof places);
    const Small z1 = unpacked(&signature[sizeof places], 14, 8192);
    std::array<int, 2 * BLISS_N> wide{};
    for (const uint16_t place : places)
      std::ranges::transform(f, std::span(wide).subspan(place), &wide[place], std::plus());
    double product = 0;
    double norm = 0;
    for (size_t i = 0; i < BLISS_N; ++i) {
      const int fc = wide[i] - wide[i + BLISS_N];
      product += z1[i] * fc;
      norm += fc * fc;
      everywhere += z1[i] * z1[i] / double{BLISS_N};
    }
    along += product * product / norm;
    without_rejection += std::pow(bliss_gaussian(&random) + std::sqrt(norm), 2);
  }
  const double tolerance = 4 * std::sqrt(2.0 / kCount);
  EXPECT_NEAR(everywhere / kCount / BLISS_VARIANCE, 1, 0.002);
  EXPECT_NEAR(along / kCount / BLISS_VARIANCE, 1, tolerance);
  EXPECT_GT(without_rejection / kCount / BLISS_VARIANCE, 1 + tolerance) << "control";
}

}  // namespace
}  // namespace portcullis
