#!/usr/bin/env bash
# Installs umt-tf and runs all three stages on a generated corpus. Arguments go to umt-demo.
set -euo pipefail
source "$(dirname "$0")/environment.sh" ""
exec umt-demo --run_dir="${UMT_RUNS:-$root/runs}/demo" "$@"
