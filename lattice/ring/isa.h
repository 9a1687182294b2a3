#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace portcullis {

// The instruction sets that the kernels are compiled for.
enum class Isa : uint8_t { kPortable, kAvx2, kAvx512 };

std::string_view name_of(Isa isa);

// Those that this processor runs, slowest first.
std::vector<Isa> supported_isas();

// The one that PORTCULLIS_ISA names, else the fastest. Throws kInvalid if the processor lacks the named one.
Isa active_isa();

// Each compilation of a kernel file defines this for its own instruction set.
template <class Table, Isa kIsa>
const Table& compiled_kernels();

template <class Table>
const Table& active_kernels() {
  static const Table& table = []() -> const Table& {
    [[maybe_unused]] const Isa isa = active_isa();
#ifdef __x86_64__
    if (isa == Isa::kAvx512) return compiled_kernels<Table, Isa::kAvx512>();
    if (isa == Isa::kAvx2) return compiled_kernels<Table, Isa::kAvx2>();
#endif
    return compiled_kernels<Table, Isa::kPortable>();
  }();
  return table;
}

}  // namespace portcullis
