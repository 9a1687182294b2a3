// A preimage as a signature, in a Rice code that gives each vector exactly one encoding.
#pragma once

#include "lattice/scheme/master_key.h"

namespace portcullis {

// Samples a preimage, verifies it, and appends its encoding. The tag is as in Trapdoor::preimage.
void append_short_signature(Bytes& out, const PublicKey& key, const Issuer& issuer, ConstPoly row, ConstPoly tag,
                            ConstPoly target);

bool verify_short_signature(ByteView encoded, const PublicKey& key, ConstPoly row, ConstPoly target);

// `x` is one wide element, then narrow ones. Decoding refuses all that encoding cannot produce from values in
// (-q/2, q/2). Neither is constant-time: a signature is public.
void append_rice_code(Bytes& out, const Params& params, ConstPoly x);
bool read_rice_code(Poly x, const Params& params, ByteView encoded);

}  // namespace portcullis
