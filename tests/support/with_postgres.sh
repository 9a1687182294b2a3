#!/usr/bin/env bash
# Runs a command with a PostgreSQL of its own, on a Unix socket. The tests and benchmarks then use it in place of SQLite.
#   TEST_POSTGRES      the URL of a database, without the database's name
#   TEST_POSTGRES_CTL  a pg_ctl for it
set -euo pipefail

programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
folder=$(mktemp -d)
as_owner=""
if [ "$(id -u)" = 0 ]; then
  chown postgres "$folder"
  as_owner="setpriv --reuid postgres --regid postgres --clear-groups"
fi
export TEST_POSTGRES="postgresql://postgres@${folder//\//%2F}/" TEST_POSTGRES_CTL=$folder/ctl
cat >"$TEST_POSTGRES_CTL" <<SCRIPT
#!/bin/sh
cd "$folder" && exec $as_owner "$programs/pg_ctl" --silent -D data -l log "\$@"
SCRIPT
chmod +x "$TEST_POSTGRES_CTL"
trap '"$TEST_POSTGRES_CTL" stop -m immediate || true; rm -rf "$folder"' EXIT

"$TEST_POSTGRES_CTL" init -o '--username postgres --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync' >/dev/null
printf "listen_addresses = ''\nunix_socket_directories = '%s'\n" "$folder" >>"$folder/data/postgresql.conf"
"$TEST_POSTGRES_CTL" start
"$@"
