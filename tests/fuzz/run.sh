#!/usr/bin/env bash
# Runs each target for some seconds. A finding is saved beside the corpora, and fails the run.
set -euo pipefail
fuzzer=$1 folder=$2 seconds=$3
export UBSAN_OPTIONS=print_stacktrace=1
for target in $("$fuzzer"); do mkdir -p "$folder/$target"; done
"$fuzzer" | xargs -P "$(nproc)" -I {} env FUZZ_TARGET={} "$fuzzer" -max_total_time="$seconds" -timeout=10 \
  -verbosity=0 -print_final_stats=1 -artifact_prefix="$folder/{}-" "$folder/{}"
