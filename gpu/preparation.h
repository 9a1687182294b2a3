#pragma once

#include "gpu/device_key.h"
#include "gpu/workspace.h"

namespace portcullis::gpu {

struct DiagramToPrepare {
  const Diagram* diagram;
  Word* prepared;  // on the device
};

// Public-key evaluation of one batch, of up to Workspace::kMostNodesToPrepare nodes. It returns when that is done.
void prepare_batch(Workspace& workspace, const DeviceKey& key, std::span<const DiagramToPrepare> batch);

}  // namespace portcullis::gpu
