#!/usr/bin/env bash
# Builds the AVX-512 kernels with Clang's MemorySanitizer, and runs memory_sanitizer.cc and its two controls.
# The arguments are the kernels' compiler flags.
set -euo pipefail
cd "$(dirname "$0")/../.."
grep -qw avx512ifma /proc/cpuinfo || exit 77
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

clang++-19 --gcc-install-dir="$(dirname "$(g++ -print-libgcc-file-name)")" \
  -std=c++23 -I. -O2 -gline-tables-only -Wno-psabi "$@" -include tests/lattice/register_permute.h \
  -fsanitize=memory -fno-sanitize-memory-param-retval -mllvm -msan-check-access-address \
  -o "$folder/check" tests/lattice/memory_sanitizer.cc lattice/ring/{,packing_}kernels.cc lattice/sample/kernels.cc
"$folder/check"
for leak in branch index; do
  if "$folder/check" $leak 2>"$folder/report" || ! grep -q use-of-uninitialized-value "$folder/report"; then
    echo "the planted $leak was not caught"
    exit 1
  fi
done
