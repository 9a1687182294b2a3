#include "gpu/preparation.h"

#include <algorithm>
#include <ranges>

#include "gpu/used_slots.h"

namespace portcullis::gpu {
namespace {

// A node's level is one more than its higher child's. The nodes of a level, from all diagrams, share their launches.
class Schedule {
 public:
  Schedule(Workspace& workspace, const DeviceKey& key, std::span<const DiagramToPrepare> batch)
      : workspace_(workspace), key_(key) {
    for (const DiagramToPrepare& each : batch) {
      for (const Diagram::Node& node : each.diagram->nodes) used_.add(node.slot);
    }
    slots_ = upload_slots();
    terminals_ = upload_terminals();
    for (const DiagramToPrepare& each : batch) add(*each.diagram, each.prepared);
  }

  void launch() const {
    const Dimensions size = key_.dimensions();
    const BlockParams& shape = key_.key.params().blocks;
    const RingView& ring = key_.ring;
    const auto* tasks = workspace_.upload<NodeTask>(levels_ | std::views::join | std::ranges::to<std::vector>());
    for (const std::vector<NodeTask>& level : levels_) {
      const size_t columns = level.size() * size.columns;
      workspace_.device().launch(columns * size.digits,
                                 PsiKernel{ring.forward, size, shape.gadget.base_bits, shape.skipped_bits(), tasks});
      workspace_.device().launch(columns, NodeKernel{ring.modulus, ring.inverse, size, tasks});
      tasks += level.size();
    }
  }

 private:
  const Word* upload_slots() const {
    const auto expand = [&](size_t position, MutableBytes to) {
      key_.key.expand_slot(Workspace::view_as<Word>(to), used_.slot_at(position));
    };
    return static_cast<const Word*>(workspace_.upload(used_.size(), key_.slot_words() * sizeof(Word), expand));
  }

  const Word* upload_terminals() const {
    const size_t columns = key_.key.columns();
    Polys terminals(Diagram::kFirstNode * columns, kDegree);
    std::ranges::fill(terminals.from(0), 0);
    for (size_t j = 0; j < columns; ++j) key_.key.expand_reject(terminals[Diagram::kReject * columns + j], j);
    return workspace_.upload<Word>(terminals);
  }

  void add(const Diagram& diagram, Word* prepared) {
    // Both by reference. A terminal is below the first level.
    std::vector<const Word*> blocks = {terminals_, terminals_ + key_.block_words()};
    std::vector<size_t> levels_below = {0, 0};
    Word* root = prepared + key_.root_offset(diagram);
    for (size_t i = 0; i < diagram.nodes.size(); ++i) {
      const Diagram::Node& node = diagram.nodes[i];
      const size_t level = std::max(levels_below[node.if_clear], levels_below[node.if_set]);
      if (level == levels_.size()) levels_.emplace_back();
      Word* block = i + 1 == diagram.nodes.size() ? root : workspace_.rows(key_.key.columns());
      levels_[level].push_back({.if_clear = blocks[node.if_clear],
                                .if_set = blocks[node.if_set],
                                .slot = slots_ + used_.position_of(node.slot) * key_.slot_words(),
                                .psi = prepared + key_.psi_offset(i),
                                .block = block});
      blocks.push_back(block);
      levels_below.push_back(level + 1);
    }
    if (diagram.nodes.empty())
      workspace_.device().copy(root, blocks[Diagram::kAccept], key_.block_words() * sizeof(Word));
  }

  Workspace& workspace_;
  const DeviceKey& key_;
  UsedSlots used_;
  const Word* slots_ = nullptr;
  const Word* terminals_ = nullptr;
  std::vector<std::vector<NodeTask>> levels_;
};

}  // namespace

void prepare_batch(Workspace& workspace, const DeviceKey& key, std::span<const DiagramToPrepare> batch) {
  workspace.start_batch();
  Schedule(workspace, key, batch).launch();
  workspace.device().wait();
}

}  // namespace portcullis::gpu
