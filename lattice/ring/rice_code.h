#pragma once

#include "lattice/ring/packing.h"

namespace portcullis {

// Gaussian vectors in a fixed number of bytes, about half a bit a value above their entropy. It runs in constant time
// but for its verdicts, and gives each vector at most one encoding. docs/formats.md has the layout.
class RiceCode {
 public:
  struct Part {
    size_t count = 0;  // a multiple of 512
    double width = 1;
  };

  // `margin` is the room above the mean length, in standard deviations.
  RiceCode(Part first, Part second, double margin);

  size_t size() const { return size_; }

  // False for the rare vector that does not fit.
  [[nodiscard]] bool encode(MutableBytes out, ConstPoly x) const;

  // Reads the first size() bytes. False if there are fewer, or if they encode nothing. Values are within 40 widths.
  [[nodiscard]] bool decode(Poly x, ByteView in) const;

 private:
  void check_length(ConstPoly x) const;

  RiceLayout layout_ = {};
  size_t size_ = 0;
};

}  // namespace portcullis
