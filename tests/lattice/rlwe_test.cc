#include "lattice/rlwe/rlwe.h"

#include <gtest/gtest.h>

#include "lattice/rlwe/envelope.h"
#include "lattice/rlwe/poly.h"
#include "tests/support/expect.h"
#include "tests/support/local_authority.h"
#include "tests/support/reference.h"

namespace portcullis {
namespace {

using Small = std::vector<int16_t>;

class Rlwe : public testing::TestWithParam<size_t> {
 protected:
  void exchange(uint64_t number) {
    rlwe_generate(n, public_key.data(), secret_key.data(), Hash("key").add(number).secret().data());
    ASSERT_EQ(rlwe_load(&key, n, public_key.data()), 1);
    rlwe_encapsulate(capsule.data(), sent.data(), &key, Hash("seed").add(number).secret().data());
  }

  bool decapsulate() { return rlwe_decapsulate(received.data(), capsule.data(), &key, secret_key.data()) != 0; }

  RlwePublicKey key{};
  const size_t n = GetParam();
  Bytes public_key = Bytes(RLWE_PUBLIC_BYTES(n));
  Bytes secret_key = Bytes(RLWE_SECRET_BYTES(n));
  Bytes capsule = Bytes(RLWE_CAPSULE_BYTES(n));
  Secret sent;
  Secret received;
};

INSTANTIATE_TEST_SUITE_P(Degrees, Rlwe, testing::Values(512, 1024));

TEST_P(Rlwe, ProductsMatchSchoolbook) {
  Stream stream = seeded_stream(n);
  const Values b = uniform_values(n, RLWE_Q, stream);
  for (const Values& a : {uniform_values(n, RLWE_Q, stream), Values(n, RLWE_Q - 1), Values(n, 1 - RLWE_Q)}) {
    Small x(a.begin(), a.end());
    Small y(b.begin(), b.end());
    rlwe_ntt(n, x.data());
    rlwe_ntt(n, y.data());
    rlwe_multiply(n, x.data(), y.data());
    rlwe_inverse_ntt(n, x.data());
    rlwe_normalise(n, x.data());
    EXPECT_EQ(Values(x.begin(), x.end()), schoolbook_product(a, b, RLWE_Q));
  }
}

TEST(RlwePoly, NormalisesEveryWord) {
  for (int value = INT16_MIN; value <= INT16_MAX; ++value) {
    auto word = static_cast<int16_t>(value);
    rlwe_normalise(1, &word);
    ASSERT_EQ(word, modulo(value, RLWE_Q));
  }
}

TEST_P(Rlwe, SamplersHaveTheirDistributions) {
  Values noise;
  Values uniform;
  for (uint8_t lane = 0; lane < 200; ++lane) {
    Small poly(n);
    rlwe_add_noise(n, poly.data(), Secret().data(), lane);
    noise.append_range(poly);
    rlwe_sample_uniform(n, poly.data(), Hash("a").add(lane).secret().data());
    uniform.append_range(poly);
  }
  EXPECT_NEAR(root_mean_square(noise), 2, 0.02);
  const auto count = static_cast<double>(uniform.size());
  for (Word eighth = 0; eighth < 8; ++eighth) {
    const auto seen = std::ranges::count_if(uniform, [&](Word x) { return x * 8 / RLWE_Q == eighth; });
    EXPECT_NEAR(static_cast<double>(seen), count / 8, 5 * std::sqrt(count / 8));
  }
}

TEST_P(Rlwe, AgreesEveryTime) {
  for (uint64_t i = 0; i < 2000; ++i) {
    exchange(i);
    ASSERT_TRUE(decapsulate());
    ASSERT_EQ(received, sent);
  }
}

// Both parts of a capsule, less what the key explains, should leave e * s' - e' * s and the rounding to three bits.
TEST_P(Rlwe, NoiseMatchesTheFormula) {
  Values noise;
  for (uint64_t i = 0; i < 200; ++i) {
    exchange(i);
    Small mask(n);
    Small other(n);
    rlwe_unpack(n, mask.data(), capsule.data(), 14);
    rlwe_unpack(n, other.data(), secret_key.data(), 14);
    rlwe_multiply(n, mask.data(), other.data());
    rlwe_inverse_ntt(n, mask.data());
    rlwe_unpack(n, other.data(), &capsule[RLWE_POLY_BYTES(n)], 3);
    for (size_t j = 0; j < n; ++j) noise.push_back(centred(2 * (other[j] * RLWE_Q / 8 - mask[j]), RLWE_Q) / 2);
  }
  const double expected = std::sqrt(2 * 16 * static_cast<double>(n) + 4 + std::pow(RLWE_Q / 8.0, 2) / 12);
  EXPECT_NEAR(root_mean_square(noise) / expected, 1, 0.005);
}

TEST_P(Rlwe, EveryAlteredCapsuleIsRefused) {
  exchange(0);
  for (size_t bit = 0; bit < 8 * capsule.size(); bit += 5) {
    capsule[bit / 8] ^= 1 << bit % 8;
    ASSERT_FALSE(decapsulate()) << bit;
    ASSERT_EQ(received, Secret());
    capsule[bit / 8] ^= 1 << bit % 8;
  }
}

TEST_P(Rlwe, GivesKnownBytes) {
  exchange(0);
  EXPECT_EQ(capsule.size(), n == 512 ? 1088U : 2176U);
  EXPECT_EQ(hex(Sha256().update(public_key).update(capsule).update(sent).digest()),
            n == 512 ? "f4a48eaeddeffa975692df650fee042ed6c5e13e01ef2a74d829dca304b48f38"
                     : "8932c510e6798d317d11838ddcdd0c9de44325ab1113e308149eed23655dfd27");
}

TEST(Envelope, OpensOnlyForItsReceiverPositionAndContext) {
  const std::string secret = "a decryption key";
  const std::string context = "ops";
  const EnvelopeReceiver receiver;
  const EnvelopeSender sender(receiver.public_key());
  const std::string sealed = sender.seal(3, context, secret);
  Aead opener = receiver.accept(sender.capsule());
  EXPECT_EQ(opener.open(3, context, sealed), SecretBytes(secret.begin(), secret.end()));
  EXPECT_FALSE(opener.open(4, context, sealed));
  EXPECT_FALSE(opener.open(3, secret, sealed));
  EXPECT_TRUE(fails(Fault::kDamaged, "not sealed for", [&] { EnvelopeReceiver().accept(sender.capsule()); }));
  EXPECT_TRUE(fails(Fault::kInvalid, "reply_key", [] { EnvelopeSender(Bytes(RLWE_PUBLIC_BYTES(1024), 0xff)); }));
}

}  // namespace
}  // namespace portcullis
