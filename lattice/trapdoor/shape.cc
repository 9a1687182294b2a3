#include "lattice/trapdoor/shape.h"

#include <cmath>

#include "lattice/sample/kernels.h"

namespace portcullis {

double digit_width(const Gadget& gadget) { return std::ldexp(kRoundingWidth, gadget.base_bits); }

double spectral_bound(size_t n, size_t columns) {
  return std::sqrt(static_cast<double>(n)) * (std::sqrt(static_cast<double>(columns)) + 2.3);
}

// Verification bounds come from this, so it uses only operations that IEEE 754 rounds the same way everywhere.
double hiding_width(size_t n, const Gadget& gadget, double trapdoor_width) {
  const double hidden = 1.4 * digit_width(gadget) * trapdoor_width * spectral_bound(n, gadget.digits);
  const double free = std::ldexp(1.05 * kRoundingWidth, gadget.free_bits);
  return std::sqrt(hidden * hidden + free * free);
}

}  // namespace portcullis
