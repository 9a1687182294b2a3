#pragma once

#include "lattice/trapdoor/gadget.h"

namespace portcullis {

// The public row A(tag) = (1, a, tag * g - r0 - a * r1), and the widths of its preimages (x0, x1, xg).
// A free digit goes straight into x0, and so needs the tag to be 1. Equal widths make the output spherical.
struct TrapdoorShape {
  size_t n;
  Word q;
  Gadget gadget;
  double wide;    // of x0 and x1
  double narrow;  // of xg
};

// The width of a digit of the online sampler.
double digit_width(const Gadget& gadget);

// The `narrow` of every parameter set.
inline double narrow_width(const Gadget& gadget) { return 1.5 * digit_width(gadget); }

// A bound on the largest singular value of a 2 x `columns` matrix of ring elements of width 1, which most draws meet.
double spectral_bound(size_t n, size_t columns);

// The `wide` that hides a trapdoor whose entries have `trapdoor_width`, given `narrow_width`.
double hiding_width(size_t n, const Gadget& gadget, double trapdoor_width);

}  // namespace portcullis
