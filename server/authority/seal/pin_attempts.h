#pragma once

#include <filesystem>
#include <string>

namespace portcullis {

// A token locks itself after a few wrong PINs, and a service manager restarts a server that fails. So a PIN file that
// the token has refused is noted in the server's folder, and is not tried again until it is saved anew.
class PinAttempts {
 public:
  PinAttempts(const std::filesystem::path& folder, const std::filesystem::path& pin_file);

  // The arguments are what the token says of its count. Throws kSystem.
  void check_may_try(bool has_had_a_wrong_pin, bool is_final_try) const;

  void note_refusal() const;

 private:
  std::filesystem::path note_;
  std::filesystem::path pin_file_;
  std::string revision_;  // of the file. A hash of the PIN could be searched.
};

}  // namespace portcullis
