// The text that labels capsules and keys. Parsing it gives the same policy or attributes back.
#pragma once

#include "lattice/policy/policy.h"

namespace portcullis {

std::string canonical_text(const Schema& schema, const Policy& policy);
std::string canonical_text(const Schema& schema, const Attributes& attributes);

}  // namespace portcullis
