// A valid preimage can still leak the trapdoor. This measures how far a sampler's output is from what it should be.
#pragma once

#include <ostream>

#include "lattice/ring/complex.h"
#include "tests/support/local_authority.h"
#include "tests/support/reference.h"

namespace portcullis {

// A trapdoor whose secret the test knows.
struct Sampler {
  Sampler(const TrapdoorShape& shape, bool tagged)
      : shape(shape), ring(Ring::get(n, shape.q)), a(uniform_values(n, shape.q, random)) {
    for (uint64_t attempt = 0; !trapdoor; ++attempt) {
      if (attempt == 100) throw std::logic_error("these widths hide no trapdoor");
      const Secret seed = Hash("trapdoor").add(attempt).secret();
      trapdoor = Trapdoor::from_seed(shape, a, seed);
      r = transformed(ring, Trapdoor::expand_seed(shape, seed));
    }
    Values multiplier(n, 1);
    if (tagged) {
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
    x.append_range(rest);
    return x;
  }

  Values sample(const Values& target, Perturbation perturbation) {
    Values x((1 + k) * n);
    trapdoor->preimage(x, std::move(perturbation), target, tag, random);
    return x;
  }

  Values sample_honestly() {
    return complete([&](const Values& target) { return sample(target, trapdoor->perturb(random)); });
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
  double mean = 0;           // of a row in one slot
  double width = 0;          // of a whole row
  double slot_variance = 0;  // of a row in one slot
  double correlation = 0;    // between two rows, in one slot or over all
  double leak = 0;           // the correlation of x0 or x1 with r * xg

  double worst() const { return std::max({mean, width, slot_variance, correlation, leak}); }

  friend std::ostream& operator<<(std::ostream& out, const Findings& f) {
    return out << "mean " << f.mean << ", width " << f.width << ", slot variance " << f.slot_variance
               << ", correlation " << f.correlation << ", leak " << f.leak;
  }
};

constexpr double kHidden = 5.5;

// The first and second moments of (x0, x1, xg) in every Fourier slot. With each row scaled to width 1, they should be
// those of independent normals.
class Moments {
 public:
  explicit Moments(const TrapdoorShape& shape) : shape_(shape) {}

  void add(const Values& x) {
    ++samples_;
    for (size_t row = 0; row < rows_; ++row) {
      const double scale = 1 / ((row < 2 ? shape_.wide : shape_.narrow) * std::sqrt(n_));
      for (size_t i = row * n_; i < (row + 1) * n_; ++i) unit_[i] = static_cast<double>(x[i]) * scale;
    }
    fourier_.forward(unit_);
    std::ranges::transform(sums_, unit_, sums_.begin(), std::plus());
    for (size_t row = 0; row < rows_; ++row) {
      for (size_t other = 0; other <= row; ++other) {
        double* sum = &products_[(row * rows_ + other) * n_];
        for (size_t slot = 0; slot < slots_; ++slot) {
          const Complex<double> product = at(unit_, row, slot) * conjugate(at(unit_, other, slot));
          sum[slot] += product.re;
          sum[slots_ + slot] += product.im;
        }
      }
    }
  }

  // `r` is the trapdoor, as coefficients.
  Findings findings(const Values& r) const {
    Findings found;
    const double error = std::sqrt(samples_ / 2);  // of either part of a sum in one slot
    for (const double sum : sums_) note(found.mean, sum / error);
    for (size_t row = 0; row < rows_; ++row) {
      double power = 0;
      for (size_t slot = 0; slot < slots_; ++slot) {
        power += product(row, row, slot).re - samples_;
        // The cube root of a chi-squared variable is close to normal.
        note(found.slot_variance, (std::cbrt(product(row, row, slot).re / samples_) - 1) * 3 * std::sqrt(samples_));
      }
      note(found.width, power / std::sqrt(samples_ * static_cast<double>(slots_)));
      for (size_t other = 0; other < row; ++other) note(found.correlation, correlation(row, other) / error);
    }
    std::vector<double> spectrum(r.begin(), r.end());
    fourier_.forward(spectrum);
    for (size_t half = 0; half < 2; ++half) note(found.leak, along(spectrum, half) / error);
    return found;
  }

 private:
  static void note(double& worst, double value) { worst = std::max(worst, std::abs(value)); }

  Complex<double> at(const std::vector<double>& rows, size_t row, size_t slot) const {
    return {rows[row * n_ + slot], rows[row * n_ + slots_ + slot]};
  }

  Complex<double> product(size_t row, size_t other, size_t slot) const {
    return at(products_, row * rows_ + other, slot);
  }

  double correlation(size_t row, size_t other) const {
    double worst = 0;
    double total = 0;
    for (size_t slot = 0; slot < slots_; ++slot) {
      note(worst, product(row, other, slot).re);
      note(worst, product(row, other, slot).im);
      total += product(row, other, slot).re;
    }
    return std::max(worst, std::abs(total) / std::sqrt(slots_));
  }

  double along(const std::vector<double>& spectrum, size_t half) const {
    double sum = 0;
    double squares = 0;
    for (size_t j = 0; j < rows_ - 2; ++j) {
      for (size_t slot = 0; slot < slots_; ++slot) {
        const Complex<double> r = at(spectrum, half * (rows_ - 2) + j, slot);
        sum += (r * product(2 + j, half, slot)).re;
        squares += (r * conjugate(r)).re;
      }
    }
    return sum / std::sqrt(squares);
  }

  TrapdoorShape shape_;
  size_t n_ = shape_.n;
  size_t slots_ = n_ / 2;
  size_t rows_ = 2 + shape_.gadget.digits;
  Fourier fourier_{n_};
  double samples_ = 0;
  std::vector<double> unit_ = std::vector<double>(rows_ * n_);
  std::vector<double> sums_ = unit_;
  std::vector<double> products_ = std::vector<double>(rows_ * rows_ * n_);
};

// Holds what `sample` gives against the `wanted` widths and the sampler's trapdoor.
inline Findings examine(const Sampler& sampler, const TrapdoorShape& wanted, size_t samples,
                        const std::function<Values()>& sample) {
  Moments moments(wanted);
  for (size_t i = 0; i < samples; ++i) moments.add(sample());
  return moments.findings(coefficients(sampler.ring, sampler.r));
}

}  // namespace portcullis
