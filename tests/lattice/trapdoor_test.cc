// A valid preimage can still leak the trapdoor, so these test its distribution, each against a sampler that is broken.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <numeric>

#include "lattice/sample/gaussian.h"
#include "tests/support/local_authority.h"
#include "tests/support/reference.h"

namespace portcullis {
namespace {

struct Case {
  const char* name;
  TrapdoorShape shape;
  bool tagged;
};

TrapdoorShape diagonal(size_t n, Word q, Gadget gadget, double proof_width = 1) {
  return {n, q, gadget, hiding_width(n, gadget, proof_width), narrow_width(gadget)};
}

// Base 2 leaves its digits so narrow that the usual widths have no room for the rounding.
TrapdoorShape doubled(TrapdoorShape shape) {
  shape.wide *= 2;
  shape.narrow *= 2;
  return shape;
}

TrapdoorShape spherical(size_t n, Word q, Gadget gadget) {
  const double width = hiding_width(n, gadget, 1);
  return {n, q, gadget, width, width};
}

const Case kSign = {"sign", find_scheme("sign").sets[0]->shape(), false};

class Bench {
 public:
  explicit Bench(const Case& c) : shape(c.shape), ring(Ring::get(n, shape.q)), a(uniform_values(n, shape.q, random)) {
    for (uint64_t attempt = 0; !trapdoor; ++attempt) {
      if (attempt == 100) throw std::logic_error("these widths hide no trapdoor");
      const Secret seed = Hash("trapdoor").add(attempt).secret();
      trapdoor = Trapdoor::from_seed(shape, a, seed);
      r = transformed(ring, Trapdoor::expand_seed(shape, seed));
    }
    Values multiplier(n, 1);
    if (c.tagged) {
      multiplier = uniform_values(n, shape.q, random, 1);
      tag = multiplier;
    }
    row = values_of(trapdoor->row());
    shape.gadget.add_tag(ring, std::span(row).subspan(n), std::span(row).subspan(n), multiplier);
  }

  // (x0, x1, xg) for a fresh target, from a sampler of (x1, xg).
  Values complete(const std::function<Values(const Values& target)>& sampler) {
    const Values target = uniform_values(n, shape.q, random);
    const Values rest = sampler(target);
    Values x0(n);
    ring.dot(x0, row, transformed(ring, rest));
    ring.subtract(x0, target, x0);
    Values x = coefficients(ring, x0);
    x.insert(x.end(), rest.begin(), rest.end());
    return x;
  }

  Values sample(const Values& target, Perturbation perturbation) {
    Values x((1 + k) * n);
    trapdoor->preimage(x, std::move(perturbation), target, tag, random);
    return x;
  }

  // Right in all but the perturbation, whose entries are independent, with widths that give the wanted totals.
  // It takes no free digit and no tag.
  Values sample_naively(const Values& target) {
    const double digit = digit_width(shape.gadget);
    const double through_r = digit * digit * static_cast<double>(k * n);

    Values p0(n);
    Values x((1 + k) * n);
    sample_gaussian(p0, std::sqrt(shape.wide * shape.wide - through_r), random);
    sample_gaussian(std::span(x).first(n), std::sqrt(shape.wide * shape.wide - through_r), random);
    sample_gaussian(std::span(x).subspan(n), std::sqrt(shape.narrow * shape.narrow - digit * digit), random);
    Values v = transformed(ring, p0);
    ring.add_dot(v, row, transformed(ring, x));
    ring.subtract(v, target, v);
    ring.inverse_ntt(v, v);
    Values digits((1 + k) * n);
    const Poly z = std::span(digits).subspan(n);
    const Gadget& g = shape.gadget;
    sample_digits(z, {shape.q, 1 / static_cast<double>(shape.q), k, g.base_bits, g.base_bits}, v, random);
    std::ranges::copy(times_r(1, z), digits.begin());
    ring.add_centred(x, digits);
    return x;
  }

  Values times_r(size_t half, ConstPoly z) const {
    Values product(n);
    ring.dot(product, std::span(r).subspan(half * k * n, k * n), transformed(ring, z));
    return coefficients(ring, product);
  }

