#pragma once

#include <cstdint>
#include <string>

namespace portcullis {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarning, kError };

// Sends the log, gRPC's included, to standard error. Throws kInvalid unless `level` is debug, info, warning or error.
void start_logging(const std::string& level);

// One line. Control characters are escaped, so users' text cannot forge another.
void write_log(LogLevel level, const std::string& message);

}  // namespace portcullis
