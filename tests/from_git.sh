#!/usr/bin/env bash
# Builds the committed library twice from its git URL, by FetchContent and by pip, and uses each with a real server.
# It takes too long for every run of the tests.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
folder=$(mktemp -d)
cd "$folder"
coproc SERVER { exec "$root/build/bin/portcullis-server" dev --dir server --listen 127.0.0.1:0; }
trap 'kill "$SERVER_PID"; wait; rm -rf "$folder"' EXIT
read -r -u "${SERVER[0]}"
export PORTCULLIS_PROFILE=$folder/server/admin
"$root/build/bin/portcullis" admin authority create mail --scheme ibe

cmake -S "$root/docs/example" -B example -G Ninja -DPORTCULLIS_GIT="file://$root"
cmake --build example --parallel "$(nproc)"
[ "$(example/example)" = hello ]

/usr/bin/python3 -m venv venv
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) venv/bin/pip install "git+file://$root"
venv/bin/python -c "
import portcullis
client = portcullis.Client()
assert client.decrypt(client.public('mail').encrypt(b'hello', to='admin')) == b'hello'"
echo "Both work."
