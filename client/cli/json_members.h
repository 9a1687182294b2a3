#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace portcullis {

struct JsonMember {
  std::string name;
  std::string_view text;  // of the value, as it was written
};

// The members of a valid JSON object, in order; or none for any other value. A parser would round a long number, and
// respell others.
std::vector<JsonMember> members_of(std::string_view json);

}  // namespace portcullis
