#include "client/sdk/chunks.h"

#include "lattice/base/aead.h"
#include "lattice/base/error.h"

namespace portcullis {
namespace {

constexpr size_t kSealedChunkBytes = kChunkBytes + Aead::kTagBytes;

uint64_t nonce(uint64_t index, bool last) { return 2 * index + (last ? 1 : 0); }

size_t without_tag(size_t sealed_size) {
  if (sealed_size < Aead::kTagBytes) throw Error(Fault::kDamaged, "the file is truncated");
  return sealed_size - Aead::kTagBytes;
}

}  // namespace

void seal_chunks(const Secret& key, Source& in, Sink& out) {
  Aead aead(key);
  Bytes buffer(kSealedChunkBytes);
  for (uint64_t index = 0;; ++index) {
    const ByteView plain = in.read(kChunkBytes);
    const bool last = plain.size() < kChunkBytes;
    const MutableBytes sealed = std::span(buffer).first(plain.size() + Aead::kTagBytes);
    aead.seal(nonce(index, last), {}, plain, sealed);
    out.write(sealed);
    if (last) return;
  }
}

void open_chunks(const Secret& key, Source& in, Sink& out) {
  Aead aead(key);
  SecretBytes buffer(kChunkBytes);
  for (uint64_t index = 0;; ++index) {
    const ByteView sealed = in.read(kSealedChunkBytes);
    const bool last = sealed.size() < kSealedChunkBytes;
    const MutableBytes plain = std::span(buffer).first(without_tag(sealed.size()));
    if (!aead.open(nonce(index, last), {}, sealed, plain)) {
      throw Error(Fault::kDamaged, std::string("the file was ") + (last ? "truncated or altered" : "altered") +
                                       ": chunk " + std::to_string(index + 1) + " fails authentication");
    }
    out.write(plain);
    if (last) return;
  }
}

uint64_t plaintext_size(uint64_t sealed_size) {
  return sealed_size / kSealedChunkBytes * kChunkBytes + without_tag(sealed_size % kSealedChunkBytes);
}

}  // namespace portcullis
