#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace portcullis::gpu {

// The slots that a batch reads, each once. Only these go to the device, one after the other.
class UsedSlots {
 public:
  void add(uint16_t slot) {
    if (slot >= positions_.size()) positions_.resize(slot + size_t{1}, kUnused);
    if (positions_[slot] != kUnused) return;
    positions_[slot] = slots_.size();
    slots_.push_back(slot);
  }

  size_t size() const { return slots_.size(); }
  uint16_t slot_at(size_t position) const { return slots_[position]; }
  size_t position_of(uint16_t slot) const { return positions_[slot]; }

 private:
  static constexpr size_t kUnused = SIZE_MAX;

  std::vector<uint16_t> slots_;
  std::vector<size_t> positions_;  // by slot
};

}  // namespace portcullis::gpu
