#!/usr/bin/env bash
# Stage 2 with synthetic pairs trained one way, and both ways. The two runs share stage 1.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
if [[ $family == scripture ]]; then
  experiment baselines/paper
  experiment baselines/both_directions baselines/paper/stage1
else
  experiment table5/with_synthetic
  experiment both_directions table5/with_synthetic/stage1
fi
