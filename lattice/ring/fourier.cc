#include "lattice/ring/fourier.h"

#include <cmath>
#include <numbers>
#include <vector>

#include "lattice/ring/isa.h"

namespace portcullis {

Fourier::Fourier(size_t n) : kernels_(active_kernels<RingKernels>()), n_(n), twiddles_(2, n / 2) {
  // Node 1 splits x^(n/2) - i. A node with twiddle w leaves its children the square roots of w and of -w.
  std::vector<long double> half_turns(n / 2, 0.25L);
  for (size_t node = 0; node < n / 2; ++node) {
    if (node > 1) half_turns[node] = (half_turns[node / 2] + static_cast<long double>(node % 2)) / 2;
    const long double angle = std::numbers::pi_v<long double> * half_turns[node];
    twiddles_[0][node] = static_cast<double>(std::cos(angle));
    twiddles_[1][node] = static_cast<double>(std::sin(angle));
  }
}

void Fourier::forward(std::span<double> values) const {
  for (size_t i = 0; i < values.size(); i += n_) kernels_.fft(twiddles_[0].data(), &values[i], n_);
}

void Fourier::inverse(std::span<double> values) const {
  for (size_t i = 0; i < values.size(); i += n_) kernels_.inverse_fft(twiddles_[0].data(), &values[i], n_);
}

}  // namespace portcullis
