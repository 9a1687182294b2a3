// Bert et al.'s identity-based encryption: the identity is the tag and the target is fixed, so that an identity may be
// given any number of different keys.
#include "lattice/policy/identity.h"
#include "lattice/scheme/dual_regev.h"
#include "lattice/scheme/scheme.h"

namespace portcullis {
namespace {

constexpr Params kIbe = {.name = "ibe",
                         .n = 2048,
                         .q = 68719464449,
                         .gadget = {.digits = 3, .base_bits = 12},
                         .noise = {.table_variance_percent = 625, .levels = 1},
                         .head_noise = {.table_variance_percent = 6050, .radix = 7, .levels = 3},
                         .head_dropped_bits = 12};

class IdentityKey final : public DecryptionKey {
 public:
  IdentityKey(const DualRegev& regev, SecretPolys x) : regev_(regev), x_(std::move(x)) {}

  Secret decrypt(std::string_view /*label*/, ByteView capsule) const override {
    SecretPolys mask(1, x_[0].size());
    regev_.add_head_mask(mask, capsule, x_);
    return regev_.decode(capsule, mask);
  }

 private:
  const DualRegev& regev_;
  SecretPolys x_;
};

class Ibe final : public Encryption {
 public:
  explicit Ibe(const PublicKey& key) : key_(key), regev_(key) {}

  std::vector<std::string> capsule_labels(std::string_view audience) const override { return {key_label(audience)}; }
  std::string key_label(std::string_view holder) const override { return canonical_identity(holder); }
  bool opens(std::string_view key_label, std::string_view capsule_label) const override {
    return key_label == capsule_label;
  }
  size_t capsule_size(std::string_view /*label*/) const override { return regev_.format().head_size; }
  size_t key_size(std::string_view /*label*/) const override { return regev_.format().head_key_size; }

  void encrypt(std::string_view label, const Secret& seed, const Secret& coins, MutableBytes capsule) const override {
    regev_.encrypt_head(capsule, key_.row(tag(label)), key_.u(), seed, coins);
  }

  SecretBytes extract(const Issuer& issuer, std::string_view label) const override {
    const Polys own_tag = tag(label);
    SecretBytes key(key_size(label));
    regev_.extract_head(key, issuer, key_.row(own_tag), own_tag, key_.u());
    return key;
  }

  std::unique_ptr<DecryptionKey> load_key(std::string_view label, ByteView key) const override {
    SecretPolys x(1 + key_.params().gadget.digits, key_.params().n);
    check_key(regev_.load_head(x, key, key_.row(tag(label)), key_.u()).empty());
    return std::make_unique<IdentityKey>(regev_, std::move(x));
  }

 private:
  Polys tag(std::string_view identity) const { return key_.hash_to_tag(key_.hash("portcullis ibe tag").add(identity)); }

  const PublicKey& key_;
  DualRegev regev_;
};

}  // namespace

const Scheme& ibe_scheme() {
  static const Scheme scheme = {
      .name = "ibe", .access = Access::kIdentity, .sets = {&kIbe}, .encryption = make_encryption<Ibe>};
  return scheme;
}

}  // namespace portcullis
