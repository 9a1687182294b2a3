#include "server/authority/storage/store_devices.h"

#include "server/authority/storage/rows.h"

namespace portcullis::store {
namespace {

const std::string kSelect =
    "SELECT name, id, public_key, provisioned, challenge, last_reading, last_command FROM devices ";

Device to_device(const Row& row) {
  return {row.bytes(0), row.bytes(1), row.bytes(2), row.number(3) != 0, row.bytes(4), row.number(5), row.number(6)};
}

}  // namespace

std::optional<Device> device_named(Database& db, const std::string& name) {
  return first(db.run(kSelect + "WHERE name = $1", {name}), to_device);
}

std::optional<Device> device_with_id(Database& db, ByteView id) {
  return first(db.run(kSelect + "WHERE id = $1", {Blob{id}}), to_device);
}

void put_device(Database& db, const Device& d) {
  db.execute(
      "INSERT INTO devices VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (name) DO UPDATE "
      "SET id = $2, public_key = $3, provisioned = $4, challenge = $5, last_reading = $6, last_command = $7",
      {d.name, Blob{d.id}, Blob{d.public_key}, d.provisioned ? 1 : 0, Blob{d.challenge}, d.last_reading,
       d.last_command});
}

void advance_commands(Database& db, int64_t least, int64_t step) {
  db.execute("UPDATE devices SET last_command = $1 WHERE last_command < $1", {least});
  db.execute("UPDATE devices SET last_command = last_command + $1 WHERE last_command < $2", {step, INT64_MAX - step});
}

}  // namespace portcullis::store
