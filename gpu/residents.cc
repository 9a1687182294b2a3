#include "gpu/residents.h"

#include <algorithm>
#include <set>

#include "lattice/base/error.h"
#include "lattice/base/parallel.h"

namespace portcullis::gpu {
namespace {

constexpr size_t kRowBytes = kDegree * sizeof(Word);
constexpr size_t kMostNodesPerLaunch = 4096;

size_t psi_rows(const SlotKey& key, const Diagram& diagram) {
  return diagram.nodes.size() * key.columns() * key.bit_columns();
}

Polys expand_terminals(const SlotKey& key) {
  Polys terminals(Diagram::kFirstNode * key.columns(), kDegree);
  std::ranges::fill(terminals.from(0), 0);
  for (size_t j = 0; j < key.columns(); ++j) key.expand_reject(terminals[Diagram::kReject * key.columns() + j], j);
  return terminals;
}

// Expands the slots that the nodes read, and renumbers them to match.
Polys expand_slots(const SlotKey& key, std::vector<Diagram::Node>& nodes) {
  std::set<uint16_t> distinct;
  for (const Diagram::Node& node : nodes) distinct.insert(node.slot);
  const std::vector<uint16_t> used(distinct.begin(), distinct.end());
  for (Diagram::Node& node : nodes)
    node.slot = static_cast<uint16_t>(std::ranges::lower_bound(used, node.slot) - used.begin());
  Polys slots(used.size() * key.bit_columns(), kDegree);
  in_parallel(used.size(), 16, [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) key.expand_slot(slots.rows(i * key.bit_columns(), key.bit_columns()), used[i]);
  });
  return slots;
}

}  // namespace

template <class T>
Memory Residents::upload(std::span<const T> values) {
  if (values.empty()) return nullptr;
  Memory memory = device_.allocate(values.size_bytes());
  device_.copy(0, memory.get(), values.data(), values.size_bytes());
  device_.wait(0);
  return memory;
}

const RingView& Residents::view_of(const Ring& ring) {
  if (const auto known = rings_.find(&ring); known != rings_.end()) return known->second.view;
  RingView view = {ring.modulus(), ring.forward_plan(), ring.inverse_plan()};
  std::vector<Word> twiddles(view.forward.twiddles, view.forward.twiddles + 2 * kDegree);
  twiddles.insert(twiddles.end(), view.inverse.twiddles, view.inverse.twiddles + 2 * kDegree);
  const Memory memory = upload<Word>(twiddles);
  view.forward.twiddles = as<Word>(memory);
  view.inverse.twiddles = as<Word>(memory) + 2 * kDegree;
  return rings_.emplace(&ring, DeviceRing{memory, view}).first->second.view;
}

Residents::Held Residents::hold(const SlotKey& key, std::span<const Diagram* const> diagrams) {
  if (key.ring().n() != kDegree || key.columns() > kMostColumns)
    throw Error(Fault::kInvalid, "the GPU has no kernels for this set");
  Held held;
  Missing missing;
  size_t missing_nodes = 0;
  for (const Diagram* diagram : diagrams) {
    const size_t bytes = (psi_rows(key, *diagram) + key.columns()) * kRowBytes;
    auto prepared = cache_.get(key.name_of(*diagram), bytes, [&] { return Prepared{device_.allocate(bytes)}; });
    if (!prepared) break;
    if (!prepared->is_ready && std::ranges::find(held, prepared) == held.end()) {
      if (missing_nodes + diagram->nodes.size() > kMostNodesPerLaunch) {
        prepare(key, std::exchange(missing, {}));
        missing_nodes = 0;
      }
      missing.emplace_back(diagram, prepared.get());
      missing_nodes += diagram->nodes.size();
    }
    held.push_back(std::move(prepared));
  }
  prepare(key, missing);
  return held;
}

void Residents::prepare(const SlotKey& key, const Missing& missing) {
  if (missing.empty()) return;
  std::vector<Diagram::Node> nodes;
  for (const auto& [diagram, prepared] : missing)
    nodes.insert(nodes.end(), diagram->nodes.begin(), diagram->nodes.end());
  const Memory slots = upload<Word>(expand_slots(key, nodes));
  const Memory terminals = upload<Word>(expand_terminals(key));
  const Memory all_nodes = upload<Diagram::Node>(nodes);
  const Memory blocks = device_.allocate((nodes.size() + 1) * key.columns() * kRowBytes);

  std::vector<PrepareKernel::Task> tasks;
  size_t first = 0;
  for (const auto& [diagram, prepared] : missing) {
    tasks.push_back({as<Diagram::Node>(all_nodes) + first, static_cast<int>(diagram->nodes.size()),
                     as<Word>(blocks) + first * key.columns() * kDegree, as<Word>(prepared->psi)});
    first += diagram->nodes.size();
  }
  const Memory all_tasks = upload<PrepareKernel::Task>(tasks);
  const BlockParams& shape = key.params().blocks;
  device_.launch(0, tasks.size() * key.columns(),
                 PrepareKernel{view_of(key.ring()), static_cast<int>(key.columns()),
                               static_cast<int>(key.bit_columns()), shape.gadget.base_bits, shape.skipped_bits(),
                               as<PrepareKernel::Task>(all_tasks), as<Word>(slots), as<Word>(terminals)});
  device_.wait(0);
  for (const auto& [diagram, prepared] : missing) prepared->is_ready = true;
}

Polys Residents::root_of(const SlotKey& key, const Diagram& diagram, const Prepared& prepared) {
  Polys root(key.columns(), kDegree);
  device_.copy(0, root[0].data(), as<Word>(prepared.psi) + psi_rows(key, diagram) * kDegree, root.from(0).size_bytes());
  device_.wait(0);
  key.ring().ntt(root, root);
  return root;
}

}  // namespace portcullis::gpu
