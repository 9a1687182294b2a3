#include "client/sdk/signature.h"

#include "client/sdk/frame.h"
#include "lattice/base/error.h"
#include "lattice/policy/identity.h"
#include "lattice/policy/text.h"

namespace portcullis {

Digest digest_of(Source& in) {
  constexpr size_t kPiece = size_t{128} << 10;
  Sha256 hash;
  for (;;) {
    const ByteView piece = in.read(kPiece);
    hash.update(piece);
    if (piece.size() < kPiece) return hash.digest();
  }
}

Digest signed_statement(const std::string& signer, int64_t signed_at, ByteView digest) {
  return Hash("portcullis statement").add(signer).add(static_cast<uint64_t>(signed_at)).add(digest).digest();
}

void verify(const PublicParameters& parameters, const v1::Signature& signature, const Digest& digest,
            const std::optional<std::string>& signer) {
  const Signing& signing = parameters.signing();
  if (!names_version(signature, parameters.key())) {
    throw Error(Fault::kDamaged, "bad signature: {}",
                describe_mismatch(signature.authority(), signature.version(), parameters.key(), "the public key"));
  }
  if (!signing.verify(signed_statement(signature.signer(), signature.signed_at(), digest), signature.signature())) {
    throw Error(Fault::kDamaged, "bad signature: the file or the signature is not what was signed");
  }
  if (signer && canonical_identity(*signer) != signature.signer()) {
    throw Error(Fault::kDamaged, "wrong signer: the signature is by {}, not {}", in_quotes(signature.signer()),
                in_quotes(*signer));
  }
}

v1::Signature read_signature(Source& in) { return read_whole<v1::Signature>(in, FileKind::kSignature); }

void write_signature(Sink& out, const v1::Signature& signature) { write_frame(out, FileKind::kSignature, signature); }

}  // namespace portcullis
