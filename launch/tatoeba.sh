#!/usr/bin/env bash
# From nothing to a model of real text: installs, downloads Tatoeba, trains and scores.
# RECIPE=tatoeba_plus chooses our recipe instead of the paper's. Arguments go to umt-run.
set -euo pipefail
source "$(dirname "$0")/environment.sh" "${UMT_EXTRAS:-}"
recipe=${RECIPE:-tatoeba}
flags=(--flagfile="$root/flags/$recipe/run.flags" --data_dir="${UMT_DATA:-$root/data/tatoeba}")
umt-download "${flags[@]}" --mirror="${UMT_MIRROR:-}"
exec umt-run "${flags[@]}" --run_dir="${UMT_RUNS:-$root/runs}/$recipe" "$@"
