// Slow and plain versions of the mathematics, to hold the kernels against.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "lattice/ring/ring.h"
#include "lattice/sample/noise.h"

namespace portcullis {

using Values = std::vector<Word>;

inline Values values_of(ConstPoly poly) { return {poly.begin(), poly.end()}; }

inline Word modulo(DoubleWord x, Word q) { return static_cast<Word>((x % q + q) % q); }
inline Word centred(DoubleWord x, Word q) { return modulo(x + q / 2, q) - q / 2; }

inline Values uniform_values(size_t count, Word q, Stream& stream, Word lowest = 0) {
  Values values((count + kUniformBlock - 1) / kUniformBlock * kUniformBlock);
  sample_uniform(values, q, stream, lowest);
  values.resize(count);
  return values;
}

inline Values schoolbook_product(ConstPoly a, ConstPoly b, Word q) {
  const size_t n = a.size();
  Values product(n);
  for (size_t i = 0; i < n; ++i) {
    DoubleWord sum = 0;
    for (size_t j = 0; j < n; ++j) sum += j <= i ? DoubleWord{a[j]} * b[i - j] : -DoubleWord{a[j]} * b[n + i - j];
    product[i] = modulo(sum, q);
  }
  return product;
}

inline Values transformed(const Ring& ring, ConstPoly poly) {
  Values slots(poly.size());
  ring.ntt(slots, poly);
  return slots;
}

// From NTT form to centred coefficients.
inline Values coefficients(const Ring& ring, ConstPoly slots) {
  Values values(slots.size());
  ring.inverse_ntt(values, slots);
  for (Word& value : values) value -= value > ring.q() / 2 ? ring.q() : 0;
  return values;
}

double root_mean_square(const auto& values) {
  double sum = 0;
  for (const auto value : values) sum += static_cast<double>(value) * static_cast<double>(value);
  return std::sqrt(sum / static_cast<double>(std::size(values)));
}

// Pearson's statistic against a discrete Gaussian, in standard errors from its mean.
inline double gaussian_misfit(ConstPoly samples, double centre, double width) {
  const auto reach = static_cast<Word>(3.5 * width);
  const Word middle = std::llround(centre);
  const auto bin = [&](Word x) { return std::clamp(x - middle, -reach, reach) + reach; };
  std::vector<double> seen(2 * reach + 1);
  std::vector<double> mass(seen.size());
  double total = 0;
  for (Word x = middle - 4 * reach; x <= middle + 4 * reach; ++x) {
    const double weight = std::exp(-std::pow((static_cast<double>(x) - centre) / width, 2) / 2);
    mass[bin(x)] += weight;
    total += weight;
  }
  for (const Word x : samples) seen[bin(x)] += 1;
  double statistic = 0;
  for (size_t i = 0; i < seen.size(); ++i) {
    const double expected = mass[i] / total * static_cast<double>(samples.size());
    statistic += std::pow(seen[i] - expected, 2) / expected;
  }
  const auto freedom = static_cast<double>(seen.size() - 1);
  return (statistic - freedom) / std::sqrt(2 * freedom);
}

}  // namespace portcullis
