// The library on a simulated ATmega2560, against the host.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "lattice/rlwe/device_protocol.h"
#include "lattice/rlwe/envelope.h"
#include "lattice/rlwe/poly.h"
#include "tests/embedded/probe.h"
#include "tests/support/bliss_keys.h"

namespace portcullis {
namespace {

using Small = std::vector<int16_t>;

Bytes joined(std::initializer_list<ByteView> parts) {
  Bytes all;
  for (const ByteView part : parts) all.append_range(part);
  return all;
}

Small run(Probe& probe, char letter, Small poly, Small other = Small(512)) {
  const Bytes out = probe.call(letter, {Secret(), writable_bytes(std::span(poly)), writable_bytes(std::span(other))});
  std::ranges::copy(out, writable_bytes(std::span(poly)).begin());
  return poly;
}

testing::AssertionResult congruent_within(Small found, Small wanted, int bound) {
  const bool is_small = std::ranges::all_of(found, [&](int16_t value) { return std::abs(value) < bound; });
  rlwe_normalise(512, found.data());
  rlwe_normalise(512, wanted.data());
  return testing::AssertionResult(is_small && found == wanted);
}

// Every other round has only extreme values.
Small draw(std::mt19937& random, int round, int bound) {
  Small poly(512);
  for (int16_t& value : poly) {
    const int extreme = random() % (round + 1) == 0 ? -bound : bound;
    value = static_cast<int16_t>(round % 2 == 0 ? random() % (2 * bound + 1) - bound : extreme);
  }
  return poly;
}

TEST(Avr, ArithmeticEqualsTheHostsAndTakesOneTime) {
  Probe probe;
  std::mt19937 random(1);
  std::map<char, std::set<uint64_t>> times;
  for (int round = 0; round < 60; ++round) {
    for (const char letter : {'n', 'i', 'm'}) {
      Small wanted = draw(random, round, letter == 'm' ? 16000 : RLWE_Q - 1);
      const Small other = draw(random, round, 16000);
      const Small found = run(probe, letter, wanted, other);
      times[letter].insert(probe.cycles());
      if (letter == 'n') rlwe_ntt(512, wanted.data());
      if (letter == 'i') rlwe_inverse_ntt(512, wanted.data());
      if (letter == 'm') rlwe_multiply(512, wanted.data(), other.data());
      ASSERT_TRUE(congruent_within(found, wanted, letter == 'n' ? 16000 : RLWE_Q)) << letter << round;
    }
  }
  for (const auto& [letter, seen] : times) EXPECT_EQ(seen.size(), 1U) << letter;
}

TEST(Avr, NormalisesEveryWordInOneTime) {
  Probe probe;
  std::set<uint64_t> times;
  for (int first = INT16_MIN; first < INT16_MAX; first += 512) {
    Small words(512);
    std::ranges::iota(words, first);
    const Small found = run(probe, 'r', words);
    times.insert(probe.cycles());
    rlwe_normalise(512, words.data());
    ASSERT_EQ(found, words);
  }
  EXPECT_EQ(times.size(), 1U);
}

TEST(Avr, ShakeAndGcmEqualOpenSslAndTakeOneTimeForALength) {
  Probe probe;
  for (const size_t length : {0, 1, 15, 16, 17, 135, 136, 137, 256, 272}) {
    std::set<std::pair<uint64_t, uint64_t>> times;
    for (const uint64_t number : {1, 2, 3}) {
      const Secret key = Hash("key").add(number).secret();
      Bytes data(length);
      Bytes hash(300);
      Hash::shake256(data, key);
      Hash::shake256(hash, data);
      EXPECT_EQ(probe.call_sized('h', data), hash) << length;
      const uint64_t hashing = probe.cycles();
      EXPECT_EQ(ByteView(probe.call_sized('a', data, key)).string(), Aead(key).seal(0x8102030405060708, {}, data))
          << length;
      times.emplace(hashing, probe.cycles());
    }
    EXPECT_EQ(times.size(), 1U);
  }
}

TEST(Avr, TheKemGivesTheHostsBytes) {
  Probe probe;
  for (uint64_t i = 0; i < 8; ++i) {
    const KemVector host(i, i);
    EXPECT_EQ(probe.call('g', {host.key_seed}), joined({host.public_key, host.secret_key}));
    EXPECT_EQ(probe.call('e', {host.seed, host.public_key}), joined({host.capsule, host.shared_key}));
    EXPECT_EQ(probe.call('d', {Secret(), host.public_key, host.secret_key, host.capsule}), host.shared_key);
  }
}

// Only the expansion of the public `a` rejects, so the public key stays the same.
TEST(Avr, TheKemTakesOneTimeForAllSecretsAndForInvalidCapsules) {
  Probe probe;
  std::set<uint64_t> encapsulating;
  std::set<uint64_t> decapsulating;
  for (uint64_t i = 0; i < 12; ++i) {
    KemVector host(0, i);
    probe.call('e', {host.seed, host.public_key});
    encapsulating.insert(probe.cycles());
    if (i % 4 == 1) host.capsule[i * 97] ^= 1;
    if (i % 4 == 2) std::ranges::fill(host.capsule, i == 2 ? 0 : 0xff);
    if (i % 4 == 3) host.secret_key = KemVector(i).secret_key;
    EXPECT_EQ(probe.call('d', {Secret(), host.public_key, host.secret_key, host.capsule}),
              i % 4 == 0 ? host.shared_key : Bytes(32));
    decapsulating.insert(probe.cycles());
  }
  EXPECT_EQ(encapsulating.size(), 1U);
  EXPECT_EQ(decapsulating.size(), 1U);
}

TEST(Avr, BlissInteroperatesAndItsTimeVaries) {
  Probe probe;
  const BlissKeys keys;
  std::set<uint64_t> times;
  for (uint64_t i = 0; i < 4; ++i) {
    Digest digest = sha256(little_endian(i));
    const Bytes signature = probe.call('s', {Secret(), digest, keys.public_key, keys.secret_key});
    times.insert(probe.cycles());
    EXPECT_EQ(signature, keys.sign(digest));
    for (const uint8_t valid : {1, 0}) {
      EXPECT_EQ(probe.call('v', {Secret(), digest, keys.public_key, signature}), Bytes{valid});
      digest[0] ^= 1;
    }
  }
  EXPECT_GT(times.size(), 1U) << "control: the count of cycles shows a dependence on secrets";
}

TEST(Avr, ThePapersSchemeDecryptsNearlyEveryBit) {
  for (const size_t n : {256, 512}) {
    Probe probe("paper-" + std::to_string(n));
    size_t wrong = 0;
    for (uint64_t i = 0; i < 10; ++i) {
      Bytes message(n / 8);
      Hash::shake256(message, little_endian(i));
      probe.call('g');
      probe.call('e', {message});
      const Bytes found = probe.call('d');
      for (size_t j = 0; j < message.size(); ++j)
        wrong += std::popcount(static_cast<uint8_t>(found.at(j) ^ message[j]));
    }
    EXPECT_LE(wrong, 3U) << n;
  }
}

// The server's side is played here, so that a loss of power can be placed at every single write.
class Device : public testing::Test {
 protected:
  Bytes ask(uint8_t kind, ByteView payload = {}) { return probe.call_sized(kind, payload); }