  TrapdoorShape shape;
  size_t n = shape.n;
  size_t k = shape.gadget.digits;
  Stream random = seeded_stream(7);
  const Ring& ring;
  Values a;
  std::unique_ptr<const Trapdoor> trapdoor;
  Values r;
  Values tag;
  Values row;
};

// Each figure is in standard errors, and is the worst of its kind.
struct Findings {
  double width = 0;
  double slot_variance = 0;
  double leak = 0;         // correlation of x0 or x1 with r * xg
  double correlation = 0;  // between two rows, coefficient by coefficient
};

Findings examine(Bench& bench, const std::function<Values(const Values&)>& sampler) {
  const size_t n = bench.n;
  const size_t rows = 2 + bench.k;
  const size_t samples = (size_t{1} << 24) / (n * rows);
  const Fourier fourier(n);
  std::vector<double> power(rows * n / 2);
  std::vector<double> products(rows * rows);
  std::array<double, 2> along{};
  std::array<double, 2> along_squares{};
  for (size_t sample = 0; sample < samples; ++sample) {
    const Values x = bench.complete(sampler);
    std::vector<double> unit(x.size());
    for (size_t i = 0; i < x.size(); ++i)
      unit[i] = static_cast<double>(x[i]) / (i < 2 * n ? bench.shape.wide : bench.shape.narrow);
    for (size_t half = 0; half < 2; ++half) {
      const Values through_r = bench.times_r(half, std::span(x).subspan(2 * n));
      for (size_t i = 0; i < n; ++i) {
        const double product = unit[half * n + i] * static_cast<double>(through_r[i]);
        along.at(half) += product;
        along_squares.at(half) += product * product;
      }
    }
    for (size_t pair = 0; pair < products.size(); ++pair) {
      const double* first = &unit[pair / rows * n];
      products[pair] += std::inner_product(first, first + n, &unit[pair % rows * n], 0.0);
    }
    fourier.forward(unit);
    for (size_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < n / 2; ++i)
        power[row * n / 2 + i] += std::pow(unit[row * n + i], 2) + std::pow(unit[row * n + n / 2 + i], 2);
    }
  }

