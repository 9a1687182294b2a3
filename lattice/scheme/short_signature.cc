#include "lattice/scheme/short_signature.h"

#include <algorithm>

#include "lattice/base/taint.h"
#include "lattice/ring/packing.h"

namespace portcullis {
namespace {

// Each value is folded to 0, -1, 1, -2, ... = 0, 1, 2, 3, ... The low bits of all values come first, as fixed fields.
// Then come the high parts, each as that many zeros and a one, with zeros to the end of the last byte.
struct Layout {
  Layout(const Params& params, size_t count)
      : n(params.n),
        wide(low_bits(params.wide())),
        narrow(low_bits(params.narrow())),
        low_bytes(packed_size(n, wide) + packed_size(count - n, narrow)) {}

  static FieldFormat low_bits(double width) {
    return {static_cast<int>(std::bit_width(static_cast<uint64_t>(1.5 * width))) - 1};
  }

  size_t n;
  FieldFormat wide;
  FieldFormat narrow;
  size_t low_bytes;
};

// Returns how many bits the high parts take.
size_t fold(Poly folded, ConstPoly values, int low_bits) {
  size_t code_bits = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<uint64_t>(values[i]);
    const uint64_t code = value << 1 ^ -(value >> 63);
    folded[i] = static_cast<Word>(code);
    code_bits += (code >> low_bits) + 1;
  }
  return code_bits;
}

// Marks where the high part of each value ends, and returns the place after the last.
uint8_t* mark_ends(uint8_t* mark, ConstPoly folded, int low_bits) {
#pragma GCC unroll 4
  for (const Word code : folded) {
    mark += (static_cast<uint64_t>(code) >> low_bits) + 1;
    mark[-1] = 1;
  }
  return mark;
}

// Returns a negative number if any value is outside (-q/2, q/2).
Word unfold(Poly low_parts, const uint32_t* high_parts, int low_bits, Word q) {
  Word room = 0;
  for (size_t i = 0; i < low_parts.size(); ++i) {
    const uint64_t code = static_cast<uint64_t>(low_parts[i]) | uint64_t{high_parts[i]} << low_bits;
    room |= q - 1 - static_cast<Word>(code);
    low_parts[i] = static_cast<Word>(code >> 1 ^ -(code & 1));
  }
  return room;
}

}  // namespace

void append_rice_code(Bytes& out, const Params& params, ConstPoly x) {
  const Layout layout(params, x.size());
  Polys storage(1, x.size());
  const Poly wide = storage[0].first(layout.n);
  const Poly narrow = storage[0].subspan(layout.n);
  const size_t high_bits =
      fold(wide, x.first(layout.n), layout.wide.bits) + fold(narrow, x.subspan(layout.n), layout.narrow.bits);

  // A byte for each bit at first: setting bits one by one would make each value wait for the last.
  Bytes marks((high_bits + 7) / 8 * 8);
  mark_ends(mark_ends(marks.data(), wide, layout.wide.bits), narrow, layout.narrow.bits);
  const size_t start = out.size();
  out.resize(start + layout.low_bytes + marks.size() / 8);
  const uint8_t* mark = marks.data();
  for (uint8_t& byte : pack(pack(std::span(out).subspan(start), wide, layout.wide), narrow, layout.narrow)) {
    uint64_t eight = 0;
    std::memcpy(&eight, std::exchange(mark, mark + 8), sizeof eight);
    byte = static_cast<uint8_t>(eight * 0x0102040810204080 >> 56);  // gathers the low bit of each
  }
}

bool read_rice_code(Poly x, const Params& params, ByteView encoded) {
  const Layout layout(params, x.size());
  // A vector within the norm bounds needs under four bits a value here.
  if (encoded.size() <= layout.low_bytes || encoded.size() > layout.low_bytes + x.size()) {
    return false;
  }
  const ByteView high = unpack(x.subspan(layout.n), unpack(x.first(layout.n), encoded, layout.wide), layout.narrow);
  std::vector<uint32_t> high_parts(x.size() + 64);
  size_t count = 0;
  uint32_t position = 0;
  for (uint32_t byte = 0; byte < high.size() && count <= x.size(); byte += 8) {
    uint64_t word = 0;
    std::memcpy(&word, &high[byte], std::min(sizeof word, high.size() - byte));
    for (; word != 0; word &= word - 1) {
      const uint32_t one = 8 * byte + std::countr_zero(word);
      high_parts[count++] = one - position;
      position = one + 1;
    }
  }
  return count == x.size() && (position + 7) / 8 == high.size() &&
         (unfold(x.first(layout.n), high_parts.data(), layout.wide.bits, params.q) |
          unfold(x.subspan(layout.n), &high_parts[layout.n], layout.narrow.bits, params.q)) >= 0;
}

void append_short_signature(Bytes& out, const PublicKey& key, const Issuer& issuer, ConstPoly row, ConstPoly tag,
                            ConstPoly target) {
  issuer.sample_until(key.params(), tag, target, [&](Poly x) {
    SecretPolys copy(1, x.size());
    std::ranges::copy(x, copy[0].begin());
    if (!key.is_short_preimage(row, copy, target)) return false;
    declassify(x);
    append_rice_code(out, key.params(), x);
    return true;
  });
}

bool verify_short_signature(ByteView encoded, const PublicKey& key, ConstPoly row, ConstPoly target) {
  Polys x(1, row.size());
  return read_rice_code(x, key.params(), encoded) && key.is_short_preimage(row, x, target);
}

}  // namespace portcullis