  bool seed() {
    const Bytes answer = ask(kPclSeed, joined({Hash("manufacture").secret(), server.public_key()}));
    if (answer.size() > 1) public_key.assign(answer.begin() + 1, answer.end());
    return !answer.empty() && ask(kPclLock) == Bytes{kPclOk};
  }

  Bytes offer_for(const Bytes& hello, uint8_t fill = 7) const {
    const EnvelopeSender sender(public_key, kDeviceDegree);
    PclHandshake handshake{};
    pcl_derive_handshake(&handshake, server.shared_key(ByteView(hello).subspan(1 + PCL_ID_BYTES)).data(),
                         sender.shared_key().data());
    return joined({sender.capsule(), Aead(Secret(handshake.offer_key)).seal(0, {}, Bytes(PCL_PROVISION_BYTES, fill))});
  }

  static Bytes command(uint64_t position, uint8_t fill = 7) {
    return joined({little_endian(position), Aead(Secret(Bytes(32, fill))).seal(position, {}, std::string("x"))});
  }

  void provision() {
    ASSERT_TRUE(seed());
    ASSERT_EQ(ask(kPclOffer, offer_for(ask(kPclHello))).at(0), kPclOk);
  }

  Probe probe;
  EnvelopeReceiver server{Hash("server").secret(), kDeviceDegree};
  Bytes public_key;
};

TEST_F(Device, RefusesUntilItIsSeededAndIsSeededOnce) {
  for (const uint8_t blank : {0x00, 0xff}) {
    std::ranges::fill(probe.chip.eeprom(), blank);
    for (const uint8_t kind : std::array<uint8_t, 3>{kPclHello, kPclLock, 'R'})
      EXPECT_EQ(ask(kind), Bytes{kPclUnseeded});
  }
  for (const size_t write : {1, 500, 1020}) {
    std::ranges::fill(probe.chip.eeprom(), 0xff);
    probe.chip.lose_power_at_write(write);
    EXPECT_FALSE(seed());
    EXPECT_EQ(ask(kPclHello), Bytes{kPclUnseeded});
    EXPECT_EQ(ask(kPclLock), Bytes{kPclUnseeded});
  }
  EXPECT_TRUE(seed());
  EXPECT_EQ(ask('R'), Bytes{kPclUnprovisioned});
  EXPECT_EQ(ask(kPclSeed, Bytes(960)), Bytes{kPclAlreadySeeded});
}

TEST_F(Device, NothingRepeatsOverAHundredResetsWithATornWriteInEachPlace) {
  provision();
  std::set<Bytes> hellos;
  uint64_t last_position = 0;
  for (size_t round = 1; round <= 100; ++round) {
    probe.chip.reset();
    probe.chip.lose_power_at_write(round);
    Bytes hello = ask(kPclHello);
    probe.chip.lose_power_at_write(0);
    if (hello.empty()) hello = ask(kPclHello);
    ASSERT_EQ(hello.size(), 1 + PCL_HELLO_BYTES);
    ASSERT_TRUE(hellos.insert(hello).second);
    uint64_t position = 0;
    std::memcpy(&position, &ask('R').at(1 + PCL_ID_BYTES), sizeof position);
    ASSERT_GT(position, std::exchange(last_position, position));
  }
  EXPECT_GT(probe.chip.power_losses(), 65U);
  EXPECT_LT(std::ranges::max(probe.chip.eeprom_writes()), 20U);
}

TEST_F(Device, OneDecayedCellBringsBackNoSeedAndNoCommand) {
  provision();
  const Bytes before(probe.chip.eeprom().begin(), probe.chip.eeprom().end());
  probe.chip.reset();
  const Bytes hello = ask(kPclHello);
  ASSERT_EQ(ask(kPclCommand, command(PCL_COMMAND_BIT + 1)).at(0), kPclOk);
  const Bytes after(probe.chip.eeprom().begin(), probe.chip.eeprom().end());
  for (size_t address = 0; address < after.size(); address += 7) {
    if (before[address] == after[address]) continue;
    std::ranges::copy(after, probe.chip.eeprom().begin());
    probe.chip.eeprom()[address] ^= 4;
    probe.chip.reset();
    EXPECT_NE(ask(kPclHello), hello);
    EXPECT_EQ(ask(kPclCommand, command(PCL_COMMAND_BIT + 1)), Bytes{kPclReplayed});
  }
  std::ranges::copy(before, probe.chip.eeprom().begin());
  probe.chip.reset();
  EXPECT_EQ(ask(kPclHello), hello) << "control: without the ratchet's write, it repeats";
}

TEST_F(Device, AProvisioningThatIsCutLeavesTheOldStateOrTheNew) {
  provision();
  uint64_t position = PCL_COMMAND_BIT;
  std::set<bool> outcomes;
  for (size_t write = 1; write < 200; write += 13) {
    ASSERT_EQ(ask(kPclOffer, offer_for(ask(kPclHello))).at(0), kPclOk);
    const Bytes offer = offer_for(ask(kPclHello), 9);
    probe.chip.lose_power_at_write(write);
    ASSERT_TRUE(ask(kPclOffer, offer).empty());
    const bool has_old = ask(kPclCommand, command(++position, 7)).at(0) == kPclOk;
    const bool has_new = ask(kPclCommand, command(++position, 9)).at(0) == kPclOk;
    EXPECT_NE(has_old, has_new);
    outcomes.insert(has_new);
  }
  EXPECT_EQ(outcomes.size(), 2U);
}

TEST_F(Device, RefusesReplayedAndForgedOffersAndCommands) {
  ASSERT_TRUE(seed());
  const Bytes offer = offer_for(ask(kPclHello));
  ASSERT_EQ(ask(kPclOffer, offer).at(0), kPclOk);
  EXPECT_EQ(ask(kPclOffer, offer), Bytes{kPclReplayed});
  ask(kPclHello);
  EXPECT_EQ(ask(kPclOffer, offer), Bytes{kPclInvalid});
  for (const size_t at : {size_t{5}, offer.size() - 30}) {
    Bytes altered = offer_for(ask(kPclHello));
    altered[at] ^= 1;
    EXPECT_EQ(ask(kPclOffer, altered), Bytes{kPclInvalid});
  }

  EXPECT_EQ(ask(kPclCommand, command(PCL_COMMAND_BIT + 5)), (Bytes{kPclOk, 'x'}));
  probe.chip.reset();
  for (const uint64_t spent : {4, 5})
    EXPECT_EQ(ask(kPclCommand, command(PCL_COMMAND_BIT + spent)), Bytes{kPclReplayed});
  EXPECT_EQ(ask(kPclCommand, command(PCL_COMMAND_BIT + 6, 8)), Bytes{kPclInvalid});
  EXPECT_EQ(ask(kPclCommand, ByteView(ask('R')).subspan(1 + PCL_ID_BYTES)), Bytes{kPclInvalid}) << "its own reading";
  EXPECT_EQ(ask(kPclCommand, Bytes(3)), Bytes{kPclInvalid});
}

}  // namespace
}  // namespace portcullis
