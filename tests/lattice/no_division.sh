#!/usr/bin/env bash
# Valgrind sees neither a division nor AVX-512, so this reads the kernels themselves: none may divide, take a square
# root, gather, scatter or call the maths library. The first object is a control, which must be caught.
set -euo pipefail

variable_time() {
  objdump -dr --no-show-raw-insn "$1" | grep -E '\s(v?(i|u|s|f)?div|v?f?sqrt|vp?gather|vp?scatter)|\s(exp|log|sin|cos|pow|__u?(div|mod)ti3)\b'
}

variable_time "$1" >/dev/null || { echo "the control $1 was not caught"; exit 1; }
shift
[ $# -gt 0 ]
for object in "$@"; do
  if variable_time "$object"; then
    echo "in $object"
    exit 1
  fi
done
