#!/usr/bin/env bash
# Installs GCC 16 and CMake 4.4 from conda-forge, since Debian 12 and 13 have neither, and makes them the defaults.
# Run it as root, with micromamba on the PATH. It leaves Debian's own packages alone; docs/building.md has what it adds.
set -euo pipefail
prefix=/opt/portcullis-toolchain

fail() { echo "install_toolchain.sh: $1" >&2; exit 1; }
[ "$(id -u)" = 0 ] || fail "run it as root"
[ "$(uname -m)" = x86_64 ] || fail "it is for x86-64 only"
command -v micromamba >/dev/null || fail "it needs micromamba on root's PATH; see https://mamba.readthedocs.io/"

micromamba create --yes --quiet --prefix $prefix --override-channels --channel conda-forge gxx_impl_linux-64=16 cmake=4.4
# This file would make every program that GCC links prefer conda-forge's OpenSSL and curl to Debian's.
rm -f $prefix/lib/gcc/*/*/specs

# With the root as its sysroot, GCC uses Debian's C library and finds Debian's packages.
for name in cc gcc c++ g++; do
  printf '#!/bin/sh\nexec %s --sysroot=/ "$@"\n' $prefix/bin/x86_64-conda-linux-gnu-$name |
    install /dev/stdin /usr/local/bin/$name
done
ln -sf $prefix/bin/{cmake,cpack,ctest} /usr/local/bin

# What GCC 16 builds needs its libstdc++, which also serves older programs.
install -D -t $prefix/runtime $prefix/lib/{libstdc++.so.6,libgcc_s.so.1}
echo $prefix/runtime >/etc/ld.so.conf.d/00-portcullis-toolchain.conf
ldconfig
