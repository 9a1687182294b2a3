#pragma once

#include "server/authority/rotation.h"
#include "server/authority/storage/store.h"

namespace portcullis {

// Makes a database that has lost its recent past safe to serve from. Whatever was revoked, issued or cancelled in that
// time is unknown. So every principal is held until an admin confirms it, every authority rotates, and no version is
// destroyed. The log begins an epoch after `seen_epoch`. Returns the versions whose destruction was cancelled.
std::vector<store::VersionId> hold_everything(const Rotator& rotator, int64_t seen_epoch = 0);

}  // namespace portcullis
