// For the store's own files.
#pragma once

#include <optional>
#include <ranges>

#include "server/authority/storage/database.h"

namespace portcullis::store {

using Blob = Database::Blob;
using Row = Database::Row;

auto all(const std::vector<Row>& rows, auto convert) {
  return rows | std::views::transform(convert) | std::ranges::to<std::vector>();
}

auto first(const std::vector<Row>& rows, auto convert) {
  return rows.empty() ? std::nullopt : std::optional(convert(rows[0]));
}

inline std::string first_text(const Row& row) { return row.bytes(0); }

}  // namespace portcullis::store
