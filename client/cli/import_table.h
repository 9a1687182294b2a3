#pragma once

#include "portcullis/v1/authority.pb.h"

namespace portcullis {

// Reads principals and grants from CSV as a spreadsheet saves it. Throws kInvalid, with the row.
v1::ImportRequest read_import_table(std::string_view csv);

}  // namespace portcullis
