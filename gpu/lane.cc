#include "gpu/lane.h"

#include <algorithm>

#include "lattice/base/error.h"
#include "lattice/base/parallel.h"

namespace portcullis::gpu {
namespace {

constexpr size_t kMostSlots = 128;
constexpr size_t kMostStretches = 64;
constexpr size_t kStretchBytes = kMostStretches * sizeof(ProductKernel::Stretch);
constexpr size_t kBlockBytes = size_t{kMostColumns} * kDegree * sizeof(Word);
constexpr size_t kInputBytes = kStretchBytes + kMostSlots * kBlockBytes;

// One core cannot copy as fast as the bus.
constexpr size_t kCopiesPerThread = 24;

}  // namespace

Lane::Lane(Device& device, int queue)
    : device_(device),
      queue_(queue),
      host_input_(device.allocate_pinned(kInputBytes)),
      input_(device.allocate(kInputBytes)),
      slots_(device.allocate(kMostSlots * kBlockBytes)),
      sums_(device.allocate(kMostStretches * kBlockBytes)),
      host_sums_(device.allocate_pinned(kMostStretches * kBlockBytes)) {}

bool Lane::add(const SlotKey& key, const Evaluator::Job& job, std::span<const uint16_t> nodes, const Word* psi,
               Poly sum) {
  const auto slot_of = [&](uint16_t node) {
    return &job.bit_slots[job.diagram->nodes[node].slot * key.bit_slot_size()];
  };
  const size_t new_slots =
      std::ranges::count_if(nodes, [&](uint16_t node) { return !slot_numbers_.contains(slot_of(node)); });
  if (targets_.size() == kMostStretches || slot_numbers_.size() + new_slots > kMostSlots) return false;
  Stretch& stretch = as<Stretch>(host_input_)[targets_.size()] = {psi, static_cast<int>(nodes.size())};
  for (size_t i = 0; i < nodes.size(); ++i) {
    stretch.nodes[i] = nodes[i];
    stretch.slots[i] = slot_numbers_.try_emplace(slot_of(nodes[i]), slot_numbers_.size()).first->second;
  }
  targets_.push_back(sum);
  return true;
}

void Lane::start(const SlotKey& key, const RingView& ring) {
  if (targets_.empty()) return;
  const size_t slot_size = key.bit_slot_size();
  const std::vector<std::pair<const uint8_t*, uint16_t>> slots(slot_numbers_.begin(), slot_numbers_.end());
  in_parallel(slots.size(), kCopiesPerThread, [&](size_t first, size_t end) {
    for (const auto& [source, number] : std::span(slots).subspan(first, end - first)) {
      std::copy_n(source, slot_size, as<uint8_t>(host_input_) + kStretchBytes + number * slot_size);
    }
  });
  device_.copy(queue_, input_.get(), host_input_.get(), kStretchBytes + slots.size() * slot_size);
  constexpr size_t kStretchWords = kStretchBytes / 8;
  device_.launch(
      queue_, slots.size() * key.bit_columns(),
      SlotKernel{ring.forward, key.params().block_format(), as<uint64_t>(input_) + kStretchWords, as<Word>(slots_)});
  device_.launch(queue_, targets_.size() * ProductKernel::kBlocksPerStretch,
                 ProductKernel{ring.modulus, static_cast<int>(key.columns()), static_cast<int>(key.bit_columns()),
                               as<Stretch>(input_), as<Word>(slots_), as<Word>(sums_)});
  device_.copy(queue_, host_sums_.get(), sums_.get(), targets_.size() * targets_[0].size_bytes());
}

void Lane::finish(const SlotKey& key) {
  if (targets_.empty()) return;
  device_.wait(queue_);
  // By column, since stretches may share a target.
  const size_t shortest_run = targets_.size() >= kCopiesPerThread ? 1 : key.columns();
  in_parallel(key.columns(), shortest_run, [&](size_t first, size_t end) {
    for (size_t i = 0; i < targets_.size(); ++i) {
      const Poly part = targets_[i].subspan(first * kDegree, (end - first) * kDegree);
      key.ring().add(part, part, {as<Word>(host_sums_) + (i * key.columns() + first) * kDegree, part.size()});
    }
  });
  targets_.clear();
  slot_numbers_.clear();
}

void Lane::abandon() noexcept {
  targets_.clear();
  slot_numbers_.clear();
  try {
    device_.wait(queue_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report
  }
}

}  // namespace portcullis::gpu
