#include <gtest/gtest.h>

#include <numbers>

#include "lattice/ring/isa.h"
#include "lattice/sample/gaussian.h"
#include "lattice/sample/real_math.h"
#include "tests/support/local_authority.h"
#include "tests/support/reference.h"

namespace portcullis {
namespace {

constexpr size_t kMany = size_t{1} << 20;
constexpr double kFits = 5;  // standard errors

TEST(RealMath, AgreesWithLongDoubles) {
  for (int i = 1; i < 20000; ++i) {
    const double x = std::exp2(-56.0 * i / 20000);
    ASSERT_NEAR(logarithm<uint64_t>(x) / static_cast<double>(logl(x)), 1, 0x1p-50) << x;
    ASSERT_NEAR(inverse_square_root<uint64_t>(x) * static_cast<double>(sqrtl(x)), 1, 0x1p-51) << x;
    const double angle = std::numbers::pi / 4 * (i / 10000.0 - 1);
    ASSERT_NEAR(sine(angle), static_cast<double>(sinl(angle)), 0x1p-52);
    ASSERT_NEAR(cosine(angle), static_cast<double>(cosl(angle)), 0x1p-52);
  }
}

// Kolmogorov's statistic, which passes 2.2 about once in 8,000 honest runs.
double distance_from_normal(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto count = static_cast<double>(samples.size());
  double worst = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    worst =
        std::max(worst, std::abs(std::erfc(-samples[i] / std::numbers::sqrt2) / 2 - static_cast<double>(i) / count));
  }
  return worst * std::sqrt(count);
}

TEST(Normal, IsStandardAndItsPairsAreIndependent) {
  Stream stream = seeded_stream(1);
  std::vector<double> samples(kMany);
  sample_normal(samples, stream);
  EXPECT_LT(distance_from_normal(samples), 2.2);
  for (const double turn : {0.4, 0.785, 2.0}) {
    std::vector<double> mixed(kMany / 2);
    for (size_t i = 0; i < mixed.size(); ++i)
      mixed[i] = std::cos(turn) * samples[i] + std::sin(turn) * samples[kMany / 2 + i];
    EXPECT_LT(distance_from_normal(mixed), 2.2);
  }
  for (double& sample : samples) sample *= 1.02;
  EXPECT_GT(distance_from_normal(samples), 2.2) << "control: 2% too wide";
}

TEST(Normal, ExtremeBitsGiveFiniteValues) {
  for (const int fill : {0x00, 0xff}) {
    std::vector<double> values(128);
    std::ranges::fill(writable_bytes(std::span(values)), fill);
    active_kernels<SampleKernels>().normal(values.data(), &values[64], 64);
    EXPECT_NEAR(std::hypot(values[0], values[64]), fill == 0 ? std::sqrt(112 * std::numbers::ln2) : 0, 1e-7);
  }
}

TEST(Rounding, IsADiscreteGaussianAroundAnyCentre) {
  Stream stream = seeded_stream(2);
  Values samples(kMany);
  for (const double centre : {0.0, 0.25, 0.5, -0.5, -0.999, 7.75, -4194304.3}) {
    round_randomly(samples, std::vector(kMany, centre), stream);
    EXPECT_LT(gaussian_misfit(samples, centre, kRoundingWidth), kFits) << centre;
    EXPECT_GT(gaussian_misfit(samples, centre + 0.02, kRoundingWidth), kFits) << "control: off centre";
    EXPECT_GT(gaussian_misfit(samples, centre, kRoundingWidth * 1.01), kFits) << "control: 1% too narrow";
  }
}

// No sample could show the far tail, so this finds the random words at which the kernel's output steps.
TEST(Rounding, EveryChanceIsRightTo47BitsOrRoundedDown) {
  for (const double centre : {-0.5, -0.31, 0.0, 0.123, 0.49}) {
    const auto output = [&](Word bits) {
      Values words(64, bits);
      active_kernels<SampleKernels>().round(words.data(), std::vector(64, centre).data(), 1, 64);
      return words[0];
    };
    long double tail = 0;
    for (Word x = -20; x < 0; ++x) {
      const long double distance = (x - static_cast<long double>(centre)) / kRoundingWidth;
      tail += expl(-distance * distance / 2) / (kRoundingWidth * sqrtl(2 * std::numbers::pi_v<long double>));
      Word words_below = 0;
      for (Word step = Word{1} << 62; step != 0; step /= 2) {
        if (output(words_below + step - 1) <= x) words_below += step;
      }
      EXPECT_LE(words_below, tail * 0x1p64L * (1 + 0x1p-47L)) << centre << " " << x;
      EXPECT_GE(words_below + 1.0L, tail * 0x1p64L * (1 - 0x1p-47L)) << centre << " " << x;
    }
  }
}

TEST(Gaussian, HasItsWidthAndUniformLowBitsAtAnySize) {
  Stream stream = seeded_stream(3);
  Values samples(kMany);
  sample_gaussian(samples, 33.6, stream);
  EXPECT_LT(gaussian_misfit(samples, 0, 33.6), kFits);
  for (const double width : {17203.2, 0x1p23, 0x1.1p23, 0x1p33}) {
    sample_gaussian(samples, width, stream);
    std::vector<double> scaled(kMany);
    std::ranges::transform(samples, scaled.begin(), [&](Word x) { return static_cast<double>(x) / width; });
    EXPECT_LT(distance_from_normal(scaled), 2.2) << width;
    for (int bit = 0; bit < std::ilogb(width); ++bit) {
      const auto ones = std::ranges::count_if(samples, [&](Word x) { return (x >> bit & 1) != 0; });
      EXPECT_NEAR(static_cast<double>(ones), kMany / 2.0, kFits * std::sqrt(kMany) / 2) << width << " " << bit;
    }
  }
}

TEST(Noise, FollowsItsDiscreteGaussian) {
  Values samples(4 * kMany);
  for (const NoiseShape shape : {NoiseShape{625, 1, 1}, NoiseShape{6050, 7, 3}}) {
    Stream stream = seeded_stream(4);
    NoiseSampler(shape).sample(samples, stream);
    EXPECT_LT(gaussian_misfit(samples, 0, shape.width()), kFits);
  }
  const NoiseShape gapped = {6050, 21, 2};
  Stream stream = seeded_stream(4);
  NoiseSampler(gapped).sample(samples, stream);
  EXPECT_GT(gaussian_misfit(samples, 0, gapped.width()), kFits) << "control: a radix too large for its table";
}

TEST(Noise, TablesRoundEachChanceDown) {
  for (const int percent : {625, 6050}) {
    std::vector<int32_t> tails = NoiseSampler({percent, 1, 1}).tails();
    for (size_t j = 1; j < tails.size(); ++j) {
      const double exact =
          0x1p32 * std::exp(-50.0 * static_cast<double>(j * j) / percent) / std::sqrt(std::numbers::pi * percent / 50);
      EXPECT_EQ(tails[j - 1] - tails[j], std::floor(exact));
    }
  }
}

TEST(Noise, EveryThresholdOfTheTableIsExact) {
  const std::vector<int32_t> tails = NoiseSampler({7670, 1, 1}).tails();
  std::vector<int32_t> words;
  for (const int32_t tail : tails)
    words.insert(words.end(), {tail, std::max(tail - 1, 0), tail | INT32_MIN, INT32_MAX});
  Values samples(words.size());
  active_kernels<SampleKernels>().table_noise({tails.data(), tails.size() - 1, 1, 1}, samples.data(),
                                              writable_bytes(std::span(words)).data(), words.size());
  for (size_t i = 0; i < words.size(); ++i) {
    const Word magnitude = std::ranges::count_if(tails, [&](int32_t tail) { return (words[i] & INT32_MAX) < tail; });
    ASSERT_EQ(samples[i], words[i] < 0 ? -magnitude : magnitude) << i;
  }
}

TEST(Noise, BinomialCountsTheOnesOfEachNibble) {
  Bytes bits(1024);
  seeded_stream(5).fill(bits);
  Values samples(2 * bits.size());
  Stream stream = seeded_stream(5);
  NoiseSampler({}).sample(samples, stream);
  for (size_t i = 0; i < samples.size(); ++i) ASSERT_EQ(samples[i], std::popcount(bits[i / 2] >> i % 2 * 4 & 15U) - 2);
}

TEST(Uniform, CoversItsRangeEvenly) {
  constexpr Word kQ = 257;
  Values samples(kMany);
  Stream stream = seeded_stream(6);
  sample_uniform(samples, kQ, stream, 1);
  std::vector<double> seen(kQ);
  for (const Word x : samples) seen.at(x) += 1;
  EXPECT_EQ(seen[0], 0);
  for (Word x = 1; x < kQ; ++x) EXPECT_NEAR(seen[x], 4096, kFits * 64);
}

TEST(Stream, IsAes256InCounterMode) {
  // The AES-256 encryptions of blocks 0 and 1 under the zero key, as in the GCM specification's test case 13.
  Bytes bytes(32);
  Stream(Secret()).fill(bytes);
  EXPECT_EQ(hex(bytes), "dc95c078a2408989ad48a21492842087530f8afbc74536b9a963b4f1c4cb738b");
}

}  // namespace
}  // namespace portcullis
