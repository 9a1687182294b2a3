#pragma once

#include <string>

namespace portcullis {

// Whether it is https://, or plain HTTP to this machine.
bool is_trustworthy_url(const std::string& url);

// Up to 1 MiB, within two seconds and with no redirection. An empty `ca_file` is the system's. Throws kUnavailable.
std::string fetch(const std::string& url, const std::string& ca_file);

}  // namespace portcullis
