// Encrypts a greeting to the profile's own name under the authority `mail`, and opens it again.
#include <iostream>

#include "client/sdk/encrypted_file.h"
#include "client/sdk/keyring.h"

int main() try {
  using namespace portcullis;
  const Profile profile = Profile::load(Profile::default_folder());
  const SharedParameters mail = Client(profile).public_parameters("mail");

  MemorySource greeting(std::string_view("hello"));
  MemorySink sealed;
  encrypt(*mail, Audience::identities({profile.principal}), greeting, sealed);

  MemorySource received(sealed.bytes());
  MemorySink opened;
  decrypt([&](const v1::EncryptedHeader& header) { return Keyring(profile).find(header); }, received, opened);
  std::cout << ByteView(opened.bytes()).text() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
