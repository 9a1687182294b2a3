#pragma once

#include "lattice/ring/kernels.h"
#include "lattice/ring/polys.h"

namespace portcullis {

// The values of real polynomials at n / 2 roots of x^n + 1, one from each conjugate pair: real parts, then imaginary
// parts. There a ring product is a product slot by slot. Both directions work in place on any number of polynomials.
class Fourier {
 public:
  explicit Fourier(size_t n);

  void forward(std::span<double> values) const;
  void inverse(std::span<double> values) const;

 private:
  const RingKernels& kernels_;
  size_t n_;
  Rows<double, PublicPages> twiddles_;
};

}  // namespace portcullis
