#pragma once

#include "gpu/kernels.h"
#include "lattice/evaluate/slot_key.h"

namespace portcullis::gpu {

// A key, with its ring as kernels see it, and the layout of a diagram that is prepared under it: each node's Psi in NTT
// form, and then B_root as coefficients.
struct DeviceKey {
  Dimensions dimensions() const { return {static_cast<int>(key.columns()), static_cast<int>(key.bit_columns())}; }

  size_t block_words() const { return key.columns() * kDegree; }
  size_t slot_words() const { return key.bit_columns() * kDegree; }

  size_t psi_offset(size_t node) const { return node * key.columns() * slot_words(); }
  size_t root_offset(const Diagram& diagram) const { return psi_offset(diagram.nodes.size()); }
  size_t prepared_bytes(const Diagram& diagram) const { return (root_offset(diagram) + block_words()) * sizeof(Word); }

  const SlotKey& key;
  const RingView& ring;
};

}  // namespace portcullis::gpu
