// The unit of age's plugin protocol, on standard input and output.
#pragma once

#include <string>
#include <vector>

namespace portcullis {

struct Stanza {
  std::vector<std::string> words;  // the command, and its arguments
  std::string body;

  // Throws kDamaged.
  static Stanza read();
  std::string text() const;
};

// All that age sends before `done`.
std::vector<Stanza> read_phase();

// Sends a command, and takes age's answer to it.
void tell_age(const Stanza& command);

}  // namespace portcullis
