#include "lattice/sample/noise.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "lattice/ring/isa.h"
#include "lattice/ring/packing.h"
#include "lattice/sample/kernels.h"

namespace portcullis {
namespace {

constexpr size_t kBlock = 256;
constexpr size_t kMostLevels = 6;

// Each chance is rounded down and zero takes what is left, so that no rare value is likelier than it should be.
std::vector<int32_t> gaussian_tails(int variance_percent) {
  constexpr int kPoint = 62;
  constexpr DoubleWord kOne = DoubleWord{1} << kPoint;
  DoubleWord decay = 0;  // exp(-1 / (2 variance))
  for (DoubleWord term = kOne, j = 1; term != 0; term = -term * 50 / (variance_percent * j++)) decay += term;

  std::vector<DoubleWord> weights;  // of the magnitudes 1, 2, ...
  DoubleWord total = kOne;
  for (DoubleWord weight = decay, ratio = decay; weight != 0; weight = weight * ratio >> kPoint) {
    weights.push_back(2 * weight);
    total += 2 * weight;
    ratio = (ratio * decay >> kPoint) * decay >> kPoint;
  }
  std::vector<int32_t> tails(weights.size());
  std::ranges::transform(weights, tails.begin(), [&](DoubleWord w) { return static_cast<int32_t>((w << 31) / total); });
  std::erase(tails, 0);
  std::partial_sum(tails.rbegin(), tails.rend(), tails.rbegin());
  return tails;
}

}  // namespace

double NoiseShape::width() const {
  double variance = 0;
  for (size_t level = 0; level < levels; ++level) variance = variance * radix * radix + table_variance_percent / 100.0;
  return levels == 0 ? 1 : std::sqrt(variance);
}

NoiseSampler::NoiseSampler(NoiseShape shape) : shape_(shape) {
  if (shape.levels > kMostLevels) throw std::invalid_argument("too many levels of noise");
  if (shape.levels != 0) tails_ = gaussian_tails(shape.table_variance_percent);
  entries_ = tails_.size();
  if (entries_ >= kTableSize) throw std::invalid_argument("the table of noise is too wide");
  tails_.resize(kTableSize);
}

void NoiseSampler::sample(Poly out, Stream& random) const {
  const auto& kernels = active_kernels<SampleKernels>();
  const NoiseTable table = {tails_.data(), entries_, shape_.radix, shape_.levels};
  alignas(64) std::array<uint8_t, 4 * kMostLevels * kBlock> buffer;
  const MutableBytes bits = std::span(buffer).first(shape_.levels == 0 ? kBlock / 2 : 4 * shape_.levels * kBlock);
  for (size_t i = 0; i < out.size(); i += kBlock) {
    random.fill(bits);
    if (shape_.levels == 0) {
      kernels.binomial_noise(&out[i], bits.data(), kBlock);
    } else {
      kernels.table_noise(table, &out[i], bits.data(), kBlock);
    }
  }
  explicit_bzero(bits.data(), bits.size());
}

void sample_uniform(Poly out, Word q, Stream& random, Word lowest) {
  constexpr size_t kRun = 16;
  if (out.size() % kUniformBlock != 0) throw std::length_error("uniform values come in whole blocks");
  const FieldFormat format = {std::bit_width(static_cast<uint64_t>(q))};
  alignas(64) std::array<uint8_t, kUniformBlock * sizeof(Word)> buffer;
  const MutableBytes fields = std::span(buffer).first(packed_size(kUniformBlock, format));
  std::array<Word, 32> spares;
  size_t used = spares.size();
  const auto next_spare = [&] {
    if (used == spares.size()) random.fill(writable_bytes(std::span(spares)));
    used %= spares.size();
    return spares[used++] & ((Word{1} << format.bits) - 1);
  };
  const auto room = [&](Word value) { return (q - 1 - value) | (value - lowest); };

  for (size_t first = 0; first < out.size(); first += kUniformBlock) {
    random.fill(fields);
    unpack(out.subspan(first, kUniformBlock), fields, format);
    for (Word* run = &out[first]; run != &out[first] + kUniformBlock; run += kRun) {
      Word all = 0;
      for (size_t i = 0; i < kRun; ++i) all |= room(run[i]);
      for (size_t i = 0; all < 0 && i < kRun; ++i) {
        while (room(run[i]) < 0) run[i] = next_spare();
      }
    }
  }
}

}  // namespace portcullis
