#include "client/cli/commands.h"
#include "client/cli/terminal.h"
#include "client/sdk/clock.h"
#include "client/sdk/encrypted_file.h"
#include "client/sdk/inspect.h"
#include "client/sdk/keyring.h"
#include "client/sdk/policy_check.h"
#include "client/sdk/proxy_client.h"
#include "client/sdk/signature.h"
#include "lattice/base/format.h"
#include "lattice/policy/identity.h"
#include "lattice/policy/text.h"

namespace portcullis::commands {
namespace {

// Opens the output before any work, so that a bad path costs no audited request, and keeps it only on success.
void write_output(const Arguments& arguments, Visibility visibility, const std::function<void(OutputFile&)>& produce) {
  OutputFile out(arguments.output.value_or("-"), visibility);
  produce(out);
  out.commit();
}

void write_binary(const Arguments& arguments, Visibility visibility, const std::function<void(Sink&)>& produce) {
  write_output(arguments, visibility, [&](OutputFile& out) {
    if (out.is_terminal()) throw Error(Fault::kInvalid, "the output is binary; use -o FILE or a redirection");
    produce(out);
  });
}

// Replacing a file by its signature, or a key by what it opened, would lose it.
void refuse_to_overwrite(const Arguments& arguments, const std::string& input) {
  std::error_code missing;
  if (arguments.output && std::filesystem::equivalent(*arguments.output, input, missing)) {
    throw Error(Fault::kInvalid, "the output would overwrite {}", input);
  }
}

auto load(const std::string& path, auto read) {
  InputFile file(path);
  try {
    return read(file);
  } catch (const Error& error) {
    throw Error(error.fault(), "{}: {}", path, error.what());
  }
}

Audience audience_of(const Arguments& arguments) {
  if (arguments.policy) return Audience::policy(*arguments.policy);
  if (arguments.attributes) return Audience::attributes(*arguments.attributes);
  return Audience::identities(arguments.recipients);
}

KeyFinder key_finder(const Arguments& arguments) {
  if (arguments.key_file)
    return [path = *arguments.key_file](const v1::EncryptedHeader&) { return load(path, Key::read); };
  return [&arguments](const v1::EncryptedHeader& header) { return Keyring(arguments.profile()).find(header); };
}

void reencrypt_file(const Arguments& arguments, const std::string& path) {
  const TargetFinder find_target = [&](const v1::EncryptedHeader& header) {
    if (!arguments.public_file)
      return Client(arguments.profile())
          .public_parameters(arguments.authority.empty() ? header.authority() : arguments.authority);
    const PublicFile file = load(*arguments.public_file, PublicFile::read);
    const KeyContext& target = file.for_encryption().key().context();
    if (target.authority == header.authority() && target.version < header.version()) {
      throw Error(Fault::kInvalid, "the public file is older than the file; fetch it again");
    }
    return file.parameters();
  };
  const bool has_audience = arguments.policy || arguments.attributes || !arguments.recipients.empty();
  Arguments in_place = arguments;
  in_place.output = arguments.output.value_or(path);
  InputWithProgress in(path);
  write_binary(in_place, Visibility::kShared, [&](Sink& out) {
    portcullis::reencrypt(key_finder(arguments), find_target,
                          has_audience ? std::optional(audience_of(arguments)) : std::nullopt, in, out);
  });
}

std::string describe(const PublicKey& key) { return describe_version(key.context().authority, key.context().version); }

}  // namespace

void get_public(const Arguments& arguments) {
  const auto valid_for = arguments.duration ? parse_duration(*arguments.duration) : kDefaultPublicValidity;
  write_binary(arguments, Visibility::kShared, [&](Sink& out) {
    const Client client(arguments.profile());
    const SharedParameters newest = client.public_parameters(arguments.authority);
    if (arguments.version == 0 || arguments.version == newest->key().context().version) {
      PublicFile(newest, valid_for).write(out);
    } else {
      // An older version only verifies: encrypting to it would undo the rotation.
      PublicFile(client.public_parameters(arguments.authority, arguments.version), {}).write(out);
    }
  });
}

void get_key(const Arguments& arguments) {
  v1::IssueKeysRequest::Item item;
  if (arguments.identity) item.set_identity(canonical_identity(*arguments.identity));
  if (arguments.policy) item.set_policy(*arguments.policy);
  const auto fetch = [&] { return Keyring(arguments.profile()).fetch(arguments.authority, arguments.version, item); };
  if (arguments.output) {
    write_binary(arguments, Visibility::kOwnerOnly, [&](Sink& out) { fetch().write(out); });
    return;
  }
  const Key key = fetch();
  say(formatted("The key for {} under {} is in the profile. Use -o FILE for a copy.", in_quotes(key.label()),
                describe(key.parameters().key())));
}

void encrypt(const Arguments& arguments) {
  if (arguments.public_file) refuse_to_overwrite(arguments, *arguments.public_file);
  InputWithProgress in(arguments.input);
  write_binary(arguments, Visibility::kShared, [&](Sink& out) {
    const PublicFile file = arguments.public_file
                                ? load(*arguments.public_file, PublicFile::read)
                                : PublicFile(Client(arguments.profile()).public_parameters(arguments.authority));
    portcullis::encrypt(file.for_encryption(), audience_of(arguments), in, out);
  });
}

void decrypt(const Arguments& arguments) {
  if (arguments.key_file) refuse_to_overwrite(arguments, *arguments.key_file);
  const Opener open = arguments.proxy ? proxy_opener(arguments.profile(), parse_addresses(*arguments.proxy)) : Opener();
  InputWithProgress in(arguments.input);
  write_output(arguments, Visibility::kOwnerOnly,
               [&](Sink& out) { portcullis::decrypt(key_finder(arguments), in, out, open); });
}

void reencrypt(const Arguments& arguments) {
  if (arguments.output && arguments.files.size() != 1)
    throw Error(Fault::kInvalid, "-o takes one file; without it, each is replaced");
  for (const auto& input : {arguments.key_file, arguments.public_file}) {
    if (input) refuse_to_overwrite(arguments, *input);
  }
  for (size_t done = 0; done < arguments.files.size(); ++done) {
    try {
      reencrypt_file(arguments, arguments.files[done]);
    } catch (const Error& error) {
      throw Error(error.fault(), "{}: {}{}", arguments.files[done], error.what(),
                  done != 0 ? " (the files before it are done)" : "");
    }
  }
  say(formatted("Re-encrypted {}.", counted(arguments.files.size(), "file", "files")));
}

void sign(const Arguments& arguments) {
  refuse_to_overwrite(arguments, arguments.input);
  InputWithProgress in(arguments.input);
  write_binary(arguments, Visibility::kShared, [&](Sink& out) {
    const Client client(arguments.profile());
    write_signature(out, client.sign(arguments.authority, digest_of(in)));
  });
}

void verify(const Arguments& arguments) {
  const v1::Signature signature = load(arguments.signature_file, read_signature);
  const PublicFile file =
      arguments.public_file
          ? load(*arguments.public_file, PublicFile::read)
          : PublicFile(Client(arguments.profile()).public_parameters(arguments.authority, signature.version()));
  const Digest digest = [&] {
    InputWithProgress in(arguments.input);
    return digest_of(in);
  }();
  portcullis::verify(file.for_verification(), signature, digest, arguments.signer);
  say(formatted("Good signature by {} at {}, from authority {}", signature.signer(), format_time(signature.signed_at()),
                describe(file.for_verification().key())));
}

void inspect(const Arguments& arguments) {
  const Facts facts = load(arguments.input, [](InputFile& file) { return portcullis::inspect(file, file.size()); });
  print_facts(facts, arguments.json);
}

void check_policy(const Arguments& arguments) {
  const Scheme* only = arguments.scheme.empty() ? nullptr : &find_scheme(fold_case(arguments.scheme));
  const PolicyReport report = portcullis::check_policy(Schema(read_file(*arguments.schema_file)), *arguments.policy,
                                                       arguments.attributes, only);
  print_facts(report.facts, arguments.json);
  if (report.refuses_attributes) throw Error(Fault::kDenied, "the attributes do not satisfy the policy");
}

}  // namespace portcullis::commands
