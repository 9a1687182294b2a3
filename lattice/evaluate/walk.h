#pragma once

#include <functional>

#include "lattice/evaluate/slot_key.h"

namespace portcullis {

// Sees some columns of one node's Psi in NTT form, each of them digit by digit. Other threads have the other columns.
using PsiVisitor = std::function<void(size_t node, size_t first_column, ConstPoly psi)>;

// Public-key evaluation on the CPU, keeping only the blocks that later nodes need. Returns B_root in NTT form.
// Unless `all_psi` is empty it receives every Psi: by node, then column, then digit.
Polys walk_diagram(const SlotKey& key, const Diagram& diagram, const PsiVisitor& visit, Poly all_psi = {});

}  // namespace portcullis
