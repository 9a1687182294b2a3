// What each command does once main.cc has parsed it. They throw Error.
#pragma once

#include "client/cli/arguments.h"

namespace portcullis::commands {

void login(const Arguments& arguments);
void status(const Arguments& arguments);
void get_public(const Arguments& arguments);
void get_key(const Arguments& arguments);
void encrypt(const Arguments& arguments);
void decrypt(const Arguments& arguments);
void reencrypt(const Arguments& arguments);
void sign(const Arguments& arguments);
void verify(const Arguments& arguments);
void inspect(const Arguments& arguments);
void check_policy(const Arguments& arguments);
void publish(const Arguments& arguments);
void subscribe(const Arguments& arguments);
void whoami(const Arguments& arguments);
void seed_device(const Arguments& arguments);
void provision_device(const Arguments& arguments);
void configure_device(const Arguments& arguments);
void read_device(const Arguments& arguments);
void write_device(const Arguments& arguments);

void create_authority(const Arguments& arguments);
void rotate_authority(const Arguments& arguments);
void schedule_rotation(const Arguments& arguments);
void enable_version(const Arguments& arguments);
void disable_version(const Arguments& arguments);
void destroy_version(const Arguments& arguments);
void show_authority(const Arguments& arguments);
void require_purpose(const Arguments& arguments);
void list_authorities(const Arguments& arguments);
void add_user(const Arguments& arguments);
void list_users(const Arguments& arguments);
void list_devices(const Arguments& arguments);
void revoke_user(const Arguments& arguments);
void confirm_users(const Arguments& arguments);
void limit_user(const Arguments& arguments);
void import_table(const Arguments& arguments);
void grant(const Arguments& arguments);
void ungrant(const Arguments& arguments);
void list_audit(const Arguments& arguments);
void export_audit(const Arguments& arguments);
void verify_audit(const Arguments& arguments);

}  // namespace portcullis::commands
