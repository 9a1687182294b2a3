#pragma once

#include <string>

namespace portcullis {

// All in PEM.
struct TlsIdentity {
  std::string ca;
  std::string certificate;
  std::string key;
  // Then the three are paths, which are read again every second.
  bool in_files = false;
};

}  // namespace portcullis
