#!/usr/bin/env bash
# Tables 2 and 3: the main experiment and the supervised baseline.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
if [[ $family == scripture ]]; then
  experiment baselines/paper
  experiment baselines/supervised
else
  experiment main
  experiment baseline
fi
