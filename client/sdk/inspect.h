#pragma once

#include <google/protobuf/struct.pb.h>

#include "client/sdk/io.h"

namespace portcullis {

// Named facts about a file, in the order to show them.
using Facts = std::vector<std::pair<std::string, google::protobuf::Value>>;

// Describes any Portcullis file, and shows no secret. It finds accidental damage outside the encrypted chunks, but
// without a key it authenticates nothing. Giving the file's size spares reading those chunks.
Facts inspect(Source& in, std::optional<uint64_t> file_size = std::nullopt);

}  // namespace portcullis
