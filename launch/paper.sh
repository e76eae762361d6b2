#!/usr/bin/env bash
# The paper's main experiment, on all the GPUs of one host. Run it again to continue.
# UMT_EXTRAS=v100 installs the CUDA libraries for V100s. Arguments go to the binary.
set -euo pipefail
source "$(dirname "$0")/environment.sh" "${UMT_EXTRAS-gpu}"
exec "umt-${UMT_STEP:-run}" \
  --flagfile="$root/flags/paper/run.flags" \
  --data_dir="${UMT_DATA:-$root/data/paper}" \
  --run_dir="${UMT_RUNS:-$root/runs}/paper/main" \
  "$@"
