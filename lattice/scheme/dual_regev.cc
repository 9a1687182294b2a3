#include "lattice/scheme/dual_regev.h"

#include <algorithm>

#include "lattice/base/error.h"

namespace portcullis {
namespace {

// Keys have fixed-width fields: an entropy code would save a tenth, and leak through its timing and length.
FieldFormat key_fields(double width) {
  return signed_fields(1 + static_cast<int>(std::bit_width(static_cast<uint64_t>(7.5 * width))));
}

}  // namespace

DualRegev::DualRegev(const PublicKey& key)
    : key_(key),
      params_(key.params()),
      ring_(key.ring()),
      noise_(params_.noise),
      head_noise_(params_.head_noise),
      a_format_{params_.bits()},
      head_format_(rounded_fields(params_.bits(), params_.head_dropped_bits)),
      payload_format_(rounded_fields(params_.bits(), params_.bits() - kPayloadBits)),
      wide_format_(key_fields(params_.wide())),
      narrow_format_(key_fields(params_.narrow())) {}

size_t DualRegev::head_size() const {
  return packed_size(params_.n, a_format_) + packed_size(params_.gadget.digits * params_.n, head_format_) +
         packed_size(kSeedBits, payload_format_);
}

SecretPolys DualRegev::encrypt_head(MutableBytes head, ConstPoly row, ConstPoly target, const Secret& seed,
                                    const Secret& coins) const {
  const size_t n = params_.n;
  Stream stream(coins);
  SecretPolys s(1, n);
  noise_.sample(s, stream);
  ring_.ntt(s, s);

  // The `a` part loses no bits, so it can stay in NTT form, which spares the receiver a transform.
  SecretPolys work(2, n);
  noise_.sample(work[0], stream);
  ring_.ntt(work[0], work[0]);
  ring_.add_dot(work[0], row.first(n), s);
  head = pack(head, work[0], a_format_);

  head = encrypt_block(head, row.subspan(n, params_.gadget.digits * n), s, head_noise_, head_format_, stream);

  const Poly payload = work[0].first(kSeedBits);
  const Poly message = work[1].first(kSeedBits);
  ring_.dot(work[0], target, s);
  ring_.inverse_ntt(work[0], work[0]);
  noise_.sample(message, stream);
  for (size_t i = 0; i < kSeedBits; ++i) message[i] += params_.q / 2 * (seed[i / 8] >> i % 8 & 1);
  ring_.add(payload, payload, message);
  pack(head, payload, payload_format_);
  return s;
}

MutableBytes DualRegev::encrypt_block(MutableBytes out, ConstPoly block, ConstPoly s, const NoiseSampler& noise,
                                      FieldFormat format, Stream& coins) const {
  SecretPolys work(2, params_.n);
  for (size_t i = 0; i < block.size(); i += params_.n) {
    ring_.dot(work[0], block.subspan(i, params_.n), s);
    ring_.inverse_ntt(work[0], work[0]);
    noise.sample(work[1], coins);
    ring_.add(work[0], work[0], work[1]);
    out = pack(out, work[0], format);
  }
  return out;
}

void DualRegev::add_head_mask(Poly mask, ByteView head, ConstPoly key) const {
  Polys parts(1 + params_.gadget.digits, params_.n);
  unpack(parts.from(1), unpack(parts[0], head, a_format_), head_format_);
  ring_.ntt(parts.from(1), parts.from(1));
  ring_.add_dot(mask, parts, key);
}

Secret DualRegev::decode(ByteView head, Poly mask) const {
  Polys payload(1, kSeedBits);
  unpack(payload, head.first(head_size()).last(packed_size(kSeedBits, payload_format_)), payload_format_);
  ring_.inverse_ntt(mask, mask);
  const Poly rest = mask.first(kSeedBits);
  ring_.subtract(rest, rest, payload);
  const Word quarter = params_.q / 4;
  Secret seed;
  for (size_t i = 0; i < kSeedBits; ++i) {
    const uint64_t in_middle = static_cast<uint64_t>((quarter - rest[i]) & (rest[i] - 3 * quarter)) >> 63;
    seed[i / 8] |= static_cast<uint8_t>(in_middle << i % 8);
  }
  return seed;
}

size_t DualRegev::key_size(size_t elements) const {
  return packed_size(params_.n, wide_format_) + packed_size((elements - 1) * params_.n, narrow_format_);
}

SecretBytes DualRegev::extract(const Issuer& issuer, ConstPoly row, ConstPoly tag, ConstPoly target) const {
  SecretBytes encoded(key_size(row.size() / params_.n));
  issuer.sample_until(key_, row, tag, target, [&](Poly x) {
    pack(pack(encoded, x.first(params_.n), wide_format_), x.subspan(params_.n), narrow_format_);
    // Reading it back also catches the rare coefficient that overflows its field.
    return decode_key(x, encoded, row, target);
  });
  return encoded;
}

bool DualRegev::decode_key(Poly x, ByteView encoded, ConstPoly row, ConstPoly target) const {
  if (encoded.size() != key_size(x.size() / params_.n)) return false;
  unpack(x.subspan(params_.n), unpack(x.first(params_.n), encoded, wide_format_), narrow_format_);
  return key_.is_short_preimage(row, x, target);
}

SecretPolys DualRegev::load_key(ByteView encoded, ConstPoly row, ConstPoly target) const {
  SecretPolys x(row.size() / params_.n, params_.n);
  if (!decode_key(x, encoded, row, target)) {
    throw Error(Fault::kDamaged, "the key is damaged: it does not fit its own label and public parameters");
  }
  return x;
}

}  // namespace portcullis
