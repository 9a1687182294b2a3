#pragma once

#include "client/sdk/public_file.h"

namespace portcullis {

// The SHA-256 of a stream, in constant memory. It is all that the server sees of a message.
Digest digest_of(Source& in);

// What the authority signs: the digest, with who asked and when.
Digest signed_statement(const std::string& signer, int64_t signed_at, ByteView digest);

// Throws kDamaged unless the signature is valid for the digest and, if a signer is given, was made for that principal.
void verify(const PublicParameters& parameters, const v1::Signature& signature, const Digest& digest,
            const std::optional<std::string>& signer = std::nullopt);

v1::Signature read_signature(Source& in);
void write_signature(Sink& out, const v1::Signature& signature);

}  // namespace portcullis
