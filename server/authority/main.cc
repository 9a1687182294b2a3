#include <CLI/CLI.hpp>
#include <iostream>

#include "client/cli/program.h"
#include "lattice/base/error.h"
#include "lattice/base/secret_pages.h"
#include "server/authority/server.h"
#include "server/authority/setup.h"
#include "server/common/daemon.h"

namespace portcullis {
namespace {

struct Arguments {
  std::string folder;
  std::string name;
  std::optional<std::string> listen;
};

void run(const Arguments& arguments) {
  const ServerFolder folder = {arguments.folder};
  Settings settings = Settings::load(folder);
  if (arguments.listen) settings.listen = Address::parse(*arguments.listen);
  start_logging(settings.log_level);
  SecretPages::require_locking();
  serve_until_stopped<Server>(folder, settings);
}

void set_up_and_tell(const ServerFolder& folder, const Settings& settings) {
  set_up(folder, settings);
  std::cerr << "Set up " << folder.root << ". The admin's profile is " << folder.admin_profile() << ".\nKeep a copy of "
            << folder.seal_key() << " apart from the database: nothing stored opens without it.\n";
}

void init(const Arguments& arguments) {
  Settings settings;
  settings.name = Address::parse(arguments.name + ":0").host;
  settings.listen.host = "[::]";  // which gRPC takes as every address, IPv4 included
  set_up_and_tell({arguments.folder}, settings);
}

void dev(const Arguments& arguments) {
  const ServerFolder folder = {arguments.folder};
  if (!exists(folder.settings())) {
    Settings settings;
    const std::string host = arguments.listen ? Address::parse(*arguments.listen).host : settings.name;
    if (host != "0.0.0.0" && host != "[::]") settings.name = settings.listen.host = host;
    settings.metrics_listen = {"127.0.0.1", 0};
    set_up_and_tell(folder, settings);
  }
  run(arguments);
}

void add_commands(CLI::App& app, Arguments& arguments) {
  const auto command = [&](const char* name, const char* description, auto action) {
    CLI::App* added = app.add_subcommand(name, description)->callback([&arguments, action] {
      try {
        action(arguments);
      } catch (const Error& error) {
        // Exit code 4 is for a client that cannot reach a server, not for a server's own database.
        throw Error(error.fault() == Fault::kUnavailable ? Fault::kSystem : error.fault(), error.what());
      }
    });
    added->add_option("--dir", arguments.folder, "The server's folder")->type_name("DIR")->required();
    return added;
  };
  command("init", "Set up a folder for a real host", init)
      ->add_option("--name", arguments.name, "The host name or address that clients will connect to")
      ->type_name("HOST")
      ->required();
  for (CLI::App* serving : {command("run", "Serve, with the settings in DIR/server.toml", run),
                            command("dev", "Set up a folder if it is new, then serve on this machine", dev)}) {
    serving->add_option("--listen", arguments.listen, "HOST:PORT; port 0 picks a free one")->type_name("ADDR");
  }
}

}  // namespace
}  // namespace portcullis

int main(int argc, char** argv) {
  portcullis::Arguments arguments;
  return portcullis::run_program("portcullis-server", "A post-quantum key authority.", argc, argv,
                                 [&](CLI::App& app) { portcullis::add_commands(app, arguments); });
}
