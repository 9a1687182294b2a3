#include "lattice/sample/gaussian.h"

#include <cmath>

#include "lattice/ring/isa.h"

namespace portcullis {
namespace {

const SampleKernels& kernels() { return active_kernels<SampleKernels>(); }

void round_scaled(Poly out, std::span<const double> centres, double scale, Stream& random) {
  random.fill(writable_bytes(out));
  kernels().round(out.data(), centres.data(), scale, out.size());
}

}  // namespace

void sample_normal(std::span<double> out, Stream& random) {
  random.fill(writable_bytes(out));
  kernels().normal(out.data(), &out[out.size() / 2], out.size() / 2);
}

void correlate(SecretReals& values, const SecretReals& root) {
  kernels().correlate(values[0].data(), root[0].data(), values.count(), values[0].size());
}

void round_randomly(Poly out, std::span<const double> centres, Stream& random) {
  round_scaled(out, centres, 1, random);
}

void sample_gaussian(Poly out, double width, Stream& random) {
  // Past this width doubles are too coarse, and a second sample supplies the upper bits.
  constexpr double kWidestInDoubles = 0x1p22;
  constexpr int kUpperShift = 20;
  const double lower_width = width > 2 * kWidestInDoubles ? kWidestInDoubles : width;
  SecretReals centres(1, out.size());
  sample_normal(centres, random);
  round_scaled(out, centres, std::sqrt(lower_width * lower_width - kRoundingWidth * kRoundingWidth), random);
  if (lower_width == width) return;

  SecretPolys upper(1, out.size());
  sample_gaussian(upper, std::sqrt(width * width - lower_width * lower_width) / (1 << kUpperShift), random);
  for (size_t i = 0; i < out.size(); ++i) out[i] += upper[0][i] << kUpperShift;
}

void sample_digits(Poly digits, const Radix& radix, ConstPoly target, Stream& random) {
  random.fill(writable_bytes(digits));
  kernels().digits(radix, digits.data(), target.data(), target.size());
}

}  // namespace portcullis
