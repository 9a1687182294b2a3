#include "lattice/ring/packing.h"

#include <stdexcept>

#include "lattice/ring/isa.h"

namespace portcullis {
namespace {

size_t checked_size(size_t count, FieldFormat format, size_t available) {
  const size_t size = packed_size(count, format);
  if (count % kPackedLanes != 0 || size % (kPackedLanes * sizeof(Word)) != 0 || size > available) {
    throw std::length_error("packed fields do not fit their buffer");
  }
  return size;
}

}  // namespace

MutableBytes pack(MutableBytes out, ConstPoly values, FieldFormat format) {
  const size_t size = checked_size(values.size(), format, out.size());
  active_kernels<PackingKernels>().pack(out.data(), values.data(), values.size(), format);
  return out.subspan(size);
}

ByteView unpack(Poly values, ByteView in, FieldFormat format) {
  const size_t size = checked_size(values.size(), format, in.size());
  active_kernels<PackingKernels>().unpack(values.data(), in.data(), values.size(), format);
  return in.subspan(size);
}

}  // namespace portcullis
