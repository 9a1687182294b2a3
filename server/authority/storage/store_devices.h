#pragma once

#include <optional>

#include "server/authority/storage/database.h"

namespace portcullis::store {

struct Device {
  std::string name;  // of its principal
  std::string id;
  std::string public_key;
  bool provisioned = false;
  std::string challenge;  // the hash of the confirmation that is awaited, if any
  int64_t last_reading = 0;
  int64_t last_command = 0;
};

std::optional<Device> device_named(Database& db, const std::string& name);
std::optional<Device> device_with_id(Database& db, ByteView id);
void put_device(Database& db, const Device& device);

// Raises every device's last command to `least`, and then by `step`.
void advance_commands(Database& db, int64_t least, int64_t step);

}  // namespace portcullis::store
