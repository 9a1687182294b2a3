#pragma once

#include <optional>

#include "lattice/ring/fourier.h"
#include "lattice/trapdoor/shape.h"

namespace portcullis {

// Factors the covariance of the perturbation's continuous part, slot by slot: what the output should have, less what
// the online half and the rounding add. `r` is (r0, r1), each of gadget.digits polynomials.
//
// The result is the `root` that `correlate` takes, scaled for standard normals drawn directly in Fourier form. It is
// empty if r is too long to hide.
std::optional<SecretReals> factor_perturbation(const TrapdoorShape& shape, const Fourier& fourier, ConstPoly r);

}  // namespace portcullis
