#include "lattice/scheme/scheme.h"

#include "lattice/base/error.h"

namespace portcullis {

const Scheme& ibe_scheme();
const Scheme& sign_scheme();

namespace {

template <class T>
const T& find_named(const std::vector<const T*>& choices, std::string_view name, const std::string& kind) {
  std::string names;
  for (const T* choice : choices) {
    if (choice->name == name) return *choice;
    names += (names.empty() ? "" : ", ") + std::string(choice->name);
  }
  throw Error(Fault::kInvalid,
              "unknown " + kind + " '" + std::string(name.substr(0, 64)) + "'; the choices are " + names);
}

Error wrong_kind(const KeyContext& context, const std::string& use) {
  return {Fault::kInvalid,
          "authority '" + context.authority + "' uses the scheme " + context.scheme + ", which cannot " + use};
}

}  // namespace

const std::vector<const Scheme*>& schemes() {
  static const std::vector<const Scheme*> all = {&ibe_scheme(), &sign_scheme()};
  return all;
}

const Scheme& find_scheme(std::string_view name) { return find_named(schemes(), name, "scheme"); }

const Params& find_set(const Scheme& scheme, std::string_view name) {
  return find_named(scheme.sets, name, "parameter set");
}

const Params& Scheme::only_set_without_schema(const Scheme& scheme, std::string_view schema) {
  if (!schema.empty()) throw Error(Fault::kInvalid, "the scheme " + std::string(scheme.name) + " takes no schema");
  return *scheme.sets.front();
}

PublicParameters::PublicParameters(const KeyContext& context, std::string_view set, ByteView encoded_key)
    : scheme_(find_scheme(context.scheme)),
      key_(find_set(scheme_, set), context, encoded_key),
      encryption_(scheme_.encryption != nullptr ? scheme_.encryption(key_) : nullptr),
      signing_(scheme_.signing != nullptr ? scheme_.signing(key_) : nullptr) {}

const Encryption& PublicParameters::encryption() const {
  if (!encryption_) throw wrong_kind(key_.context(), "encrypt or issue keys");
  return *encryption_;
}

const Signing& PublicParameters::signing() const {
  if (!signing_) throw wrong_kind(key_.context(), "sign");
  return *signing_;
}

}  // namespace portcullis
