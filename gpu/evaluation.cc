#include "gpu/evaluation.h"

#include <algorithm>

#include "gpu/used_slots.h"

namespace portcullis::gpu {
namespace {

// The capsule's slots cross the bus packed. Returns where they will be in NTT form.
const Word* upload_slots(Workspace& workspace, const DeviceKey& key, ByteView bit_slots, const UsedSlots& used) {
  const size_t rows = used.size() * key.key.bit_columns();
  if (rows == 0) return nullptr;
  const size_t slot_size = key.key.bit_slot_size();
  const void* packed = workspace.upload(used.size(), slot_size, [&](size_t position, MutableBytes to) {
    std::ranges::copy(bit_slots.subspan(used.slot_at(position) * slot_size, slot_size), to.begin());
  });
  Word* slots = workspace.rows(rows);
  workspace.device().launch(
      rows, SlotKernel{key.ring.forward, key.key.params().block_format(), static_cast<const uint64_t*>(packed), slots});
  return slots;
}

}  // namespace

void evaluate_batch(Workspace& workspace, const DeviceKey& key, std::span<const Evaluator::Job> jobs,
                    std::span<const Word* const> prepared, std::span<Polys> results) {
  workspace.start_batch();
  UsedSlots used;
  for (const Evaluator::Job& job : jobs) {
    for (const uint16_t node : job.path) used.add(job.diagram->nodes[node].slot);
  }
  const Word* slots = upload_slots(workspace, key, jobs[0].bit_slots, used);

  std::vector<ProductKernel::Term> terms;
  std::vector<int> first_terms = {0};
  for (size_t i = 0; i < jobs.size(); ++i) {
    for (const uint16_t node : jobs[i].path) {
      const size_t position = used.position_of(jobs[i].diagram->nodes[node].slot);
      terms.push_back({.slot = slots + position * key.slot_words(), .psi = prepared[i] + key.psi_offset(node)});
    }
    first_terms.push_back(static_cast<int>(terms.size()));
  }

  const size_t rows = jobs.size() * key.key.columns();
  Word* sums = workspace.rows(rows);
  workspace.device().launch(
      rows * ProductKernel::kBlocksPerRow,
      ProductKernel{key.ring.modulus, key.dimensions(), workspace.upload<ProductKernel::Term>(terms),
                    workspace.upload<int>(first_terms), sums});
  workspace.download(results, sums);
}

}  // namespace portcullis::gpu
