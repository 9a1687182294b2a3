#pragma once

#include <string>

namespace portcullis {

// All in PEM.
struct TlsIdentity {
  std::string ca;
  std::string certificate;
  std::string key;
};

}  // namespace portcullis