  Findings found;
  const auto note = [](double& worst, double value) { worst = std::max(worst, std::abs(value)); };
  const auto count = static_cast<double>(samples * n);
  for (size_t pair = 0; pair < products.size(); ++pair) {
    if (pair / rows == pair % rows) {
      note(found.width, (products[pair] - count) / std::sqrt(2 * count));
    } else {
      note(found.correlation, products[pair] / std::sqrt(count));
    }
  }
  // The cube root of a chi-squared variable is close to normal.
  for (const double sum : power) note(found.slot_variance, (std::cbrt(sum / count) - 1) * 3 * std::sqrt(samples));
  for (size_t half = 0; half < 2; ++half) note(found.leak, along.at(half) / std::sqrt(along_squares.at(half)));
  return found;
}

constexpr double kHidden = 5.5;

class Preimages : public testing::TestWithParam<Case> {};

INSTANTIATE_TEST_SUITE_P(Shapes, Preimages,
                         testing::Values(kSign, Case{"ibe", find_scheme("ibe").sets[0]->shape(), true},
                                         Case{"one_digit", cp_abe_scheme().sets[0]->shape(), false},
                                         Case{"ibe_gpv", ibe_gpv_scheme().sets[0]->shape(), false},
                                         Case{"kp_abe", kp_abe_scheme().sets[1]->shape(), false},
                                         Case{"beyond_doubles", diagonal(2048, 562949953392641, {7, 7}, 1e5), true},
                                         Case{"base_two", doubled(diagonal(256, 1038337, {20, 1})), true},
                                         Case{"prime_far_from_span", diagonal(512, 786433, {5, 4}), true},
                                         Case{"spherical", spherical(512, 1038337, {5, 4}), true}),
                         [](const auto& info) { return info.param.name; });

TEST_P(Preimages, HaveTheStatedCovarianceAndHideTheTrapdoor) {
  Bench bench(GetParam());
  const Findings found =
      examine(bench, [&](const Values& u) { return bench.sample(u, bench.trapdoor->perturb(bench.random)); });
  EXPECT_LT(found.width, kHidden);
  EXPECT_LT(found.slot_variance, kHidden);
  EXPECT_LT(found.leak, kHidden);
  EXPECT_LT(found.correlation, kHidden);
}

TEST(BrokenPreimages, AnIndependentPerturbationIsCaught) {
  Bench bench({"", diagonal(512, 1038337, {5, 4}), false});
  const Findings found = examine(bench, [&](const Values& u) { return bench.sample_naively(u); });
  EXPECT_GT(found.slot_variance, kHidden);
  EXPECT_GT(found.leak, kHidden);
  EXPECT_GT(found.correlation, kHidden);
}

TEST(BrokenPreimages, AWidthOnePercentOffIsCaught) {
  Bench bench(kSign);
  bench.shape.narrow *= 1.01;
  EXPECT_GT(
      examine(bench, [&](const Values& u) { return bench.sample(u, bench.trapdoor->perturb(bench.random)); }).width,
      kHidden);
}

TEST(Trapdoor, OneTooLongToHideIsRefused) {
  TrapdoorShape tight = kSign.shape;
  tight.wide *= 0.85;
  const Values a(tight.n, 1);
  for (uint64_t i = 0; i < 20; ++i) EXPECT_EQ(Trapdoor::from_seed(tight, a, Hash("seed").add(i).secret()), nullptr);
}

static_assert(!std::is_copy_constructible_v<Perturbation> && !std::is_copy_assignable_v<Perturbation>);

TEST(Perturbation, TwoPreimagesGiveNoEquationInTheTrapdoor) {
  Bench bench(kSign);
  const auto gives_equation = [&](Stream first, Stream second) {
    const size_t n = bench.n;
    Values x = bench.sample(uniform_values(n, bench.shape.q, bench.random), bench.trapdoor->perturb(first));
    const Values y = bench.sample(uniform_values(n, bench.shape.q, bench.random), bench.trapdoor->perturb(second));
    std::ranges::transform(x, y, x.begin(), std::minus());
    return bench.times_r(1, std::span(x).subspan(n)) == values_of(std::span(x).first(n));
  };
  EXPECT_FALSE(gives_equation(Stream::fresh(), Stream::fresh()));
  EXPECT_TRUE(gives_equation(seeded_stream(1), seeded_stream(1))) << "control: the same perturbation twice";
}

TEST(Perturbation, IsConsumedAndBoundToItsTrapdoor) {
  Bench bench(kSign);
  Bench other(kSign);
  std::vector<Perturbation> held;
  held.push_back(bench.trapdoor->perturb(bench.random));
  bench.sample(bench.a, std::move(held[0]));
  EXPECT_THROW(bench.sample(bench.a, std::move(held.at(0))), std::logic_error);
  EXPECT_THROW(bench.sample(bench.a, other.trapdoor->perturb(bench.random)), std::logic_error);
}

TEST(Perturbation, IsLostOnFork) {
  Bench bench(kSign);
  Perturbation perturbation = bench.trapdoor->perturb(bench.random);
  const pid_t child = fork();
  if (child == 0) _exit(perturbation.usable() ? 1 : 0);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(perturbation.usable());
}

std::string mapping_flags(const void* address) {
  std::ifstream maps("/proc/self/smaps");
  bool inside = false;
  for (std::string line; std::getline(maps, line);) {
    if (inside && line.starts_with("VmFlags:")) return line;
    const size_t dash = line.find_first_not_of("0123456789abcdef");
    if (dash == 0 || line[dash] != '-') continue;
    const auto at = reinterpret_cast<uintptr_t>(address);
    inside = std::stoull(line, nullptr, 16) <= at && at < std::stoull(line.substr(dash + 1), nullptr, 16);
  }
  return "";
}

TEST(SecretPages, AreLockedUndumpableAndWipedForReuse) {
  const void* address = nullptr;
  {
    SecretPolys secret(1, 640);
    address = secret[0].data();
    std::ranges::fill(secret[0], 7);
    for (const char* flag : {" lo", " dd", " wf"}) {
      EXPECT_NE(mapping_flags(address).find(flag), std::string::npos) << flag;
      EXPECT_EQ(mapping_flags(Polys(1, 640)[0].data()).find(flag), std::string::npos) << "control: the heap";
    }
  }
  const SecretPolys again(1, 640);
  ASSERT_EQ(again[0].data(), address);
  EXPECT_EQ(values_of(again), Values(640, 0));
}

}  // namespace
}  // namespace portcullis
