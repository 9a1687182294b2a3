#!/usr/bin/env bash
# Installs the Debian packages in a folder into a new root of this machine's release, which has no toolchain, and runs
# the demo there. Only this shows what the packages fail to bring or to declare.
set -euo pipefail
packages=$(realpath "$1")
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")

# Each hook's $1 is the new root.
# shellcheck disable=SC2016
mmdebstrap --variant=apt \
  --customize-hook="copy-in $packages LICENSE docs /tmp" \
  --customize-hook='chroot "$1" sh -c "apt-get install -y -qq nats-server /tmp/packages/portcullis*.deb >/dev/null"' \
  --customize-hook='chroot "$1" sh -c "! command -v c++ && age-plugin-portcullis --version"' \
  --customize-hook='chroot "$1" sh -c "portcullis-git 2>&1 | grep \"git runs this program\""' \
  --customize-hook='chroot "$1" timeout 120 /tmp/docs/demo.sh' \
  "$release" /dev/null
echo "The packages work on a stock $release."
